"""The HTTP API and the pages. Every rule and right is in `edged.admin`."""
