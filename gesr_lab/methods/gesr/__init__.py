"""Geometric evolution symbolic regression (Ma and Zhong)."""
