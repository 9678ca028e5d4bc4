"""Recorded takes: writing, reading, correcting and exporting them. docs/sessions.md has the format."""
