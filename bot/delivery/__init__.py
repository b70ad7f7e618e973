"""Fault-tolerant delivery to Discord of responses, outbox messages and boards."""
