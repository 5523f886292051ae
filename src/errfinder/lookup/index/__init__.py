"""The SQLite index of the entries: building it, caching it on disk, and querying it."""
