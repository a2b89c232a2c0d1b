"""All that touches Soda. It leans on private seams of soda-core, which is pinned for that reason."""
