"""The three published systems, behind the same seam as the default matchers."""
