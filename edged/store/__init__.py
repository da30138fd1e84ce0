"""The encrypted SQLite store, its audit log and its backups."""
