"""Galleries, presentations and enrolment checks: captures in, evidence out."""
