import pandas as pd
from playwright.sync_api import expect

STUDY = (
    "import gesr_lab as gl\n"
    "methods = {'<u>tree': {'method': 'tgp', 'generations': 3}, 'lr': {}}\n"
    "study = gl.Study('nguyen-5', methods, seeds=6, rows=60)\n"
    "panel = gl.StudyPanel(study, n_jobs=1); panel"
)


def test_running_a_study_downloading_its_table_and_opening_a_run(book):
    book.run_cell(0, STUDY)
    book.press("Run")
    book.wait_for_status("Finished")
    sizes = book.panel("Accuracy against size")
    sizes.scroll_into_view_if_needed()
    dots = sizes.locator(".scatterlayer .trace").first.locator(".point")
    expect(dots).to_have_count(6)
    cells = book.panel("Paired tests").locator("td")
    expect(cells.nth(0)).to_have_text("<u>tree")
    expect(cells.nth(5)).to_have_text(f"{book.ask('study.compare().p_holm[0]'):.3f}")
    expect(book.lab.locator("u")).to_have_count(0)

    with book.page.expect_download() as download:
        book.lab.get_by_label("Download a table").select_option("runs.csv")
    table = pd.read_csv(download.value.path())
    assert table.key.tolist() == book.ask("study.table.key.tolist()")

    sizes.scroll_into_view_if_needed()
    dots.first.hover(force=True)
    sizes.locator(".hovertext").wait_for()
    dots.first.click(force=True)
    expect(book.page.get_by_text("<u>tree on nguyen-5, seed")).to_be_visible()
    book.wait_for_generation(3)
    assert book.ask("panel.lab.run.best in list(study.table.formula)")
    book.press("← Study")
    expect(book.panel("Solution rate")).to_be_visible()
