"""Column names as they appear in text and in LaTeX. A name never acts as markup."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        re.split(
            " ",
            "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma "
            "tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega",
        ),
        strict=True,
    )
)
# MathJax and LaTeX disagree on escapes inside \text, so these are set outside it, as maths.
# The braces also keep an HTML parser from seeing a tag or an entity.
_SIGNS = {
    **{sign: f"{{\\{sign}}}" for sign in "_$%#&{}"},
    **{letter: f"{{\\{name}}}" for letter, name in _GREEK.items()},
    **{sign: f"{{{{}}^{{{n}}}}}" for n, sign in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{sign: f"{{{{}}_{{{n}}}}}" for n, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    "<": "{<}",
    ">": "{>}",
    "\\": r"{\backslash}",
    "^": r"{\wedge}",
    "~": r"{\sim}",
    "|": r"{\vert}",
    '"': "{{}^{\\prime\\prime}}",
    "`": r"{\grave{}}",
    "°": r"{{}^{\circ}}",
    "⁻": "{{}^{-}}",
    "−": "{-}",
    "π": r"{\pi}",
    "\N{MICRO SIGN}": r"{\mu}",
    "\N{OHM SIGN}": r"{\Omega}",
    "·": r"{\cdot}",
    "×": r"{\times}",
    "±": r"{\pm}",
    "≤": r"{\leq}",
    "≥": r"{\geq}",
}
_SYMBOL = re.compile(r"([^\W\d_]+)(?:_?([0-9]+)|_([A-Za-z]))?")


def _visible(name: str) -> str:
    return "".join(" " if unicodedata.category(sign)[0] in "CZ" else sign for sign in name)


def text_name(name: str) -> str:
    """The name as the parser reads it: in backticks unless it is one plain word."""
    if re.fullmatch(r"[^\W\d]\w*", name) and name.isidentifier():
        return name
    return "`" + _visible(name).replace("`", "``") + "`"


def latex_text(text: str) -> str:
    """Maths-mode LaTeX that shows `text` as it is."""
    parts = [
        "".join(_SIGNS[sign] for sign in run) if special else f"\\text{{{''.join(run)}}}"
        for special, run in groupby(_visible(text), _SIGNS.__contains__)
    ]
    return parts[0] if len(parts) == 1 else "{" + "".join(parts) + "}"


def _latex_symbol(name: str) -> str:
    match = _SYMBOL.fullmatch(name)
    letter = _GREEK.get(match[1], match[1]) if match else ""
    if letter in _GREEK.values():
        letter = "\\" + letter
    elif not (len(letter) == 1 and letter.isascii()):
        return latex_text(name)
    index = match and (match[2] or match[3])
    return f"{letter}_{{{index}}}" if index else letter


@lru_cache(maxsize=16)
def _latex_names(names: tuple[str, ...]) -> tuple[str, ...]:
    symbols = [_latex_symbol(name) for name in names]
    counts = Counter(symbols)
    return tuple(
        symbol if counts[symbol] == 1 else latex_text(name)
        for name, symbol in zip(names, symbols, strict=True)
    )


def latex_names(names: Sequence[str]) -> tuple[str, ...]:
    """x1 as x₁, theta as θ and the rest as text. Names that would look alike stay text."""
    return _latex_names(tuple(names))


def spare_prefix(names: Sequence[str]) -> str:
    """A prefix for intermediates, such that prefix + number looks like no column."""
    taken = {re.sub(r"_?[0-9]*$", "", name) for name in names}
    prefixes = (letter * count for count in range(1, len(names) + 2) for letter in "tuvw")
    return next(prefix for prefix in prefixes if prefix not in taken)
