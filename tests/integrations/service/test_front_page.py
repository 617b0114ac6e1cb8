"""The front page, in headless Chromium."""

import pytest
from playwright.sync_api import expect

from tests.viewer.conftest import browser  # noqa: F401
from tests.viewer.pages import FAULTS, card, labels, mention, texts

expect.set_options(timeout=30_000)


@pytest.fixture
def visit(browser):  # noqa: F811
    """Opens a service's page. It must raise no error and ask for no other address."""
    errors, asked, own = [], set(), set()

    def run(service):
        own.add(f"{service.url}/")
        page.goto(service.url)
        return page

    with browser.new_page(viewport={"width": 400, "height": 800}) as page:
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: asked.add(request.url))
        yield run
    assert (errors, asked) == ([], own)


def submit(page, text):
    page.get_by_label("Text", exact=True).fill(text)
    page.get_by_role("button", name="Find links").click()
    expect(page.get_by_role("button", name="Find links")).to_be_enabled()


def test_a_text_is_drawn_and_the_next_replaces_it(visit, service):
    page = visit(service)
    assert texts(page, "p > b") == ["<toy>"]
    submit(page, "the boat lost the mast")
    assert labels(page) == ["entity-meronomy 0.99"]
    assert texts(page, "#explicit") == ["the boat lost the mast [of the boat]"]
    assert page.locator(".bv-text").evaluate(FAULTS) == []
    mention(page, "the mast").click()
    assert card(page)["Links"].startswith("the mast → the boat")
    evil = "the <blink> </script><img src=x onerror=alert(1)> {{7}} the lid"
    page.get_by_label("Text", exact=True).fill(evil)
    page.get_by_label("Context").fill("a kettle")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".bv-sentence")).to_have_text(evil)
    assert service.model.contexts[-2:] == [None, "a kettle"]
    assert page.locator("img").count() == 0
    assert page.locator(".bv-text").evaluate(FAULTS) == []


def test_a_text_that_was_passed_over_gets_the_reason_in_place_of_a_result(visit, service):
    page = visit(service)
    submit(page, "Das Boot verlor den Mast")
    expect(page.get_by_role("status")).to_have_text("This text was not annotated: <it> is Germän")
    assert page.locator(".bv").count() == 0


def test_waiting_a_refusal_and_a_stopped_service_are_said_and_the_text_stays(visit, start):
    service = start(max_bytes=100)
    page = visit(service)
    notice, box = page.get_by_role("alert"), page.get_by_label("Text", exact=True)
    box.fill("wait")
    box.press("Control+Enter")
    expect(notice).to_have_text("Working…")
    expect(page.get_by_role("button")).to_be_disabled()
    service.model.may_go_on.set()
    expect(page.locator(".bv header")).to_contain_text("no bridging links")
    submit(page, "word " * 30)
    expect(notice).to_contain_text("more than 100 bytes")
    assert (box.input_value(), page.locator(".bv").count()) == ("word " * 30, 0)
    service.stop()
    submit(page, "Hello")
    expect(notice).to_contain_text("does not answer")
