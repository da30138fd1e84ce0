"""Readers, decisions, enrolment and supervision."""
