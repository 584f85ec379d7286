"""Evaluation beside Operon, two threads beside one, start-up times and a run's memory."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable

import numpy as np
import pyoperon
from doc_tables import markdown, publish

import gesr_lab as gl
from gesr_lab.expr.evaluate import evaluate_forest
from gesr_lab.expr.operators import CONSTANT, OPERATORS, VARIABLE
from gesr_lab.expr.random_trees import grammar_of, random_tree
from gesr_lab.expr.tree import Tree, forest_of
from gesr_lab.kernels.random import open_stream

TREES, ROWS, INPUTS = 500, 1000, 5
ARITHMETIC = ["add", "sub", "mul", "div"]
FIRST_GENERATION = "import gesr_lab as gl; gl.Run(gl.load_problem('nguyen-7'), preset={!r}).step()"


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def operon_tree(tree: Tree, hashes: list[int]) -> pyoperon.Tree:
    stack: list[list] = []
    for op, _, _, value in tree.tolist():
        if op == CONSTANT:
            stack.append([pyoperon.Node.Constant(value)])
        elif op == VARIABLE:
            node = pyoperon.Node.Variable(1.0)
            node.HashValue = node.CalculatedHashValue = hashes[int(value)]
            stack.append([node])
        else:
            # Operon puts a node's first operand last.
            operands = [node for _ in range(OPERATORS[op].arity) for node in stack.pop()]
            stack.append([*operands, getattr(pyoperon.Node, OPERATORS[op].name.title())()])
    return pyoperon.Tree(stack[0]).UpdateNodes()


def evaluation(operators: list[str]) -> str:
    grammar, stream = grammar_of(operators, INPUTS, 0.3), open_stream(0, 0, 0, 0)
    trees: list[Tree] = []
    while len(trees) < TREES:
        tree = random_tree(grammar, 8, 0.2, stream)
        trees += [tree] if 30 <= len(tree) <= 50 else []
    columns = np.random.default_rng(0).uniform(0.1, 2, (INPUTS, ROWS))
    forest, ours = forest_of(trees), np.empty((TREES, ROWS))
    # Operon's table is a view, so the array has to outlive it.
    single = np.asfortranarray(columns.T, np.float32)
    table = pyoperon.Dataset(single)
    hashes = [each.Hash for each in sorted(table.Variables, key=lambda each: each.Index)]
    peers, theirs = (
        [operon_tree(tree, hashes) for tree in trees],
        np.empty(TREES * ROWS, np.float32),
    )
    sides = (
        lambda: evaluate_forest(0, TREES, forest, columns, ours),
        lambda: pyoperon.EvaluateTrees(peers, table, pyoperon.Range(0, ROWS), theirs, 1),
    )
    times = np.array([[seconds(side) for side in sides] for _ in range(31)])[1:]
    finite = np.isfinite(ours.ravel())
    agreement = np.isclose(ours.ravel(), theirs, rtol=1e-2, atol=1e-4)[finite].mean()
    if agreement < 0.9:
        raise SystemExit(f"The two sides agree on only {agreement:.0%} of values.")
    rate, peer_rate = len(forest.nodes) * ROWS / np.median(times, axis=0) / 1e9
    return f"{rate / peer_rate:.2f}× Operon ({rate:.2f} against {peer_rate:.2f} billion)"


def whole_run(preset: str, threads: int, generations: int = 200) -> gl.Run:
    data = gl.load_problem("friedman-1", rows=ROWS, noise=0.01)
    run = gl.Run(data, preset=preset, n_jobs=threads, test_size=0, generations=generations)
    list(run)
    return run


def start_up(preset: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-c", FIRST_GENERATION.format(preset)]
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        cold, warm = (
            seconds(lambda: subprocess.run(command, env=environment, check=True)) for _ in range(2)
        )
    return cold, warm


def preset_figures(preset: str) -> dict[str, str]:
    whole_run(preset, 1, generations=21)
    turns = [
        [whole_run(preset, threads).events[-1].seconds for threads in (1, 2)] for _ in range(3)
    ]
    one, two = np.median(turns, axis=0)
    tracemalloc.start()
    run = whole_run(preset, 2)
    held = tracemalloc.get_traced_memory()[0] / 1e6
    tracemalloc.stop()
    cold, warm = start_up(preset)
    return {
        "Population": str(run.settings.population_size),
        "200 generations on 1,000 rows, one thread": f"{one:.1f} s",
        "Two threads against one": f"{one / two:.2f}×",
        "Memory held by that run": f"{held:.0f} MB",
        "Import to generation 0, first ever": f"{cold:.0f} s",
        "Import to generation 0, later": f"{warm:.1f} s",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write-docs", action="store_true", help="replace the docs' figures")
    write = parser.parse_args().write_docs
    rates = [
        ["+ − × ÷", evaluation(ARITHMETIC)],
        ["With sin, cos, exp and log", evaluation([*ARITHMETIC, "sin", "cos", "exp", "log"])],
    ]
    default, paper = preset_figures("default"), preset_figures("paper")
    tables = (
        markdown(["Operators", "Node-rows a second"], rates),
        markdown(["", "Default", "Paper"], ([key, default[key], paper[key]] for key in default)),
    )
    publish("engine", "\n\n".join(tables), write)


if __name__ == "__main__":
    main()
