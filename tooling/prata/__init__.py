"""prata: from a YAML contract to a typed, deduplicated and watched Silver table."""
