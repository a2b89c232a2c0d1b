"""Sends the serving copies and the verdicts to the destinations of a target: one module for each kind."""
