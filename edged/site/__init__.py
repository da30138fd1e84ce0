"""A site's folder: its configuration, keys and administration."""
