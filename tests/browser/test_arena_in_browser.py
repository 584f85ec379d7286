import re

from playwright.sync_api import expect

from gesr_lab.widgets.arena_column import wrappable

METHODS = ["gesr", "tgp", "lgp", "cgp", "lr"]


def open_arena(book, arguments):
    book.run_cell(0, f"import gesr_lab as gl\narena = gl.Arena({arguments}); arena")
    book.wait_for_status(re.compile("Ready|Finished"))
    book.lab.locator(".gesr-lanes").scroll_into_view_if_needed()


def column(book, method):
    return book.lab.locator(f".gesr-lane.is-{method}")


def shown_scores(book, method):
    return column(book, method).locator("td").all_inner_texts()


def test_playing_the_arena_gives_five_formulas(book):
    open_arena(book, "'nguyen-5', evaluations=3000")
    expect(book.lab.locator(".gesr-lane mjx-container")).to_have_count(5)
    first = shown_scores(book, "tgp")
    book.slide_to_end("Speed")
    book.press("Play")
    book.wait_for_status("Finished")

    setup = "from gesr_lab.expr.display import simplified_latex; table = arena.standings"
    book.run_cell(1, setup)
    for method in METHODS:
        latex, size, *scores = book.ask(
            f"[simplified_latex((row := table.loc['{method}']).formula, arena.runs['lr'].train.X),"
            " int(row['size']), row.train_pearson, row.test_pearson,"
            " row.train_spearman, row.test_spearman]"
        )
        lane = column(book, method)
        expect(lane.locator("table")).to_contain_text(f"{size} node")
        assert shown_scores(book, method)[2:] == [f"{e:.4f}".replace("-", "−") for e in scores]
        typeset = lane.locator("mjx-container [data-latex]").first
        expect(typeset).to_have_attribute("data-latex", re.compile("x"))
        if size < 15:
            expect(typeset).to_have_attribute("data-latex", wrappable(latex))
    expect(book.lab.locator("mjx-merror")).to_have_count(0)
    for method, part in zip(METHODS, ["svg", "svg", "ol", ".gesr-wires", "i"], strict=True):
        expect(column(book, method).locator(f".gesr-markup {part}")).to_be_attached()

    book.panel("R² by cost").get_by_role("button", name="Seconds").click()
    expect(book.panel("R² by cost").locator(".xtitle")).to_have_text("seconds, log scale")
    book.panel("R² by cost").get_by_role("button", name="Linear R²").click()
    expect(book.panel("R² by cost").locator(".ytitle")).to_have_text("R²")
    book.lab.get_by_label("Timeline").fill("0")
    expect(column(book, "tgp").locator("td")).to_have_text(first)
    book.press("Reset")
    book.wait_for_status("Ready")
    book.press("Step")
    book.wait_for_status("Paused")
    assert book.ask("max(run.generation for run in arena.runs.values())") > 0


def test_names_stay_text_and_closing_leaves_no_thread(book):
    data = "gl.Dataset([1, 2, 3, 4], [3, 5, 7, 9], feature_names=['<u>$a$'])"
    open_arena(book, f"{data}, ['tgp', 'lgp', 'cgp', 'lr']")
    expect(book.lab.locator(".gesr-verdict")).to_contain_text("LR are numerically the same")
    expect(book.lab.locator(".gesr-markup", has_text="<u>$a$")).to_have_count(4)
    expect(book.lab.locator(".gesr-lane mjx-container")).to_have_count(4)
    expect(book.lab.locator("mjx-merror, u")).to_have_count(0)
    book.run_cell(1, "arena.close(); import threading")
    expect(book.lab).to_have_count(0)
    assert book.ask("[t.name for t in threading.enumerate() if 'gesr' in t.name]") == []


def test_the_labs_method_picker_shows_each_genome(book):
    book.open_lab("'nguyen-5', population_size=50")
    for label, part in [("LGP", "ol"), ("CGP", ".gesr-wires"), ("LR", ".gesr-weights")]:
        book.lab.get_by_label("Method").select_option(label=label)
        expect(book.panel("Genome").locator(part)).to_be_attached()
    expect(book.status).to_contain_text("needs no search")
    book.lab.get_by_label("Method").select_option(label="GESR")
    expect(book.panel("Subtree probabilities").locator(".gesr-plot")).to_be_visible()
    assert book.ask("lab.run.settings.population_size") == 50
