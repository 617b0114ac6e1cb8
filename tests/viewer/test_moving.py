"""Moving through a page, by keys, buttons, the menu and the browser's history."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.viewer.pages import BOAT, LINKS, mention, page_of, press, story, texts


def test_one_key_or_the_browsers_button_returns_from_each_jump(show):
    page = show(page_of(story()))
    mention(page, "the deck").focus()
    assert press(page, "Enter", "Enter") == ["The mast", BOAT]
    page.keyboard.press("Backspace")
    expect(mention(page, "The mast")).to_be_focused()
    page.go_back()
    expect(mention(page, "the deck")).to_be_focused()
    page.keyboard.press("Backspace")
    page.go_forward()
    expect(mention(page, "The mast")).to_be_focused()


def test_keys_named_on_the_page_step_through_the_links_that_are_shown(show):
    page = show(page_of(story([*LINKS, ("The price", "Ana", [], 0.7)])))
    assert texts(page, ".bv-bar button") == ["Previous link P", "Next link N", "Back Backspace"]
    page.get_by_role("slider").fill("0.5")
    page.get_by_label("linked mentions only").check()
    assert press(page, *"nnnnp") == ["The mast", "The price", "The price", "The mast", "The price"]
    assert press(page, "Enter", "Tab", "Tab", "Tab") == ["Ana", BOAT, "It", "The mast"]
    assert press(page, "Tab") == ["The price"]
    page.get_by_role("button", name="Previous link").click()
    assert texts(page, ":focus") == ["The mast"]


def test_each_document_has_an_address_and_the_menu_follows_the_reader(show):
    long = story(copies=4)
    html = page_of(long, replace(long, id="día #2"), story())
    page = show(html, height=500)
    menu, (first, second, third) = page.get_by_role("combobox"), page.locator("section").all()
    menu.focus()
    menu.select_option(index=1)
    assert page.url.endswith("#d%C3%ADa%20%232")
    page.keyboard.press("Tab")
    expect(second.locator(".bv-mark").first).to_be_focused()
    page.go_back()
    expect(first.locator("h2")).to_be_in_viewport()
    expect(menu).to_have_value("story")
    menu.select_option(index=2)
    page.keyboard.press("n")
    expect(mention(third, "The mast")).to_be_focused()
    page = show(html, height=500, address="#story,2")
    expect(menu).to_have_js_property("selectedIndex", 2)
    menu.select_option(index=1)
    page.keyboard.press("PageDown")
    expect(second.locator("h2")).not_to_be_in_viewport()
    expect(menu).to_have_value("día #2")


def test_on_a_phone_the_controls_stay_and_nothing_covers_the_chosen_mention(show):
    page = show(page_of(story(copies=9)), width=360, height=640)
    page.get_by_role("button", name="Previous link").click()
    expect(mention(page, "The price").last).to_be_focused()
    bar, chosen, card = (page.locator(s).bounding_box() for s in (".bv-bar", ":focus", ".bv-card"))
    assert bar["y"] == 0 and bar["height"] < chosen["y"] < card["y"] - chosen["height"]
    assert bar["height"] < 640 / 5
    page.get_by_role("button", name="Close").click()
    assert texts(page, ".bv-card > *, .bv-lit") == []


def test_an_embedded_view_keeps_its_keys_and_its_jumps_to_itself(show):
    listen = "<script>heard = []; onkeydown = (event) => heard.push(event.key)</script>"
    page = show(f"<!DOCTYPE html>{listen}{story()._repr_html_() * 2}")
    before = page.evaluate("[history.length, location.href]")
    assert press(page, "n") == []
    second = page.locator(".bv").last
    second.locator("h2").click()
    assert press(page, "n", "Enter", "Backspace", "x") == ["The mast", BOAT] + ["The mast"] * 2
    expect(mention(second, "The mast")).to_be_focused()
    press(page, "Escape", "Escape", "Control+Enter")
    assert page.evaluate("heard") == ["n", "Escape", "Control", "Enter"]
    assert page.evaluate("[history.length, location.href]") == before
    assert page.locator("[id]").count() == 0


def test_the_card_of_an_embedded_view_comes_into_sight(show):
    page = show(f"<!DOCTYPE html><p style='height: 550px'></p>{story(copies=5)._repr_html_()}")
    mention(page, "Ana").first.click()
    expect(page.locator(".bv-card")).to_be_in_viewport(ratio=0.99)
    expect(page.locator(":focus")).to_be_in_viewport(ratio=0.99)


def test_reaching_the_controls_leaves_the_text_where_it_is(show):
    page = show(page_of(story(copies=9)), height=500)
    page.evaluate("scrollTo(0, 900)")
    page.get_by_role("slider").focus()
    press(page, "Tab", "Tab")
    assert page.evaluate("scrollY") == 900


def library(*names):
    return page_of(*(replace(story(copies=3), id=name) for name in names))


@pytest.mark.parametrize("width", [1280, 390])
def test_the_address_follows_the_reader_and_adds_no_history(show, width):
    page = show(library("ash", "día 2", "elm"), width, 600, address="#ash")
    steps = page.evaluate("history.length")
    for index, address in (2, "#elm"), (0, "#ash"), (1, "#d%C3%ADa%202"):
        page.locator("section").nth(index).evaluate("e => e.scrollIntoView()")
        expect(page).to_have_url(re.compile(f"{address}$"))
    assert page.evaluate("history.length") == steps
    page = show(library("ash", "día 2", "elm"), width, 600, address=address)
    expect(page.get_by_role("heading", name="día 2")).to_be_in_viewport()
    mention(page.locator("section").nth(1), "The price").last.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")  # Past the list, to a mention low in the window.
    expect(page).to_have_url(re.compile("#elm$"))
    expect(page.get_by_role("combobox")).to_have_value("elm")


@pytest.mark.parametrize("keys", [["ArrowDown"] * 3, "pin", ["End", "ArrowUp"]], ids=str)
def test_the_closed_menu_takes_several_keys_as_one_jump(show, keys):
    page = show(library("ash", "pear", "pimento", "pine", "yew"), height=600)
    menu, pine = page.get_by_role("combobox"), page.locator("#pine")
    menu.focus()
    press(page, *keys)
    expect(menu).to_be_focused()
    expect(pine.locator("h2")).to_be_in_viewport()
    expect(page).to_have_url(re.compile("#pine$"))
    assert press(page, "Tab", "Tab") == ["Key to this page", "Ana"]
    expect(mention(pine, "Ana").first).to_be_focused()
    page.keyboard.press("Backspace")
    expect(page.locator("#ash h2")).to_be_in_viewport()


@pytest.mark.parametrize("is_embedded", [False, True])
def test_the_way_back_ends_on_the_button_of_the_list_or_the_card(show, is_embedded):
    document = story(copies=5)
    page = show(f"<!DOCTYPE html>{document._repr_html_()}" if is_embedded else page_of(document))
    mention(page, "The price").last.focus()
    assert press(page, "Tab", "Enter", "Tab", "Tab")[2:] == ["The mast", BOAT]
    assert texts(page, ".bv-card > *") == []
    for origin in page.locator(".bv-list button").nth(1), page.locator(".bv-card li button").last:
        origin.focus()
        place = origin.bounding_box()
        page.keyboard.press("Enter")
        expect(page.locator(".bv-mark:focus")).to_have_count(1)
        page.keyboard.press("Backspace")
        expect(origin).to_be_focused()
        assert origin.bounding_box() == place
        mention(page, "the deck").last.focus()
