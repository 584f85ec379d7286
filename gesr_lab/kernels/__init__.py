"""The jit decorators, random streams and vector maths."""
