"""A tree as a sum of products, in which like terms and like factors have merged.

The form reuses the tree's node type, but in prefix order, each head followed by its body:

    sum    = term...                        sorted; no terms is zero
    term   = TERM(coefficient) factor...    sorted; no factors is a constant
    factor = FACTOR(exponent) atom
    atom   = VARIABLE | GROUP sum | function sum

`positive` tells for each input whether it is never negative, which decides where a fractional
power may be shared out.
"""

import math

import numpy as np

from gesr_lab.expr.operators import (
    ADD,
    CONSTANT,
    COS,
    DIV,
    EXP,
    LOG,
    MUL,
    POWER,
    SIN,
    SQRT,
    SQUARE,
    SUB,
    TANH,
    VARIABLE,
    arity,
)
from gesr_lab.expr.prune import apply_to_numbers
from gesr_lab.expr.tree import Tree, blank, copy, first_operand, paste
from gesr_lab.kernels.arrays import Indices
from gesr_lab.kernels.jit import kernel

TERM, FACTOR, GROUP = MUL, POWER, ADD

_SAME = 1e-9


@kernel(allocates=True)
def headed(op: int, value: float, body: Tree) -> Tree:
    out = blank(len(body) + 1)
    out[0].op, out[0].fixed, out[0].size, out[0].value = op, 0, len(out), value
    paste(body, out, 1)
    return out


@kernel(allocates=True)
def number(value: float) -> Tree:
    return blank(0) if value == 0.0 else headed(TERM, value, blank(0))


@kernel(allocates=True)
def body_at(items: Tree, head: int) -> Tree:
    return items[head + 1 : head + items[head].size]


@kernel(allocates=True)
def item_at(items: Tree, head: int) -> Tree:
    return items[head : head + items[head].size]


@kernel()
def compare(a: Tree, b: Tree) -> int:
    """Order two bodies. Those that differ only by rounding are equal."""
    if len(a) != len(b):
        return len(a) - len(b)
    for i in range(len(a)):
        if a[i].op != b[i].op or a[i].size != b[i].size:
            return a[i].op - b[i].op if a[i].op != b[i].op else a[i].size - b[i].size
        if a[i].op == VARIABLE and a[i].value != b[i].value:
            return -1 if a[i].value < b[i].value else 1
    for i in range(len(a)):
        if not abs(a[i].value - b[i].value) <= _SAME * abs(a[i].value):
            return -1 if a[i].value < b[i].value else 1
    return 0


@kernel(allocates=True)
def merged(a: Tree, b: Tree) -> Tree:
    """Add two sums, or multiply two lists of factors: the heads of equal bodies add up."""
    out = blank(len(a) + len(b))
    i = j = end = 0
    while i < len(a) and j < len(b):
        order = compare(body_at(a, i), body_at(b, j))
        start = end
        end = paste(item_at(a, i) if order <= 0 else item_at(b, j), out, end)
        if order == 0:
            out[start].value += b[j].value
            if abs(out[start].value) <= 1e-13 * abs(b[j].value):
                end = start
        i += a[i].size if order <= 0 else 0
        j += b[j].size if order >= 0 else 0
    return out[: paste(b[j:], out, paste(a[i:], out, end))]


@kernel(allocates=True)
def scaled(items: Tree, factor: float) -> Tree:
    """Multiply a sum by a number, or raise a list of factors to it."""
    out = copy(items) if factor != 0.0 else blank(0)
    head = 0
    while head < len(out):
        out[head].value *= factor
        head += out[head].size
    return out


@kernel(allocates=True)
def _atom(op: int, inside: Tree) -> Tree:
    return headed(FACTOR, 1.0, headed(op, 0.0, inside))


@kernel(allocates=True)
def as_term(terms: Tree, signed: bool) -> Tree:
    """Write a sum that is not zero as one term, whose group starts with a coefficient of ±1."""
    if terms[0].size == len(terms):
        return terms
    pivot = terms[0].value if signed else abs(terms[0].value)
    return headed(TERM, pivot, _atom(GROUP, scaled(terms, 1.0 / pivot)))


@kernel(allocates=True)
def term_of(coefficient: float, factors: Tree) -> Tree:
    """Make a sum from one product: exponentials join up, and a lone group is opened."""
    others, exponent = blank(0), blank(0)
    head = 0
    while head < len(factors):
        if factors[head + 1].op == EXP:
            exponent = merged(exponent, scaled(body_at(factors, head + 1), factors[head].value))
        else:
            others = merged(others, item_at(factors, head))
        head += factors[head].size
    if len(exponent):
        others = merged(others, _atom(EXP, exponent))
    alone = len(others) > 0 and others[0].size == len(others)
    if alone and others[0].value == 1.0 and others[1].op == GROUP:
        return scaled(others[2:], coefficient)
    return headed(TERM, coefficient, others) if coefficient != 0.0 else blank(0)


@kernel(allocates=True)
def product(a: Tree, b: Tree) -> Tree:
    if len(a) == 0 or len(b) == 0:
        return blank(0)
    if len(a) == 1 or len(b) == 1:
        return scaled(b, a[0].value) if len(a) == 1 else scaled(a, b[0].value)
    first, second = as_term(a, True), as_term(b, True)
    return term_of(first[0].value * second[0].value, merged(first[1:], second[1:]))


@kernel()
def _is_positive(factors: Tree, head: int, positive: Indices) -> bool:
    atom = factors[head + 1]
    if atom.op == VARIABLE:
        return positive[int(atom.value)] != 0
    return atom.op == EXP or factors[head].value != math.floor(factors[head].value)


@kernel(allocates=True)
def raised(base: Tree, exponent: float, positive: Indices) -> Tree:
    if len(base) == 0 or exponent == 0.0:
        return number(math.pow(0.0, exponent))
    whole = exponent == math.floor(exponent)
    term = as_term(base, whole)
    coefficient, factors = term[0].value, term[1:]
    if whole:
        return term_of(math.pow(coefficient, exponent), scaled(factors, exponent))
    shared, kept = blank(0), blank(0)
    head = 0
    while head < len(factors):
        if _is_positive(factors, head, positive):
            shared = merged(shared, item_at(factors, head))
        else:
            kept = merged(kept, item_at(factors, head))
        head += factors[head].size
    if coefficient > 0.0 and len(kept) and kept[0].size == len(kept) and kept[0].value == 1.0:
        shared = merged(shared, kept)
    elif coefficient < 0.0 or len(kept):
        shared = merged(shared, _atom(GROUP, term_of(math.copysign(1.0, coefficient), kept)))
    return term_of(math.pow(abs(coefficient), exponent), scaled(shared, exponent))


@kernel(allocates=True)
def _exponential(inside: Tree, positive: Indices) -> Tree:
    """Take constants and multiples of logarithms out of an exponent."""
    outside, rest = number(1.0), blank(0)
    head = 0
    while head < len(inside):
        term = item_at(inside, head)
        if len(term) == 1 and abs(term[0].value) < 200.0:
            outside = scaled(outside, math.exp(term[0].value))
        elif (
            len(term) > 2
            and term[1].size == len(term) - 1
            and term[1].value == 1.0
            and term[2].op == LOG
        ):
            outside = product(outside, raised(term[3:], term[0].value, positive))
        else:
            rest = merged(rest, term)
        head += len(term)
    return product(outside, headed(TERM, 1.0, _atom(EXP, rest))) if len(rest) else outside


@kernel(allocates=True)
def _logarithm(inside: Tree) -> Tree:
    term = as_term(inside, False)
    offset, sign = number(math.log(abs(term[0].value))), math.copysign(1.0, term[0].value)
    if sign > 0.0 and term[1].size == len(term) - 1 and term[2].op == EXP:
        return merged(offset, term[3:])
    return merged(offset, headed(TERM, 1.0, _atom(LOG, term_of(sign, term[1:]))))


@kernel(allocates=True)
def _wave(op: int, inside: Tree, may_swap: bool) -> Tree:
    """Make the frequency positive, and the phase as small as the choice of sin or cos allows."""
    phase = inside[0].value if inside[0].size == 1 else 0.0
    rest, sign = inside[1:] if inside[0].size == 1 else inside, 1.0
    if rest[0].value < 0.0:
        rest, phase, sign = scaled(rest, -1.0), -phase, -1.0 if op == SIN else 1.0
    if abs(phase) < 1e9:
        step = 1 if may_swap else 2
        quarters = step * int(np.rint(phase / (step * 0.5 * math.pi)))
        phase -= quarters * 0.5 * math.pi
        quarters += op == COS
        op, sign = COS if quarters % 2 else SIN, -sign if quarters % 4 >= 2 else sign
    return headed(TERM, sign, _atom(op, merged(number(phase if abs(phase) > 1e-14 else 0.0), rest)))


@kernel(allocates=True)
def canonical(tree: Tree, node: int, positive: Indices, may_swap: bool) -> Tree:
    """Return the sum that equals the subtree under a node. With `may_swap`, sin may become cos."""
    op, value = tree[node].op, tree[node].value
    if op == CONSTANT:
        return number(value)
    if op == VARIABLE:
        return headed(TERM, 1.0, headed(FACTOR, 1.0, headed(VARIABLE, value, blank(0))))
    a = canonical(tree, first_operand(tree, node), positive, may_swap)
    if arity(op) == 2:
        b = canonical(tree, node - 1, positive, may_swap)
        if op in (ADD, SUB):
            return merged(a, b if op == ADD else scaled(b, -1.0))
        return product(a, raised(b, -1.0, positive) if op == DIV else b)
    if op in (SQRT, SQUARE, POWER):
        return raised(a, 0.5 if op == SQRT else 2.0 if op == SQUARE else value, positive)
    if len(a) <= 1:
        return number(apply_to_numbers(op, a[0].value if len(a) else 0.0, 0.0, 0.0))
    if op == EXP:
        return _exponential(a, positive)
    if op == LOG:
        return _logarithm(a)
    if op in (SIN, COS):
        return _wave(op, a, may_swap)
    sign = math.copysign(1.0, a[1 if a[0].size == 1 else 0].value)
    return headed(TERM, sign if op == TANH else 1.0, _atom(op, scaled(a, sign)))
