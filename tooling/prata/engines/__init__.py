"""The only door to a warehouse: one package for each engine."""
