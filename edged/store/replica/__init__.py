"""The store as one copy among a fleet's."""
