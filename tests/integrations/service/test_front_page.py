"""The front page, in headless Chromium."""

import io
import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from bridging_plugin import BridgingLink, Document, Mention
from bridging_plugin.formats import write_documents
from bridging_plugin.text.tokenizer import tokenize
from tests.viewer.conftest import browser  # noqa: F401
from tests.viewer.pages import FAULTS, card, labels, mention, texts

expect.set_options(timeout=30_000)

BOAT = "the boat lost the mast"
STORY = (
    "🙂 Ana bought a boat . She sailed . The mast broke . The deck leaked . The hull 's paint ran"
)
IN_VIEW = "e => (box => box.top >= 0 && box.bottom <= innerHeight)(e.getBoundingClientRect())"
UNCOVERED = """e => (({left, right, top, bottom}) => [top + 2, bottom - 2].every(
  y => e.contains(document.elementFromPoint((left + right) / 2, y))))(e.getBoundingClientRect())"""


def story(document):
    """The last link has no place to be written."""
    ana, boat = Mention(1, 2, 0, "new"), Mention(3, 5, 1, "new")
    she = Mention(6, 7, 0, "old", coreference_score=0.6)
    parts = [Mention(start, start + 2, start, "bridging") for start in (9, 13, 17)]
    scores = zip(parts, (0.9, 0.4499, 0.7), strict=True)
    links = [BridgingLink(part, boat, ["entity-meronomy"], score) for part, score in scores]
    extra = {"not_reviewed": "2 failed"}
    return replace(document, mentions=[ana, boat, she, *parts], bridging=links, extra=extra)


@pytest.fixture(scope="module", params=[1280, 390])
def window(request, browser):  # noqa: F811
    tokenize(BOAT)  # The first call imports spaCy, for which a page would not wait.
    options = {"viewport": {"width": request.param, "height": 640}}
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options) as own:
        yield own


@pytest.fixture
def visit(window):
    """Opens a service's page. It must raise no error and ask for no other address."""
    errors, asked, own = [], set(), set()

    def run(service):
        own.add(f"{service.url}/")
        page.goto(service.url)
        return page

    with window.new_page() as page:
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: asked.add(request.url.partition("?")[0]))
        yield run
    assert (errors, asked) == ([], own)


def box(page):
    return page.get_by_label("Text", exact=True)


def submit(page, text):
    box(page).fill(text)
    page.get_by_role("button", name="Find links").click()
    expect(page.get_by_role("button", name="Find links")).to_be_enabled()


def copied(page, name):
    button = page.get_by_role("button", name=f"Copy {name}")
    button.click()
    expect(button).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=f"Download {name}").click()
    return download.value.suggested_filename, download.value.path().read_text(encoding="utf-8")


def test_a_text_is_drawn_in_view_and_the_next_replaces_it(visit, service):
    page = visit(service)
    assert texts(page, "body > p > b") == ["<toy>"]
    submit(page, BOAT)
    assert labels(page) == ["entity-meronomy 0.99"]
    assert page.locator(".bv-text").evaluate(FAULTS) == []
    assert page.locator("#explicit").evaluate(IN_VIEW)
    mention(page, "the mast").hover()
    assert page.locator(".bv-card").evaluate(IN_VIEW)
    page.get_by_text("Key to this page").click()
    mention(page, "the mast").click()
    for part in (page.locator(".bv-card"), mention(page, "the mast"), page.locator(".bv-key")):
        assert part.evaluate(UNCOVERED)
    assert card(page)["Links"].startswith("the mast → the boat")
    evil = "the <blink> </script><img src=x onerror=alert(1)> {{7}} the lid"
    box(page).fill(evil)
    page.get_by_label("Context").fill("a kettle")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".bv-sentence")).to_have_text(evil)
    assert service.model.contexts[-2:] == [None, "a kettle"]
    assert page.locator("img").count() == 0
    assert page.locator(".bv-text").evaluate(FAULTS) == []
    page.get_by_label("Read as Markdown").check()
    submit(page, "the *boat* lost the **mast**")
    expect(page.locator(".bv-sentence")).to_have_text(BOAT)
    explicit = "the *boat* lost the **mast** [of the boat]"
    assert downloaded(page, "explicit text") == ("explicit.md", explicit)


def test_one_threshold_governs_arrows_text_copies_and_downloads_without_the_model(visit, start):
    seen = []

    async def annotate(document):
        seen.append(story(document))
        return seen[-1]

    page = visit(start(annotate=annotate))
    submit(page, STORY)
    slider = page.get_by_role("slider")
    assert slider.input_value() == "0.45"
    assert "2 failed" in texts(page, ".warning:visible")[0]
    assert texts(page, "#explicit ins") == ["[Ana]", "[of the boat]"]
    assert texts(page, "#hidden")[0].startswith("1 link is below 0.45")
    assert texts(page, "#unwritten li") == ["The hull → a boat"]
    for threshold, drawn in [(0.44, 3), (0.9, 1), (1, 0)]:
        slider.fill(str(threshold))
        assert len(labels(page)) == drawn
        assert page.locator("#unwritten").is_visible() == (drawn == 3)
        assert copied(page, "explicit text") == seen[0].explicit_text(link_threshold=threshold)
        write_documents([seen[0].above(threshold)], stream := io.StringIO(), "jsonl")
        assert json.loads(copied(page, "JSON")) == json.loads(stream.getvalue())
    slider.fill("0.9")
    name, content = downloaded(page, "JSON")
    assert (name, Document.from_json(content)) == ("links.json", seen[0].above(0.9))
    page.evaluate("navigator.clipboard.writeText = undefined")  # As over HTTP, off the loopback.
    explicit = STORY.replace("She", "She [Ana]").replace("mast", "mast [of the boat]")
    assert copied(page, "explicit text") == explicit
    assert len(seen) == 1


def test_the_text_and_result_outlast_a_reload_but_not_the_tab(visit, window, service):
    page = visit(service)
    page.get_by_label("Context").fill("a kettle")
    submit(page, BOAT)
    page.get_by_role("slider").fill("0.8")
    expect(page.locator("#stale")).to_be_hidden()
    box(page).fill("half a thought")
    batches = len(service.model.batches)
    page.reload()
    assert box(page).input_value() == "half a thought"
    assert page.get_by_label("Context").input_value() == "a kettle"
    assert page.get_by_role("slider").input_value() == "0.8"
    assert labels(page) == ["entity-meronomy 0.99"]
    expect(page.locator("#stale")).to_be_visible()
    assert len(service.model.batches) == batches
    assert window.storage_state() == {"cookies": [], "origins": []}
    page.evaluate("Storage.prototype.setItem = () => { throw new Error('full') }; 0")
    submit(page, "the kettle lost the lid")
    expect(page.get_by_role("alert")).to_contain_text("cannot store the result")
    assert texts(page, "#explicit") == ["the kettle lost the lid [of the kettle]"]


def test_every_failure_names_its_cause_and_leaves_the_text_and_the_last_result(visit, start):
    service = start(max_bytes=100)
    page = visit(service)
    notice = page.get_by_role("alert")
    submit(page, BOAT)

    def fails(text, cause):
        submit(page, text)
        expect(notice).to_contain_text(cause)
        assert (box(page).input_value(), labels(page)) == (text, ["entity-meronomy 0.99"])

    fails(" \n", "the box is empty")
    fails("Das Boot verlor den Mast", "No result: <it> is Germän")
    fails("word " * 30, "more than 100 bytes")
    for status, cause in [(502, "502 Bad Gateway"), (200, "a proxy's")]:
        answer = {"status": status, "content_type": "text/html", "body": "<h1>nginx</h1>"}
        page.route("**/", lambda route, _, answer=answer: route.fulfill(**answer), times=1)
        fails("Hello", cause)
    box(page).fill("wait")
    box(page).press("Control+Enter")
    expect(notice).to_have_text("Working…")
    service.wait_for_queue(1)
    page.get_by_role("button", name="Cancel").click()
    expect(notice).to_have_text("Cancelled.")
    expect(page.get_by_role("button", name="Find links")).to_be_focused()
    service.wait_for_queue(0)
    service.stop()
    fails("Hello", "does not answer")
