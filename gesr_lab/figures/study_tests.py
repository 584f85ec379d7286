"""A study's paired tests, as an HTML table."""

import html
import math

import pandas as pd

from gesr_lab.figures import style
from gesr_lab.figures.style import Figure

_LEVEL, _MOST_ROWS = 0.05, 200
_HEADINGS = {
    "A": "The first variant",
    "B": "The second variant",
    "A − B": "The median gap for Wilcoxon's test, and otherwise the mean",
    "+ / −": "Pairs in which A is higher, and lower",
    "p": "Two-sided, before the correction",
    "Holm": "p, corrected for the number of tests",
}


def _gap_text(gap: float) -> str:
    return format(gap, "+.2g" if abs(gap) < 1 else "+.1f").replace("-", "−") if gap else "0"


def _p_text(p: float) -> str:
    return "–" if math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def _table(tests: pd.DataFrame) -> str:
    heads = (f'<th title="{html.escape(tip)}">{name}</th>' for name, tip in _HEADINGS.items())
    lines = [f"<tr>{''.join(heads)}</tr>"]
    for problem, part in tests.head(_MOST_ROWS).groupby("problem", sort=False):
        if tests["problem"].nunique() > 1:
            lines.append(
                f'<tr><th colspan="6" scope="rowgroup">{html.escape(str(problem))}</th></tr>'
            )
        for row in part.to_dict("records"):
            gap = _gap_text(row["difference"])
            cells = [row["a"], row["b"], gap, f"{row['wins']} / {row['losses']}"]
            cells += [_p_text(row["p"]), _p_text(row["p_holm"])]
            mark = ' class="is-significant"' if row["p_holm"] < _LEVEL else ""
            lines.append(f"<tr{mark}>{''.join(f'<td>{html.escape(c)}</td>' for c in cells)}</tr>")
    more = f"<p>Download the tests for all {len(tests):,}.</p>" * (len(tests) > _MOST_ROWS)
    return f"<table>{''.join(lines)}</table>{more}"


def tests_figure(tests: pd.DataFrame, *, provisional: bool) -> Figure:
    if tests.empty:
        markup, note = "<p>A test needs two variants that have run on the same rows.</p>", ""
    else:
        found = int((tests["p_holm"] < _LEVEL).sum())
        markup = _table(tests)
        note = f"{tests['test'].iloc[0]} test: {found} of {len(tests)} below {_LEVEL} after Holm"
        note = note[0].upper() + note[1:] + (", so far." if provisional else ".")
    markup = f'<div class="gesr-tests" tabindex="0">{markup}</div>'
    return style.figure([], meta={"markup": markup, "note": note, "colour": style.INK})
