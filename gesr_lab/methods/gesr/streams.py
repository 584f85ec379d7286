"""The purposes that GESR draws random numbers for. Each has its own stream in each slot."""

START, LIBRARY, OPERATOR, NODE_CHOICE, MUTATION, SELECTION, POLISH = range(7)
