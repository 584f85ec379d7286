"""Writes settings.md from the settings' own descriptions. A test checks that it is current."""

from pathlib import Path

from gesr_lab.methods.gesr.settings import DEFAULT, PAPER
from gesr_lab.search.settings import Setting, describe

PAGE = Path(__file__).with_name("settings.md")
INTRODUCTION = """\
# GESR's settings

<!-- Written by write_settings_page.py. -->

Each is a keyword of `Run`, `Lab` and `GESRRegressor`, and a control in the lab. One marked † \
cannot change during a run. *Paper* is blank where `preset="paper"` has the default's value. \
[GESR](gesr.md) explains the terms. The [other methods](methods.md#settings) share the settings \
under *Stopping*, and `max_rows` and `rescale_beyond`.
"""


def shown(value: object) -> str:
    return " ".join(value) if isinstance(value, tuple) else f"`{value!r}`".replace("'", '"')


def line(row: Setting) -> str:
    published = getattr(PAPER, row.name)
    unused = [choice for choice in row.choices if row.kind == "choices" and choice not in row.value]
    cells = (
        f"`{row.name}`" + " †" * row.restart,
        shown(row.value),
        "" if published == row.value else shown(published),
        row.help + (f" Also offered: {', '.join(unused)}." if unused else ""),
    )
    return "| " + " | ".join(cells) + " |\n"


def page() -> str:
    groups: dict[str, str] = {}
    for row in describe(DEFAULT):
        heading = (
            f"\n## {row.group}\n\n| Setting | Default | Paper | Meaning |\n|---|---|---|---|\n"
        )
        groups[row.group] = groups.get(row.group, heading) + line(row)
    return INTRODUCTION + "".join(groups.values())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
