"""The pages in headless Chromium."""

import json
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import server

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
LINE = "dose;<b>y</b>\n1,0;1\n2,0;3\n3,0;2\n4,0;5\n"

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def page(browser, api):
    """The workbench after its first example. It must raise no error, and ask no other host."""
    opened, faults = browser.new_page(base_url=str(api.http.base_url)), []
    opened.on("pageerror", lambda error: faults.append(str(error)))
    opened.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    opened.on(
        "request",
        lambda request: re.match(r"http://(?!127\.0\.0\.1)|https:", request.url) and faults.append(request.url),
    )
    opened.goto("/")
    done(opened)
    yield opened
    opened.close()
    assert faults == []


def done(page):
    expect(page.locator("#status")).to_have_text("Done.")


def run(page):
    page.get_by_role("button", name="Run").click()
    done(page)


def fit_a_file(page):
    page.select_option("#route", "/regression/linear")
    page.get_by_label("Data file").set_input_files({"name": "d.csv", "mimeType": "text/csv", "buffer": LINE.encode()})
    page.get_by_label("formula", exact=True).fill("`<b>y</b>` ~ dose")
    page.get_by_label("predict", exact=True).fill("")
    run(page)


def test_every_example_draws_each_of_its_pictures(page):
    names = page.locator("#example option:not([hidden])").all_inner_texts()
    assert len(names) >= 11
    for name in names:
        page.select_option("#example", name)
        done(page)
        for button in page.locator("#plots:not([hidden]) button").all():
            button.click()
        expect(page.locator("#chart svg")).to_be_visible()
        expect(page.locator("#tables table").first).to_be_visible()


def test_every_method_runs_from_its_form(page):
    for route in page.locator("#route option").evaluate_all("options => options.map(one => one.value)"):
        if route.endswith(("predict", "invert")):  # or the last fit's Model would carry over
            page.reload()
            done(page)
        page.select_option("#route", route)
        run(page)


def test_a_file_gives_a_table_a_curl_command_and_downloads(page):
    fit_a_file(page)
    expect(page.get_by_role("row", name="dose").get_by_role("cell").nth(1)).to_have_text("1.1")
    expect(page.locator("#chart")).to_contain_text("<b>y</b>")
    assert page.locator("#result b").count() == 0
    for kind, start in (("JSON", b"{"), ("CSV", b'"term"'), ("SVG", b"<svg"), ("PNG", b"\x89PNG")):
        with page.expect_download() as download:
            page.get_by_role("button", name=kind).click()
        assert download.value.path().read_bytes().startswith(start)


@pytest.mark.parametrize("example", ["Monty Hall", "The bootstrap"])
def test_the_curl_command_repeats_the_result(page, example):
    page.select_option("#example", example)
    done(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="JSON").click()
    repeated = subprocess.run(["sh", "-c", page.locator("#curl").text_content()], capture_output=True, check=True)
    assert json.loads(repeated.stdout) == json.loads(download.value.path().read_text())


def test_a_dropped_file_is_summarized(page):
    dropped = page.evaluate_handle("{ const t = new DataTransfer(); t.items.add(new File(['1\\n2\\n6'], 'a.csv')); t }")
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    run(page)
    expect(page.get_by_role("row", name="mean").get_by_role("cell").nth(1)).to_have_text("3")


def test_an_error_stands_beside_its_field_and_the_keyboard_mends_it(page):
    page.select_option("#example", "A project's cost risk")
    done(page)
    field = page.get_by_label("cost", exact=True)
    field.fill("desing")
    field.press("Enter")
    expect(page.locator("[data-pointer='#/outputs/cost'] .error")).to_contain_text("Did you mean 'design'?")
    expect(field).to_be_focused()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("design\n")
    done(page)
    expect(page.locator(".field .error")).to_have_count(0)


def test_a_long_run_shows_its_progress_and_stops(page):
    page.select_option("#example", "Darts for pi")
    done(page)
    page.get_by_label("n", exact=True).fill("1e12")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text(re.compile(r"3\.1\d* so far"))
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#status")).to_have_text("Stopped.")


def test_a_narrow_screen_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for name in ("A project's cost risk", "Overfitting", "A decision tree"):
        page.select_option("#example", name)
        done(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_key_is_asked_for(page):
    with server(api_keys="a-key") as guarded:
        page.goto(str(guarded.http.base_url))
        page.get_by_label("API key").fill("a-key")
        run(page)
        assert "a-key" not in page.locator("#curl").text_content()


def test_the_reference_lists_the_operations(page):
    page.get_by_role("link", name="API reference").click()
    expect(page.get_by_text("/regression/linear")).to_be_visible()
