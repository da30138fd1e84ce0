"""Every administrative operation, once, for whoever is asking."""
