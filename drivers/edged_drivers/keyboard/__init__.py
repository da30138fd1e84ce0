"""USB card readers and keypads that act as keyboards."""
