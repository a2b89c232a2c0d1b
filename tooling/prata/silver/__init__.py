"""Building, inspecting and repairing Silver. The rules themselves are macros; this only calls them."""
