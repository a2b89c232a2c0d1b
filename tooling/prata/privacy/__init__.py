"""Erasure and expiry, down to the bytes."""
