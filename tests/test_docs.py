"""The manual stays in step with the code."""

import re
import runpy
from pathlib import Path

import pytest

import gesr_lab as gl

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_settings_page_is_current():
    writer = runpy.run_path(str(ROOT / "docs" / "write_settings_page.py"))
    assert writer["PAGE"].read_text(encoding="utf-8") == writer["page"]()


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page_and_the_docs_every_public_name():
    texts = [page.read_text(encoding="utf-8") for page in PAGES]
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in texts[0]] == []
    assert [name for name in gl.__all__ if not re.search(rf"\b{name}\b", "".join(texts))] == []
