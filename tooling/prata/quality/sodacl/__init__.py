"""Runs SodaCL. What leans on soda-core's private code is in `internals`, and Soda is pinned for its sake."""
