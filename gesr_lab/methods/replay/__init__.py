"""Replays one mutation from the state before it, and reports what happened on the way."""
