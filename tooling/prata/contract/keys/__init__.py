"""One declaration for each key of a contract, on the attribute that holds its value."""
