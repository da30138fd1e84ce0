"""Palms: frame -> hand -> region -> direction code -> scores."""
