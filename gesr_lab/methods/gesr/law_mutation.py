"""Applies the law-finding operators to a brood, and polishes its children."""

from gesr_lab.expr.canonical import canonical
from gesr_lab.expr.operators import ADD, SUB, arity
from gesr_lab.expr.regroup import expanded, factored
from gesr_lab.expr.spelling import BRIEF, spell
from gesr_lab.expr.tree import Tree, first_operand, member, splice, subtree
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.random import Stream, below, open_stream, uniform
from gesr_lab.methods.gesr.backprop import backpropagate
from gesr_lab.methods.gesr.brood import Brood, Limits, deliver
from gesr_lab.methods.gesr.mutation import Guidance, choose_node
from gesr_lab.methods.gesr.new_terms import add_term
from gesr_lab.methods.gesr.origins import NEW_SHAPE, NEW_TERM, REGROUPING
from gesr_lab.methods.gesr.polish import Polish, polished
from gesr_lab.methods.gesr.products import is_in_sum
from gesr_lab.methods.gesr.regrowth import regrow
from gesr_lab.methods.gesr.streams import MUTATION, NODE_CHOICE, POLISH
from gesr_lab.methods.gesr.toolkit import Toolkit, powers_only
from gesr_lab.search.rows import Rows


@kernel(allocates=True)
def regroup(tree: Tree, polish: Polish, stream: Stream) -> Tree:
    """Factorise or expand one sum, or put one of a node's operands in its place."""
    node, kind, seen = len(tree) - 1, uniform(stream), 0
    if kind < 0.4 and len(tree) > 1:
        node = below(stream, len(tree))
        while arity(tree[node].op) == 0:
            node += 1
        return splice(
            tree, node, subtree(tree, node - 1 if below(stream, 2) else first_operand(tree, node))
        )
    for i in range(len(tree)):
        if (tree[i].op in (ADD, SUB) and not is_in_sum(tree, i)) or i == len(tree) - 1:
            seen += 1
            node = i if below(stream, seen) == 0 else node
    terms = canonical(tree, node, polish.positive, polish.may_swap)
    if kind > 0.75:
        terms = expanded(terms, stream)
    if kind < 0.85:
        terms = factored(terms, stream)
    return splice(tree, node, spell(terms, 1.0, BRIEF))


@kernel(allocates=True)
def mutate_for_laws(
    first: int,
    last: int,
    brood: Brood,
    rows: Rows,
    limits: Limits,
    whole_kit: Toolkit,
    guidance: Guidance,
    polish: Polish,
    plain_share: float,
) -> None:
    for slot in range(first, last):
        operator = brood.operators[slot]
        if operator < NEW_TERM:
            continue
        tree = member(brood.parents, slot)
        stream = open_stream(brood.seed, brood.generation, slot, MUTATION)
        if operator == REGROUPING:
            child = regroup(tree, polish, stream)
        else:
            draws = open_stream(brood.seed, brood.generation, slot, NODE_CHOICE)
            node = choose_node(tree, backpropagate(tree, rows), rows, guidance, draws)[0]
            plain = uniform(stream) < plain_share
            kit = powers_only(whole_kit, len(rows.columns)) if plain else whole_kit
            if operator in (NEW_TERM, NEW_SHAPE):
                child = add_term(tree, node, operator == NEW_SHAPE, rows, kit, polish, stream)
            else:
                child = regrow(tree, node, operator, rows, guidance.use_gradient, kit, stream)
        if len(child):
            deliver(child, brood, slot, limits)


@kernel(allocates=True)
def polish_children(
    first: int, last: int, brood: Brood, sample: Rows, rows: Rows, limits: Limits, polish: Polish
) -> None:
    for slot in range(first, last):
        if brood.sizes[slot]:
            stream = open_stream(brood.seed, brood.generation, slot, POLISH)
            draft = brood.children[slot, : brood.sizes[slot]]
            child = polished(draft, sample, rows, polish, stream)
            brood.sizes[slot] = 0
            if len(child):
                deliver(child, brood, slot, limits)
