"""Bronze: files and extracts, landed as immutable batches of text."""
