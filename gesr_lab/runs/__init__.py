"""A run: its steps, events and history."""
