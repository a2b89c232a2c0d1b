"""Silver as a plain function of Bronze and the contract, after docs/strategies.md. It shares no code with prata."""
