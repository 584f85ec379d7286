"""Takes a common factor out of a canonical sum, or multiplies one in."""

from gesr_lab.expr.canonical import (
    GROUP,
    TERM,
    body_at,
    compare,
    headed,
    item_at,
    merged,
    product,
    scaled,
    term_of,
)
from gesr_lab.expr.tree import Tree, blank
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.random import Stream, below


@kernel()
def _random_head(items: Tree, stream: Stream) -> int:
    chosen = head = seen = 0
    while head < len(items):
        seen += 1
        if below(stream, seen) == 0:
            chosen = head
        head += items[head].size
    return chosen


@kernel(allocates=True)
def _shared_factors(a: Tree, b: Tree) -> Tree:
    """Return each atom that both lists raise the same way, at the milder of the two powers."""
    shared = blank(0)
    i = 0
    while i < len(a):
        j = 0
        while j < len(b):
            if a[i].value * b[j].value > 0.0 and compare(body_at(a, i), body_at(b, j)) == 0:
                milder = item_at(a, i) if abs(a[i].value) < abs(b[j].value) else item_at(b, j)
                shared = merged(shared, milder)
            j += b[j].size
        i += a[i].size
    return shared


@kernel(allocates=True)
def factored(terms: Tree, stream: Stream) -> Tree:
    """Gather the terms that have one random factor, and take out all that they share."""
    factors = body_at(terms, _random_head(terms, stream)) if len(terms) else terms
    if len(factors) == 0:
        return terms
    seed = item_at(factors, _random_head(factors, stream))
    gathered, rest = blank(0), blank(0)
    head = 0
    while head < len(terms):
        if len(_shared_factors(seed, body_at(terms, head))):
            gathered = merged(gathered, item_at(terms, head))
            factors = _shared_factors(factors, body_at(terms, head))
        else:
            rest = merged(rest, item_at(terms, head))
        head += terms[head].size
    inside = distributed(headed(TERM, 1.0, scaled(factors, -1.0)), gathered)
    return merged(rest, product(headed(TERM, 1.0, factors), inside))


@kernel(allocates=True)
def distributed(multiplier: Tree, terms: Tree) -> Tree:
    out = blank(0)
    head = 0
    while head < len(terms):
        out = merged(out, product(multiplier, item_at(terms, head)))
        head += terms[head].size
    return out


@kernel(allocates=True)
def expanded(terms: Tree) -> Tree:
    """In each term, multiply the first group that has a whole positive power into the rest."""
    out = blank(0)
    head = 0
    while head < len(terms):
        term = result = item_at(terms, head)
        at = 1
        while at < len(term):
            if term[at + 1].op == GROUP and term[at].value in (1.0, 2.0):
                once = scaled(item_at(term, at), -1.0 / term[at].value)
                result = distributed(
                    term_of(term[0].value, merged(term[1:], once)), body_at(term, at + 1)
                )
                break
            at += term[at].size
        out = merged(out, result)
        head += len(term)
    return out
