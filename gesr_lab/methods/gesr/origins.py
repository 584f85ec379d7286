"""The operators that make an individual. Saved runs hold their numbers: only append."""

ORIGINS = (
    "random start",
    "copy",
    "geometric mutation",
    "subtree mutation",
    "node mutation",
    "constant fitting",
    "new term",
    "new shape",
    "regrown sum",
    "regrown ratio",
    "power law",
    "regrouping",
    "your guess",
)
RANDOM_START, COPY, GEOMETRIC, RANDOM_SUBTREE, RANDOM_NODE, CONSTANT_FIT = range(6)
NEW_TERM, NEW_SHAPE, REGROWN_SUM, REGROWN_RATIO, POWER_LAW, REGROUPING, GUESS = range(6, 13)

# These act on the node that Eq. 11 chooses.
GUIDED = (GEOMETRIC, NEW_TERM, NEW_SHAPE, REGROWN_SUM, REGROWN_RATIO, POWER_LAW)
