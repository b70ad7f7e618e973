"""Database schema, writer, migrations and backups. This package stores opaque text and has no game logic."""
