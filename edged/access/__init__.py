"""The decision, as pure functions: nothing here holds a lock or reads a clock, a file or a database."""
