"""The settings of a box and of a door, read by one loader."""
