"""Rendering of reports and sheets as messages. Views do not filter secrets: they render all of their input."""
