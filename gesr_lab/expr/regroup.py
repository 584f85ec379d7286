"""Factorises a canonical sum, or multiplies it out."""

import numpy as np

from gesr_lab.expr.canonical import (
    GROUP,
    TERM,
    body_at,
    compare,
    headed,
    item_at,
    merged,
    product,
    raised,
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


@kernel()
def _count(items: Tree) -> int:
    head = count = 0
    while head < len(items):
        head, count = head + items[head].size, count + 1
    return count


@kernel()
def _is_square(factors: Tree) -> bool:
    head = 0
    while head < len(factors) and factors[head].value % 2.0 == 0.0:
        head += factors[head].size
    return 0 < head == len(factors)


@kernel(allocates=True)
def _completed_square(terms: Tree, stream: Stream) -> Tree:
    """Write a·P² + b·P·Q as a·(P + b·Q/2a)² - b²·Q²/4a, for the pair that leaves fewest terms."""
    best, fewest, unsigned = blank(0), _count(terms) + 1, np.empty(0, np.int64)
    for _ in range(4 * fewest if len(terms) else 0):
        square, cross = (
            item_at(terms, _random_head(terms, stream)),
            item_at(terms, _random_head(terms, stream)),
        )
        root, a = scaled(square[1:], 0.5), square[0].value
        if not _is_square(square[1:]) or compare(square, cross) == 0:
            continue
        if compare(_shared_factors(root, cross[1:]), root) != 0:
            continue
        shift = term_of(0.5 * cross[0].value / a, merged(cross[1:], scaled(root, -1.0)))
        taken = merged(merged(square, cross), scaled(product(shift, shift), a))
        whole = scaled(raised(merged(term_of(1.0, root), shift), 2.0, unsigned), a)
        trial = merged(merged(terms, scaled(taken, -1.0)), whole)
        if _count(trial) < fewest:
            best, fewest = trial, _count(trial)
    return best


@kernel(allocates=True)
def factored(terms: Tree, stream: Stream) -> Tree:
    """Complete a square, or take out all that is shared by the terms with one random factor."""
    square = _completed_square(terms, stream) if below(stream, 2) else blank(0)
    if len(square):
        return square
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
def _with_cleared_divisor(term: Tree, stream: Stream) -> Tree:
    """Move a random factor into the group that divides a term: 1/(v·(2 - 1/v)) is 1/(2·v - 1)."""
    factors, at = term[1:], 0
    while at < len(factors):
        if factors[at + 1].op == GROUP and factors[at].value == -1.0:
            other = _random_head(factors, stream)
            if other == at:
                break
            inverse = scaled(item_at(factors, other), -1.0)
            divisor = distributed(headed(TERM, 1.0, inverse), body_at(factors, at + 1))
            rest = merged(merged(factors, inverse), scaled(item_at(factors, at), -1.0))
            return product(
                term_of(term[0].value, rest), raised(divisor, -1.0, np.empty(0, np.int64))
            )
        at += factors[at].size
    return term


@kernel(allocates=True)
def expanded(terms: Tree, stream: Stream) -> Tree:
    """In each term, multiply out a group of whole positive power, or else into a dividing one."""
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
        out = merged(out, result if at < len(term) else _with_cleared_divisor(term, stream))
        head += len(term)
    return out


@kernel(allocates=True)
def over_a_divisor(terms: Tree) -> Tree:
    """Write P + Q/G as (P·G + Q)/G, or return no tree if that leaves as many terms."""
    head = 0
    while head < len(terms):
        term, at = item_at(terms, head), 1
        while at < len(term):
            if term[at + 1].op == GROUP and term[at].value == -1.0:
                divisor, others = item_at(term, at), merged(terms, scaled(term, -1.0))
                top, other = term_of(term[0].value, merged(term[1:], scaled(divisor, -1.0))), 0
                while other < len(others):
                    top = merged(top, distributed(item_at(others, other), body_at(term, at + 1)))
                    other += others[other].size
                if _count(top) < _count(terms):
                    return product(headed(TERM, 1.0, divisor), top)
            at += term[at].size
        head += len(term)
    return blank(0)
