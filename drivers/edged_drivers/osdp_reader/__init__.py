"""Card readers with keypads on an OSDP line, with this box as the controller."""
