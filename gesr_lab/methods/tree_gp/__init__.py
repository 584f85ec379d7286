"""Tree GP (Koza): a program is a syntax tree."""
