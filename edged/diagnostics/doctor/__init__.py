"""The checks of `edged doctor`. Nothing that they say holds a biometric, a key or a person's name."""
