import re

from playwright.sync_api import expect

expect.set_options(timeout=60_000)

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
