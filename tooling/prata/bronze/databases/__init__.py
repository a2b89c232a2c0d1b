"""Relational sources: one query, one extract, one batch."""
