"""Combining traits, and turning scores into false-match rates."""
