"""The three ready-made studies, as the tables of docs/studies.md. It resumes when stopped."""

import argparse
from pathlib import Path

from doc_tables import markdown, publish
from law_runs import RESULTS

import gesr_lab as gl

# Table 2 of Ma and Zhong: what is removed, then the mean rank, R² and size.
PUBLISHED = {
    "GESR-baseline": ("Nothing", 1.11, 0.947, 134),
    "GESR-opt": ("Constant fitting", 2.62, 0.929, 185),
    "GESR-slt": ("Guided choice of node", 1.39, 0.939, 161),
    "GESR-gradient": ("Semantic gradient", 2.53, 0.901, 123),
    "GESR-mutation": ("Combining a pair", 2.32, 0.929, 120),
}


def ablation_table(study: gl.Study) -> str:
    ours = study.summary().set_index("variant")
    tests = study.compare(baseline="GESR-baseline").set_index("a")
    rows = []
    for name, (removed, *published) in PUBLISHED.items():
        row = ours.loc[name]
        test = ["", ""]
        if name in tests.index:
            test = [f"{tests.losses[name]} of {tests.pairs[name]}", f"{tests.p_holm[name]:.2g}"]
        scores = f"{row['rank']:.2f} / {row.mean_r2:.4f} / {row.mean_size:.0f}"
        rows.append(
            [name, removed, " / ".join(map(str, published)), scores, f"{row.median_r2:.4f}", *test]
        )
    header = ["Variant", "Without", "Paper: mean rank / R² / size", "Ours", "Median R²"]
    return markdown([*header, "Runs worse than the baseline", "p"], rows)


def noise_table(study: gl.Study) -> str:
    runs = study.table.groupby(["method", "noise"], sort=False)
    cells = runs.apply(lambda r: f"{r.solved.sum()} of {len(r)} / {r['size'].median():g}").unstack()
    rows = [[method, *row] for method, row in cells.iterrows()]
    return markdown(["Preset", *(f"Noise {level:g}" for level in cells)], rows)


def searches_table(study: gl.Study) -> str:
    p = study.compare("test_pearson", baseline="LR").set_index(["problem", "a"]).p_holm
    rows = []
    for row in study.summary(by_problem=True).itertuples():
        chance = "" if row.variant == "LR" else f"{p[row.problem, row.variant]:.2g}"
        rows.append(
            [row.problem, row.variant, f"{row.mean_pearson:.3f}", f"{row.mean_size:.0f}", chance]
        )
    return markdown(["Set", "Method", "Held-out r", "Size", "p"], rows)


STUDIES = {
    "ablation": ("full", ablation_table),
    "noise": ("quick", noise_table),
    "searches": ("quick", searches_table),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=RESULTS, help="empty it to start afresh")
    parser.add_argument("--write-docs", action="store_true", help="replace the docs' figures")
    options = parser.parse_args()
    for name, (size, table_of) in STUDIES.items():
        study = gl.Study.ready_made(name, size, folder=options.results / f"{name}.study")
        errors = study.run()["error"].dropna()
        if len(errors):
            raise SystemExit(f"{len(errors)} runs of {name} failed: {errors.iloc[0]}")
        publish(name, table_of(study), options.write_docs, "studies.md")


if __name__ == "__main__":
    main()
