"""Writes a canonical sum as a tree: briefly for reading, or with a weight on every term to fit."""

import math

import numpy as np

from gesr_lab.expr.canonical import GROUP, body_at, item_at
from gesr_lab.expr.numbers import simplified
from gesr_lab.expr.operators import ADD, CONSTANT, DIV, LOG, MUL, POWER, SQRT, SQUARE, SUB, VARIABLE
from gesr_lab.expr.tree import Tree, blank, join, leaf, wrap
from gesr_lab.kernels.jit import kernel

# BRIEF marks simple numbers as fixed. The others fix simple exponents, or not even those.
BRIEF, FREE_WEIGHTS, FREE_EXPONENTS = range(3)

_ROUNDING = 1e-11


@kernel()
def _nodes_to_write(coefficient: float, stands_alone: bool) -> float:
    """Count what a coefficient adds, with a number that has to be remembered counting extra."""
    simple = simplified(coefficient, _ROUNDING)
    if stands_alone:
        return 2.5 if math.isnan(simple) else 0.0 if abs(simple) == 1.0 else 0.5
    return 4.5 if math.isnan(simple) else 0.0 if abs(simple) == 1.0 else 2.0


@kernel()
def _best_pivot(terms: Tree, outside: float, exponent: float) -> float:
    """Choose what to divide a group by, so that it and the coefficient outside read best."""
    best, least = 1.0, np.inf
    head = 0
    while head < len(terms):
        for sign in (1.0, -1.0):
            pivot = sign * terms[head].value
            moved = outside * math.pow(pivot, exponent)
            cost = _nodes_to_write(moved, False) + (0.2 if moved < 0.0 else 0.0)
            other, any_positive = 0, False
            while other < len(terms):
                ratio = terms[other].value / pivot
                cost += _nodes_to_write(ratio, terms[other].size == 1) + (0.1 if ratio < 0 else 0.0)
                any_positive |= ratio > 0.0
                other += terms[other].size
            cost += 0.0 if any_positive else 2.0
            if cost < least and (pivot > 0.0 or exponent == math.floor(exponent)):
                best, least = pivot, cost
        head += terms[head].size
    return best


@kernel(allocates=True)
def _constant(value: float, style: int) -> Tree:
    simple = simplified(value, _ROUNDING) if style == BRIEF else np.nan
    out = leaf(CONSTANT, value if math.isnan(simple) else simple)
    out[0].fixed = not math.isnan(simple)
    return out


@kernel(allocates=True)
def _power(base: Tree, exponent: float, style: int) -> Tree:
    if style == FREE_EXPONENTS and base[len(base) - 1].op in (VARIABLE, ADD):
        return wrap(POWER, base, exponent)
    simple = simplified(exponent, _ROUNDING)
    if simple == 1.0:
        return base
    if simple in (0.5, 2.0):
        return wrap(SQRT if simple == 0.5 else SQUARE, base, 0.0)
    out = wrap(POWER, base, exponent if math.isnan(simple) else simple)
    out[len(base)].fixed = not math.isnan(simple)
    return out


@kernel(allocates=True)
def _spell_term(term: Tree, coefficient: float, style: int) -> tuple[Tree, Tree, float]:
    """Return a term's numerator and denominator, either of which may be empty, and coefficient."""
    above, below = blank(0), blank(0)
    head = 1
    while head < len(term):
        exponent, op, inside = term[head].value, term[head + 1].op, body_at(term, head + 1)
        if op == VARIABLE:
            atom = leaf(VARIABLE, term[head + 1].value)
        else:
            pivot = (
                _best_pivot(inside, coefficient, exponent)
                if op == GROUP and style == BRIEF
                else 1.0
            )
            coefficient *= math.pow(pivot, exponent)
            atom = spell(inside, 1.0 / pivot, style)
            # Such a sum's scale is redundant. The mark tells fitting to hold one of its weights.
            if style != BRIEF and op in (GROUP, LOG):
                atom[len(atom) - 1].fixed = True
            if op != GROUP:
                atom = wrap(op, atom, 0.0)
        atom = _power(atom, abs(exponent), style)
        if exponent > 0.0:
            above = join(MUL, above, atom) if len(above) else atom
        else:
            below = join(MUL, below, atom) if len(below) else atom
        head += term[head].size
    return above, below, coefficient


@kernel(allocates=True)
def _weighted(above: Tree, below: Tree, coefficient: float, style: int) -> Tree:
    weight = _constant(coefficient, style)
    if len(above) == 0:
        return join(DIV, weight, below) if len(below) else weight
    body = join(DIV, above, below) if len(below) else above
    return body if style == BRIEF and weight[0].value == 1.0 else join(MUL, weight, body)


@kernel(allocates=True)
def spell(terms: Tree, factor: float, style: int) -> Tree:
    """Write `factor` times a sum. Unless brief, a term is a constant or starts with its weight."""
    added, subtracted = blank(0), blank(0)
    head = 0
    while head < len(terms):
        term = item_at(terms, head)
        above, below, coefficient = _spell_term(term, factor * term[0].value, style)
        head += len(term)
        must_lead = head == len(terms) and len(added) == 0
        if style == BRIEF and coefficient < 0.0 and not must_lead:
            piece = _weighted(above, below, -coefficient, style)
            subtracted = join(ADD, subtracted, piece) if len(subtracted) else piece
        else:
            piece = _weighted(above, below, coefficient, style)
            added = join(ADD, added, piece) if len(added) else piece
    if len(added) == 0:
        return _constant(0.0, style)
    return join(SUB, added, subtracted) if len(subtracted) else added
