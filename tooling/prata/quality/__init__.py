"""Whether each table can be trusted: checks, their history, verdicts, alerts and serving."""
