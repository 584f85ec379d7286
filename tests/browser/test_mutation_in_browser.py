import re

from playwright.sync_api import expect

STAGES = ["Node", "Target", "Weights", "Library", "Geometry", "Filters", "Child"]
PICTURES = [
    "The draw",
    "The way down",
    "How much each row counts",
    "The best candidates",
    "The plane of the pair",
    "Every replacement that was tried",
    "The child's fit",
]


def fact(guide, name):
    return guide.locator(f'.gesr-numbers span:text-is("{name}") + b')


def number(text):
    return float(text.replace("−", "-"))


def open_drawer(book, arguments):
    book.open_lab(arguments)
    book.run_cell(1, "list(lab.run)")
    book.wait_for_generation(3)
    book.lab.get_by_role("button", name="Inside one mutation").click()
    guide = book.lab.locator(".gesr-guide")
    guide.locator(".gesr-sentence").filter(has_text=".").wait_for()
    return guide


def test_stepping_through_the_seven_stages_and_back_along_the_ancestry(book):
    guide = open_drawer(book, "'nguyen-7', preset='paper', population_size=60, generations=3")
    before = guide.get_by_label("Inspected individual").input_value()
    guide.get_by_label("Inspected generation").fill("0")
    guide.get_by_label("Inspected generation").press("Enter")
    expect(guide.locator(".gesr-caveat")).to_contain_text("drawn at random for generation 0")
    guide.get_by_role("button", name="Best formula").click()
    expect(guide.locator(".gesr-caveat")).to_be_hidden()
    expect(guide.get_by_label("Inspected individual")).to_have_value(before)
    book.run_cell(
        1,
        "from gesr_lab.expr.display import raw_text\n"
        "from gesr_lab.runs.inspection import Lineage, inspect\n"
        "run = lab.run; found = inspect(Lineage(run), 3, None, 'geometric mutation', False)\n"
        "g, i = found.place; now, then = run.population(g), run.population(g - 1)\n"
        "p = int(now.state.parents[i]); choice = then.node_choice(p)",
    )
    index, parent, chance, child, r2 = book.ask(
        "[i, p, choice.probabilities[choice.chosen], raw_text(now.formula(i)), 1 - now.errors[i]]"
    )
    for label, value in (("generation", 3), ("individual", index)):
        guide.get_by_label(f"Inspected {label}").fill(str(value))
        guide.get_by_label(f"Inspected {label}").press("Enter")
    heading = guide.locator(".gesr-heading")
    expect(heading).to_contain_text(f"Geometric mutationof individual {parent} of generation 2")
    numbered = [f"{place}{name}" for place, name in enumerate(STAGES, 1)]
    expect(guide.get_by_role("tab")).to_have_text([*numbered, "Ancestry"])

    for stage, picture in zip(STAGES, PICTURES, strict=True):
        expect(guide).to_have_attribute("data-stage", stage.lower())
        panel = book.lab.locator(".gesr-pictures .gesr-panel", has_text=picture)
        panel.scroll_into_view_if_needed()
        expect(panel.locator(".scatterlayer .trace").first).to_be_attached()
        if stage == "Node":
            expect(fact(guide, "Its chance")).to_have_text(f"{chance:.1%}")
        elif stage == "Geometry":
            error = fact(guide, "Error at this k")
            least = error.inner_text()
            for key in ("Home", "End"):
                shown = guide.locator("output").inner_text()
                guide.get_by_label("k", exact=True).press(key)
                expect(guide.locator("output")).not_to_have_text(shown)
                assert number(error.inner_text()) > number(least)
        elif stage == "Filters":
            expect(guide.locator(".gesr-sentence")).to_contain_text("Accepted")
            expect(book.lab.locator(".gesr-ledger .is-passed")).to_have_count(3)
        elif stage == "Child":
            expect(fact(guide, "Child")).to_contain_text(child[:100])
            shown = fact(guide, "Training R²").inner_text().partition("→ ")[2]
            assert abs(number(shown) - r2) < 1e-4
        guide.get_by_role("button", name="Next", exact=True).click()

    rows = guide.locator(".gesr-ancestors tr")
    expect(rows.nth(1)).to_contain_text(re.compile("^0random start"))
    generation, operator = rows.nth(2).locator("td").all_inner_texts()[:2]
    rows.nth(2).click()
    expect(heading.locator("b")).to_have_text(operator.capitalize())
    expect(heading).to_contain_text(f"of generation {int(generation) - 1}")
    expect(guide.locator('.gesr-strip [aria-pressed="true"] b')).to_have_text(generation)
    expect(guide.locator(".gesr-problem-note")).to_be_hidden()


def test_a_view_of_its_own_shows_changed_genes_and_closes_with_its_cell(book):
    book.run_cell(
        0,
        "import gesr_lab as gl\n"
        "data = gl.Dataset(range(1, 21), [x**3 % 7 for x in range(20)], feature_names=['<u>$a$'])\n"
        "run = gl.Run(data, 'lgp', population_size=50, generations=2); list(run)\n"
        "gl.MutationView(run, operator='crossover')",
    )
    guide = book.lab.locator(".gesr-guide")
    guide.get_by_role("tab", name="Parents").wait_for()
    expect(book.panel("Mate").locator(".gesr-listing")).to_contain_text("<u>$a$")
    guide.get_by_label("Find an example").select_option("micro mutation")
    expect(guide.locator(".gesr-heading b")).to_have_text("Micro mutation")
    guide.get_by_role("tab", name="Parents").press("ArrowRight")
    edit = book.panel("The changed genes").locator("td")
    expect(edit).to_have_count(4)
    expect(book.panel("Child").locator("li.is-changed")).to_have_text(edit.nth(2).inner_text())
    expect(book.lab.locator("u")).to_have_count(0)
    book.run_cell(0, "import threading")
    expect(book.lab).to_have_count(0)
    assert book.ask("[t.name for t in threading.enumerate() if 'gesr' in t.name]") == []
