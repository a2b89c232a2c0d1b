"""Reading the control tables, and asking things of the next build."""
