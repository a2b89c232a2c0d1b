"""Small helpers that all layers share."""
