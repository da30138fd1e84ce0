"""Ids, people, factors, reasons, events and errors, as typed values."""
