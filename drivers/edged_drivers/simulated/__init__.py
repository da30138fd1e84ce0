"""Devices that stand below the real drivers, and samples to show them."""
