"""The stages of tree, linear and Cartesian GP: the parents, and the genes that changed."""

from gesr_lab.datasets.wording import counted
from gesr_lab.figures import style
from gesr_lab.figures.genome import Specimen, genome_figure
from gesr_lab.figures.genome_traces import genome_traces_figure
from gesr_lab.figures.mutation.pictures import table
from gesr_lab.figures.mutation.scenes import (
    Context,
    Picture,
    Scene,
    Stage,
    counter,
    r2_change,
    still_stage,
)
from gesr_lab.figures.style import Figure
from gesr_lab.methods.replay.steps import Changes, Parents
from gesr_lab.search.genomes import Genome

_SENTENCES = {
    ("tgp", "crossover"): "A branch of the parent is replaced by a branch of the mate.",
    ("tgp", "subtree mutation"): "A branch is replaced by a new one, grown at random.",
    ("tgp", "hoist mutation"): "A branch is replaced by one of its own parts, to fight bloat.",
    ("tgp", "point mutation"): "One node is redrawn at random, and keeps its operands.",
    ("lgp", "crossover"): "A run of the parent's lines is replaced by a run of the mate's.",
    ("lgp", "macro mutation"): "One whole line is inserted or deleted.",
    ("lgp", "micro mutation"): "One part of one line is redrawn: operator, target or operand.",
    ("cgp", "mutation"): "A few genes are redrawn, and at least one is on the active path.",
    ("cgp", "neutral mutation"): "A few genes are redrawn, and none is on the active path.",
}
_FITTING = "The structure stays, and its constants are fitted by Levenberg-Marquardt."
_NEUTRAL = " The change is neutral: the output stays, but later mutations can build on it."


def _genome_picture(context: Context, title: str, genome: Genome, note: str) -> Picture:
    mutation = context.mutation
    specimen = Specimen(genome, context.run, mutation.generation, mutation.replay.operator)

    def noted(figure: Figure) -> Figure:
        figure["layout"]["meta"]["note"] = note
        return figure

    return Picture(
        title,
        lambda size: noted(genome_figure(specimen, size=size)),
        lambda: noted(genome_traces_figure(specimen)),
    )


def parents_stage(context: Context, parents: Parents) -> Stage:
    before, index = context.mutation.before, context.mutation.replay.parent
    idle = {"lgp": " Grey lines are introns.", "cgp": " Faint nodes are inactive."}
    idle_note = idle.get(context.run.method, "")
    members = [("Parent", parents.parent, index, "Orange is about to change.")]
    if context.run.method == "cgp":
        sentence = (
            "Cartesian GP keeps one parent. In each round it makes a few mutants, and the best "
            "takes over if it is no worse, so the inactive genes drift freely."
        )
    elif parents.mate is None or parents.mate_index is None:
        sentence = "The parent won a tournament among a few individuals drawn at random."
    else:
        sentence = "The parent and its mate each won a tournament among a few drawn at random."
        members.append(("Mate", parents.mate, parents.mate_index, "Orange goes to the child."))
    facts = [
        (role, f"individual {place}, R² {style.r2_text(before.errors[place])}")
        for role, _, place, _ in members
    ]
    pictures = [
        _genome_picture(context, role, genome, note + idle_note)
        for role, genome, _, note in members
    ]
    return still_stage("parents", Scene(sentence, facts, pictures))


def genes_stage(context: Context, changes: Changes) -> Stage:
    shown = changes.changes
    if not shown:
        return still_stage("genes", Scene("Every gene was redrawn to the value it had.", [], []))

    def scene(at: float) -> Scene:
        change = shown[int(at) - 1]
        sentence = _SENTENCES.get((context.run.method, change.operator), _FITTING)
        neutral = sum(edit.neutral for edit in change.edits)
        sentence += _NEUTRAL * (neutral == len(change.edits))
        facts = [
            ("Changes", f"{len(change.edits)}, of which {neutral} neutral"),
            ("R²", r2_change(change.error_before, change.error)),
        ]
        if change.round is not None:
            steps = f"{counted(changes.total, 'step')}, of which {changes.neutral:,} neutral"
            facts.append(("In this generation", steps))
            if len(shown) < changes.total:
                sentence += f" The slider has {len(shown)} of the steps, with the largest gains."
        rows = [
            (effect, (edit.place, edit.before or "–", edit.after or "–", effect))
            for edit in change.edits
            for effect in ["neutral" if edit.neutral else "active"]
        ]
        note = "A neutral change cannot affect the output."
        title = "Child" if change.round is None else f"After round {change.round}"
        pictures = [
            _genome_picture(context, title, change.after, "Orange has changed."),
            table("The changed genes", ["Where", "Was", "Is", ""], rows, note),
        ]
        return Scene(sentence, facts, pictures, f"round {change.round}: {change.operator}")

    gains = [change.error / (change.error_before + 1e-300) for change in shown]
    return Stage("genes", scene, counter("Step", 1, len(shown), gains.index(min(gains))))
