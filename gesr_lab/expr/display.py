"""What the lab shows of a formula, with constants rounded. LaTeX comes without $ signs."""

from typing import Any

import numpy as np

from gesr_lab.expr.formula import Formula
from gesr_lab.expr.numerals import DISPLAY_DIGITS
from gesr_lab.expr.printing import to_latex, to_text
from gesr_lab.expr.tidy import tidy

_CHECKED_ROWS = 2000
_TOLERANCE = 1e-9


def raw_text(formula: Formula) -> str:
    """The steps as the search holds them, on one line. Escape it before putting it in HTML."""
    return to_text(formula, DISPLAY_DIGITS)


def raw_latex(formula: Formula) -> str:
    """The steps as the search holds them. No column name can open an HTML tag in it."""
    return to_latex(formula, DISPLAY_DIGITS)


def simplified(formula: Formula, X: Any, *, seconds: float = 0.3) -> Formula:
    """The shortest form found that predicts the same on X, or else the formula itself.

    sympy gets `seconds`, plus its import on the first call. Any thread may call this.
    """
    from gesr_lab.expr.simplify import shorter_forms

    stride = max(1, -(-len(X) // _CHECKED_ROWS))
    rows = X.iloc[::stride] if hasattr(X, "iloc") else np.asarray(X)[::stride]
    expected = formula.predict(rows)
    sizes = np.abs(expected[np.isfinite(expected)])
    if not sizes.size:
        return formula
    slack = _TOLERANCE * float(np.median(sizes))
    tidied = tidy(formula)
    forms = [tidied, *shorter_forms(tidied, seconds), formula]
    longest = len(raw_latex(formula))
    for form in sorted(forms, key=lambda each: len(raw_text(each))):
        with np.errstate(all="ignore"):
            same = np.allclose(form.predict(rows), expected, _TOLERANCE, slack, equal_nan=True)
        if same and len(raw_latex(form)) <= longest:
            return form
    return formula


def simplified_latex(formula: Formula, X: Any, *, seconds: float = 0.3) -> str:
    """The LaTeX of `simplified`: never longer than `raw_latex`, which it falls back to."""
    return raw_latex(simplified(formula, X, seconds=seconds))
