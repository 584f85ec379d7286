"""The operators that make an individual. Saved runs hold their numbers: only append."""

ORIGINS = (
    "random start",
    "copy",
    "geometric mutation",
    "subtree mutation",
    "node mutation",
    "constant fitting",
)
RANDOM_START, COPY, GEOMETRIC, RANDOM_SUBTREE, RANDOM_NODE, CONSTANT_FIT = range(len(ORIGINS))
