"""Installing edged as a system service, and taking it off again."""
