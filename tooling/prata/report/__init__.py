"""`prata report`: what `control` and `meta` say, as one HTML page."""
