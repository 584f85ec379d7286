"""Writes a guess into a grid, a node to a column."""

from gesr_lab.expr.operators import VARIABLE
from gesr_lab.expr.tree import Tree, to_formula
from gesr_lab.methods.cartesian_gp.grid import Layout
from gesr_lab.search.genes import Genes


def grid_of(tree: Tree, background: Genes, layout: Layout) -> Genes | None:
    """Return None if the grid cannot hold it. Inactive nodes keep their `background` genes."""
    genes, variables, rows = background.copy(), layout.grammar.variables, layout.rows
    addresses: list[int] = []
    column = 0
    for op, operands, value in to_formula(tree, ()).steps:
        if op == VARIABLE:
            addresses.append(int(value))
            continue
        reads = [addresses[each] for each in operands] or [0]
        reaches = [column - (each - variables) // rows for each in reads if each >= variables]
        if column * rows >= len(genes) - 1 or max(reaches, default=0) > layout.levels_back:
            return None
        genes[column * rows] = op, 0, 0, reads[0], reads[-1], value
        addresses.append(variables + column * rows)
        column += 1
    genes["a"][-1] = addresses[-1]
    return genes
