"""Whole commands. They call the macros, and have no rule of their own."""
