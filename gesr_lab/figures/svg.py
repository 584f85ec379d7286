"""The few SVG shapes that genomes are drawn with. Sizes are in pixels."""

import html
from collections.abc import Sequence

from gesr_lab.figures.style import clipped

NODE_HEIGHT = 18.0
_LETTER = 6.0


def short_label(label: str, length: int = 7) -> str:
    """Keeps both ends of a long name, since columns often differ only in their last letters."""
    label = "−" + label[1:] if label.startswith("-") else label
    return label if len(label) <= length else clipped(label, length - 2) + label[-2:]


def gene_label(label: str) -> str:
    """Like `short_label`, but a constant or an exponent is rounded instead of cut."""
    if label.startswith("^"):
        return "^" + gene_label(label[1:])
    try:
        value = float(label)
    except ValueError:
        return short_label(label)
    return f"{value:.{3 if 10 <= abs(value) < 1000 else 2}g}".replace("-", "−")


def node_width(text: str) -> float:
    return max(NODE_HEIGHT, _LETTER * len(text) + 7)


def flags(**present: bool) -> str:
    return " ".join(f"is-{name}" for name, is_present in present.items() if is_present)


def node(x: float, y: float, text: str, tip: str, classes: str, *, edges: str = "") -> str:
    """A labelled node. Its `edges` light up while the pointer is on it."""
    width = node_width(text)
    return (
        f'<g class="gesr-gene {classes}"><title>{html.escape(tip)}</title>{edges}'
        f'<rect x="{x - width / 2:.1f}" y="{y - NODE_HEIGHT / 2:.1f}" width="{width:.1f}" '
        f'height="{NODE_HEIGHT:g}"/>'
        f'<text x="{x:.1f}" y="{y + 3.5:.1f}">{html.escape(text)}</text></g>'
    )


def picture(parts: Sequence[str], width: float, height: float, name: str, zoom: float = 1) -> str:
    return (
        f'<svg role="img" aria-label="{name}" viewBox="0 0 {width:.1f} {height:.1f}" '
        f'width="{int(width * zoom)}" height="{int(height * zoom)}">{"".join(parts)}</svg>'
    )
