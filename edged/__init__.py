"""A biometric door reader for a headless Linux box."""
