"""The Open Data Contract Standard, version 3, in both directions."""
