"""Tells a replayed mutation in stages, each with a sentence, its numbers and its pictures."""
