import shutil
from pathlib import Path

import pytest

from gdlbench.report import build
from gdlbench.report.page import Page

NAME = "<b>$x$ a|b</b><script>document.title='run'</script>"


@pytest.fixture
def tab():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page()


def test_the_page_stands_alone_and_sorts_in_a_browser(tab, clone, report, monkeypatch):
    monkeypatch.setattr(build, "MAX_DETAILED", 1)
    for folder, parameters, f1 in (("a", 1000, 0.5), ("b", 20, None), ("c", 300, 0.25)):
        clone(
            f"runs/{folder}",
            config={"model": {"name": f"{NAME}{folder}"}},
            results={"parameters": parameters, "test": {"macro_f1": f1}},
        )
    report("runs")
    shutil.rmtree("report_files")
    requests, faults, address = [], [], Path("report.html").absolute().as_uri()
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("pageerror", lambda error: faults.append(error))
    tab.goto(address)
    table = tab.locator("[data-name=motifs-runs]")

    def folders_after_click_on(header):
        table.get_by_role("button", name=header).click()
        return "".join(table.locator("tbody td:last-child").all_inner_texts())

    assert folders_after_click_on("parameters") == "bca"
    assert folders_after_click_on("parameters") == "acb"
    assert folders_after_click_on("macro-F1") == "cab"
    assert folders_after_click_on("macro-F1") == "acb"  # the empty cell stays last
    assert folders_after_click_on("model") == "abc"
    assert table.locator("td").first.inner_text() == f"{NAME}a"
    assert tab.title() == "3 models on motifs"
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 6
    assert (faults, [url for url in requests if not url.startswith("data:")]) == ([], [address])
    tab.set_viewport_size({"width": 400, "height": 800})
    assert tab.evaluate("document.documentElement.scrollWidth") == 400


def test_file_names_are_plain_and_distinct():
    page = Page()
    names = ["../A b curves", "a/B curves", "数据 curves", "x" * 300 + " curves"]
    expected = ["a-b-curves", "a-b-curves-2", "curves", "x" * 80 + "-curves"]
    assert [page.stem(name) for name in names] == expected
