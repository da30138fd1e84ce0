"""People, schedules and door rules: pure functions of identity, door and time."""
