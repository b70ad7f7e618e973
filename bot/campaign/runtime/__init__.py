"""Campaigns in memory and in the database: locking, committing and the outbox."""
