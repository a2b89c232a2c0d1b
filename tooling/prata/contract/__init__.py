"""Contracts: read once from YAML into frozen objects. Knows nothing of the rest of prata."""
