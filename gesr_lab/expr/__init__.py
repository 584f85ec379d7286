"""Operators, flat trees, their evaluation, and the Formula that every method returns."""
