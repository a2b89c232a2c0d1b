"""One reader for each file format. Each yields `Records`, and raises `Unreadable` with the cause and the fix."""
