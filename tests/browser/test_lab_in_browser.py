import re

import numpy as np
import pytest
from playwright.sync_api import expect

import gesr_lab as gl

ENDLESS = "'friedman-1', preset='paper', population_size=100, generations=100_000"
SPACE, CURVE, TREE = "Semantic space", "R² by generation", "Subtree probabilities"
FIT = "Formula and data"


def settled(book, title):
    """The panel, once plotly has replaced the sketch."""
    expect(book.panel(title)).not_to_have_class(re.compile("is-sketched"))
    return book.panel(title)


def point_at(book, title, trace, index=0):
    """Moves the pointer onto a point of the first trace that a JavaScript test accepts."""
    book.panel(title).scroll_into_view_if_needed()
    x, y = book.page.wait_for_function(
        f"""([title, index]) => {{
            const drawn = `[data-title="${{title}}"]:not(.is-sketched) .scatterlayer .trace`;
            const layers = [...document.querySelectorAll(drawn)];
            const layer = layers.find(({{ __data__: [{{ trace }}] }}) => {trace});
            if (!layer) return null;
            const box = [...layer.querySelectorAll(".point")].at(index).getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }}""",
        arg=[title, index],
    ).json_value()
    book.page.mouse.move(x - 1, y)
    book.page.mouse.move(x, y)
    expect(book.panel(title)).to_have_class(re.compile("is-pointing"))


def click_here(book):
    book.page.mouse.down()
    book.page.mouse.up()
    book.page.mouse.move(0, 0)


def expect_scores(book, generation):
    r2, size = book.ask(f"[(e := lab.run.events[{generation}]).train_r2, e.best.size]")
    scores = book.lab.locator(".gesr-scores")
    expect(scores).to_contain_text(f"training R² {r2:.4f}".replace("-", "−"))
    expect(scores).to_contain_text(f" {size} node")


def upload(book, label, path):
    with book.page.expect_file_chooser() as chooser:
        book.press(label)
    chooser.value.set_files(path)


def open_drawer(book, title):
    book.lab.locator(".gesr-handles").get_by_role("button", name=title).click()


def copied_as(book, name):
    book.page.evaluate("navigator.clipboard.writeText('')")
    book.lab.get_by_label("Copy the formula").select_option(name)
    for _ in range(600):
        if text := book.page.evaluate("navigator.clipboard.readText()"):
            return text
        book.page.wait_for_timeout(100)
    pytest.fail(f"{name} was not copied")


def test_play_pause_step_change_scrub_click_and_reset(book):
    book.open_lab(ENDLESS)
    expect(book.status).to_contain_text("Ready")
    expect(book.lab.locator(".gesr-maths mjx-container")).to_be_visible()
    assert settled(book, SPACE).locator(".point").count() > 20
    assert settled(book, FIT).locator(".point").count() == 400
    expect_scores(book, 0)

    book.press("Play")
    expect(book.counter).to_have_text(re.compile(r"^([5-9]|\d\d+)$"))
    book.press("Pause")
    book.wait_for_status("Paused")
    paused = book.ask("lab.run.generation")
    book.wait_for_generation(paused)
    expect_scores(book, paused)
    assert book.ask("lab.run.generation") == paused

    book.lab.get_by_text("Settings", exact=True).click()
    book.slide_to_end("Tournament size")
    book.lab.get_by_text("Settings", exact=True).click()
    book.press("Step")
    book.wait_for_generation(paused + 1)
    expect(book.counter).to_have_text(str(paused + 1))
    expect(book.panel(CURVE).locator(".gesr-legend")).to_contain_text("setting changed")
    assert book.ask("lab.run.events[-1].changes") == {"tournament_size": 30}

    book.lab.get_by_label("Timeline").fill("2")
    book.wait_for_generation(2)
    expect(book.status).to_contain_text(f"The search itself is at generation {paused + 1}")
    expect_scores(book, 2)

    point_at(book, SPACE, "trace.name == 'geometric mutation'")
    tip = book.panel(SPACE).locator(".gesr-tip")
    expect(tip).to_be_visible()
    individual = int(re.search(r"Individual (\d+)", tip.inner_text())[1])
    click_here(book)
    size = book.ask(f"lab.run.population(2).formula({individual}).size")
    scores = book.lab.locator(".gesr-scores")
    expect(scores).to_have_text(re.compile(f"Individual {individual} .* {size} node"))
    book.panel(TREE).get_by_role("button", name="Every node").click()
    expect(book.panel(TREE).locator(".gesr-stage")).to_have_class(re.compile("is-scrolling"))
    expect(settled(book, TREE).locator(".textpoint")).to_have_count(size)

    book.press("Reset")
    book.wait_for_generation(0)
    expect(scores).to_contain_text("Best so far")
    assert book.ask("[lab.run.generation, lab.run.settings.tournament_size]") == [0, 30]


def test_front_copy_folds_and_other_views(book):
    book.open_lab(ENDLESS)
    book.run_cell(1, "for _ in range(25): lab.run.step()")
    book.wait_for_generation(25)

    book.panel(SPACE).get_by_role("button", name="PCA").click()
    expect(book.panel(SPACE)).to_contain_text(re.compile(r"\d+% of the variance"))
    point_at(book, TREE, "trace.customdata", 1)
    expect(book.panel(TREE).locator(".gesr-tip")).to_contain_text("chance of this node")
    book.page.mouse.move(0, 0)

    book.panel(FIT).get_by_role("button", name="Front").click()
    expect(book.panel(FIT).locator(".gesr-note")).to_contain_text("at each size")
    point_at(book, FIT, "trace.customdata", -1)
    click_here(book)
    expect(book.lab.locator(".gesr-scores")).to_contain_text("From the front")
    book.lab.get_by_label("Copy the formula").select_option("NumPy")
    expect(book.lab.locator(".gesr-copy")).to_contain_text("Copied")
    copied = book.page.evaluate("navigator.clipboard.readText()")
    assert copied == book.ask("lab.run.events[25].front[-1].formula.export('numpy')")


def test_the_sketch_puts_ink_wherever_plotly_puts_a_point(book):
    book.open_lab(ENDLESS)
    book.press("Step")
    book.wait_for_generation(1)
    for title in (SPACE, CURVE, TREE):
        inked = settled(book, title).evaluate(
            """(panel) => {
                const pen = panel.querySelector("canvas").getContext("2d");
                const corner = panel.querySelector(".gesr-stage").getBoundingClientRect();
                const filled = (point) => point.style.fill != "none";
                return [...panel.querySelectorAll(".point")].filter(filled).map((point) => {
                    const { e: x, f: y } = point.getScreenCTM();
                    return pen.getImageData(x - corner.x, y - corner.y, 1, 1).data[3] > 0;
                });
            }"""
        )
        assert inked and all(inked), title


def test_a_click_lands_while_the_run_plays(book):
    book.open_lab(ENDLESS)
    book.slide_to_end("Speed")
    book.press("Play")
    expect(book.counter).not_to_have_text("0")
    stage = book.panel(SPACE).locator(".gesr-stage")
    stage.hover(position={"x": 3, "y": 3})
    # Keeps the pointer moving, as a hand does, however slow the machine is.
    stage.evaluate(
        "(s) => (window.wiggle = setInterval(() => s.dispatchEvent(new Event('pointermove')), 100))"
    )
    expect(book.panel(SPACE)).to_have_class(re.compile("is-held"))
    held = book.panel(SPACE).get_attribute("data-generation")
    point_at(book, SPACE, "trace.customdata")
    book.page.evaluate("clearInterval(wiggle)")
    click_here(book)
    expect(book.lab.locator(".gesr-scores")).to_contain_text("Individual")
    expect(book.counter).to_have_text(held)
    assert book.ask("lab.run.generation") > int(held)


def test_a_european_table_is_uploaded_fitted_saved_reopened_and_exported(book, tmp_path):
    table, saved = tmp_path / "drop.csv", tmp_path / "drop.gesr"
    rows = [f"Ana;{t / 4};{4.9 * (t / 4) ** 2:.5f};{t % 3}".replace(".", ",") for t in range(1, 25)]
    table.write_text("\n".join(["Free fall, hall B", "who;time;depth;batch", *rows]))
    book.open_lab("population_size=30")
    open_drawer(book, "Your table")
    upload(book, "Upload a table…", table)
    expect(book.lab.locator(".gesr-preview tr").nth(2)).to_have_text("3Ana0.250.306251")
    expect(book.lab.locator(".gesr-notes")).to_contain_text("'who'")
    book.lab.get_by_label("Target", exact=True).select_option("depth")
    book.lab.get_by_label("Use batch").uncheck()
    book.lab.get_by_label("Held out").select_option("50%")
    drawers = book.lab.locator(".gesr-drawers")
    expect(drawers).to_contain_text("24 usable rows (12 held out) and 1 input")
    book.press("Use this table")
    expect(book.panel(FIT).locator(".xtitle")).to_have_text("time")
    book.press("Play")
    book.wait_for_status("The formula fits exactly")
    last = book.ask("lab.run.generation")

    open_drawer(book, "Save and open")
    book.lab.get_by_label("File", exact=True).fill(str(saved))
    book.press("Save")
    expect(drawers).to_contain_text(f"Saved generation {last} to {saved}")
    book.open_lab("'friedman-1', 'lr'")
    open_drawer(book, "Save and open")
    upload(book, "Upload a run…", saved)
    expect(drawers).to_contain_text(f"Opened drop.gesr at generation {last}")
    expect(book.panel(FIT).locator(".ytitle")).to_have_text("depth")
    expect(book.lab.locator(".gesr-scores")).to_contain_text("training R² 1 held-out R² 1 ")

    best = gl.Run.load(saved).best
    assert best.predict([[10.0]]) == pytest.approx(490)
    for name in ("SymPy", "LaTeX", "NumPy", "C", "Spreadsheet"):
        assert copied_as(book, name) == best.export(name.lower())
    assert copied_as(book, "Front as a LaTeX table") == gl.Run.load(saved).latex_table()


def test_a_fork_joins_the_curve_and_the_original_can_be_shown_again(book):
    book.open_lab("'friedman-1', preset='paper', population_size=40, generations=6")
    book.slide_to_end("Speed")
    book.press("Play")
    book.wait_for_generation(6)
    scores = book.lab.locator(".gesr-scores")
    r2 = f"training R² {book.ask('lab.run.events[6].train_r2'):.4f}"
    expect(scores).to_contain_text(r2)
    open_drawer(book, "What if")
    branches = book.lab.locator(".gesr-branches")

    def fork_after_two():
        book.lab.get_by_label("Timeline").fill("2")
        expect(book.lab.locator(".gesr-drawers")).to_contain_text("After generation 2")
        book.press("Fork")

    fork_after_two()
    expect(branches).to_contain_text("the same up to 6")
    book.lab.get_by_label("change", exact=True).select_option("Tournament size")
    book.slide_to_end("to")
    fork_after_two()
    book.wait_for_status("Fork 2. Finished")
    expect(branches).to_contain_text("Fork 1 after 2, Tournament size: 30differs from 3 on")
    book.wait_for_generation(6)
    for title in ("Semantic space", CURVE):
        expect(book.panel(title).locator(".gesr-legend")).to_contain_text("OriginalFork 1")
    expect(scores).not_to_contain_text(r2)

    branches.get_by_role("button", name="Original").click()
    expect(scores).to_contain_text(r2)
    expect(book.panel(CURVE).locator(".gesr-legend")).to_contain_text("Fork 1Fork 2")


def test_a_sketch_and_a_dragged_point_become_the_data(book):
    book.open_lab("'friedman-1', 'lr'")
    panel, mouse = book.panel(FIT), book.page.mouse
    panel.get_by_role("button", name="Draw").click()
    expect(panel).to_contain_text("click to place 3 points")
    expect(panel).not_to_have_class(re.compile("is-sketched"))
    panel.scroll_into_view_if_needed()
    area = panel.locator(".nsewdrag").bounding_box()

    def drag(*places):
        for index, (x, y) in enumerate(places):
            left, top = area["width"] * x / 10, area["height"] * (5 - y) / 10
            mouse.move(area["x"] + left, area["y"] + top)
            if index == 0:
                mouse.down()
        mouse.up()

    drag((2, -3), (8, 3))
    expect(book.lab.locator(".gesr-problem")).to_contain_text("rows, 1 input")
    slope = book.ask("(lab.run.best.predict([[1.0]]) - lab.run.best.predict([[0.0]])).item()")
    assert slope == pytest.approx(1, abs=0.03)
    count = book.ask("len(lab.run.data)")
    expect(panel.locator(".point")).to_have_count(count)
    panel.scroll_into_view_if_needed()
    area = panel.locator(".nsewdrag").bounding_box()
    drag((2, -3), (1, 4))
    expect(book.lab.locator(".gesr-scores")).to_contain_text("training R² 0.")
    x, y = book.ask("[lab.run.data.X[:, 0].tolist(), lab.run.data.y.tolist()]")
    assert len(x) == count and np.allclose([x[0], y[0]], [1, 4], atol=0.1)


def test_rerunning_the_cell_stops_the_old_lab_and_names_stay_text(book):
    book.open_lab(ENDLESS)
    book.press("Play")
    expect(book.counter).not_to_have_text("0")
    book.run_cell(1, "old = lab; import threading")
    book.open_lab(
        "gl.Dataset([1, 2, 3], [2, 4, 6], feature_names=['<i>$a$'], target_name='<u>%{y} $')"
    )
    stopped_at = book.ask("old.run.generation")
    expect(book.lab).to_have_count(1)
    expect(settled(book, FIT).locator(".xtitle")).to_have_text("<i>$a$")
    expect(book.panel(FIT).locator(".ytitle")).to_have_text("<u>%{y} $")
    expect(book.lab.locator(".gesr-maths mjx-container")).to_be_visible()
    expect(book.lab.locator("mjx-merror, u")).to_have_count(0)
    assert book.ask("[old.run.generation, old.comm]") == [stopped_at, None]
    book.run_cell(1, "lab.close()")
    expect(book.lab).to_have_count(0)
    assert book.ask("[t.name for t in threading.enumerate() if 'gesr' in t.name]") == []


def test_the_lab_follows_the_theme_survives_a_reload_and_needs_no_network(book):
    book.open_lab(ENDLESS)
    book.press("Step")
    book.wait_for_generation(1)
    book.set_theme("JupyterLab Dark")
    expect(book.panel(CURVE).locator(".xtitle")).to_have_css("fill", "rgb(255, 255, 255)")
    book.page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    book.page.reload()
    book.wait_for_kernel()
    book.wait_for_generation(1)
    book.press("Step")
    book.wait_for_generation(2)
    local = re.compile(r"(blob:)?http://127\.0\.0\.1:|data:")
    assert [address for address in book.requests if not local.match(address)] == []
