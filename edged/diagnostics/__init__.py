"""Tools for technicians: demo, doctor, preview and bench."""
