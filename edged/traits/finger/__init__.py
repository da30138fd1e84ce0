"""Fingerprints: frame -> ridge flow -> ridge wave -> minutiae -> template -> scores."""
