"""Grids of runs: planned, run through joblib, stored, and compared."""
