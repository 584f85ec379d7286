"""Cartesian GP (Miller): a program is a grid of nodes, most of them inactive."""
