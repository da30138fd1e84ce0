"""Data sets, protocols, metrics, studies and reports."""
