"""The server's page in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import Model, serving

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
expect.set_options(timeout=60_000)

GERMAN = {
    "I bought a lamp.": "Ich kaufte eine Lampe.",
    "It is bright.": "Es ist hell.",
    "We wait 12 days.": "Wir warten viele Tage.",
}
DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "notes.md"));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def german(text, has_context):
    return "Sie ist hell." if has_context and "bright" in text else GERMAN.get(text, text)


@pytest.fixture(scope="module")
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(viewport={"width": 320, "height": 640})


def test_text_by_keyboard_and_a_dropped_file_on_a_narrow_screen(page, tokenizer):
    model, addresses = Model(tokenizer, german), []
    page.on("request", lambda request: addresses.append(request.url))
    with serving(model) as server:
        page.goto(server.url)
        expect(page.get_by_label("Your text")).to_be_focused()
        page.keyboard.insert_text("I bought a\nlamp. It is bright.\n\nWe wait 12 days.\n\n<i>42</i>")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.get_by_role("progressbar")).to_be_visible()
        model.go.set()
        expect(page.locator("#translation ins")).to_have_text(["Sie"])
        expect(page.locator("#changes del")).to_have_text(["Es"])
        expect(page.locator("#translation mark", has_text="Wir warten")).to_be_visible()
        expect(page.locator("#doubts .warning", has_text="12")).to_be_visible()
        expect(page.locator("#translation")).to_contain_text("<i>42</i>")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320

        page.evaluate(DROP, "# I bought a lamp.\n")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").press("Enter")
        assert download.value.suggested_filename == "notes.de.md"
        assert download.value.path().read_text() == "# Ich kaufte eine Lampe.\n"
        page.locator("#file").set_input_files({"name": "a.pdf", "mimeType": "application/pdf", "buffer": b"%PDF"})
        page.get_by_role("button", name="Translate").click()
        expect(page.get_by_role("alert")).to_contain_text("a.pdf: this format")

        page.get_by_role("link", name="API").click()
        expect(page.get_by_text("POST /translate_file")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert all(address.startswith(server.url) for address in addresses)


def test_a_page_of_another_site_cannot_call_the_server(page, tokenizer):
    model = Model(tokenizer)
    with serving(model) as server, serving(Model(tokenizer)) as other:
        page.goto(f"{other.url}/health")
        page.set_content(f'<form method="post" action="{server.url}/translate?q=Hello&target=de"><button>Go</button>')
        with page.expect_response(f"{server.url}/translate*") as response:
            page.get_by_role("button").click()
        assert response.value.status == 403 and not model.pipe.calls
