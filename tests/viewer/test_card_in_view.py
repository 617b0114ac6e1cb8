"""Where a card lies: in the window, and clear of the key and of what it describes."""

import pytest
from playwright.sync_api import expect

from tests.viewer.pages import LINKS, MENTIONS, mention, page_of, story

# What is wrong with the card's place, given the chosen element.
FAULTS = """chosen => {
  const card = document.querySelector(".bv-card"), box = card.getBoundingClientRect();
  const meets = ({left, right, top, bottom}) =>
    left < box.right && box.left < right && top < box.bottom && box.top < bottom;
  const key = document.querySelector(".bv-key[open]"), [line] = chosen.getClientRects();
  const isOnTop = (element, x, y) => element.contains(document.elementFromPoint(x, y));
  card.style.pointerEvents = "auto";
  const faults = {
    hidden: ![box.top + 2, box.bottom - 2].every(y => isOnTop(card, box.x + box.width / 2, y)),
    "too wide": box.left < 0 || box.right > innerWidth,
    "over the chosen": [...chosen.getClientRects()].some(meets),
    "over the key": key && meets(key.getBoundingClientRect()),
    "the chosen is hidden": !isOnTop(chosen, line.x + 4, line.y + line.height / 2),
  };
  card.style.pointerEvents = "";
  return Object.keys(faults).filter(name => faults[name]);
}"""
WINDOWS = pytest.mark.parametrize("window", [(1280, 720), (390, 700)], ids=str)
HOSTS = pytest.mark.parametrize(
    "host",
    [
        None,
        "<div style='height: 440px'></div>{}<div style='height: 300px'></div>",
        # A notebook clips its outputs, and a fixed position does not escape that.
        "<div style='height: 440px'></div><div style='overflow: auto; contain: paint'>{}</div>",
    ],
    ids=["page", "lower", "notebook"],
)


def hosted(host, document):
    return "<!DOCTYPE html>" + host.format(document._repr_html_()) if host else page_of(document)


@WINDOWS
@HOSTS
def test_a_card_is_in_view_and_covers_neither_its_phrase_nor_the_key(show, host, window):
    page = show(hosted(host, story(copies=4)), *window)
    key, label = page.get_by_text("Key to this page"), page.locator(".bv-layer > div").nth(1)
    for chosen in mention(page, "Ana").first, mention(page, "the deck").nth(1), label:
        for act in chosen.hover, chosen.click:
            act()
            assert chosen.evaluate(FAULTS) == []
        key.click()  # So the key is open for all but the first.
        expect(page.locator(".bv-card")).to_be_empty()


@WINDOWS
def test_the_pointers_card_spares_the_antecedent_and_is_whole_or_says_so(show, window):
    page = show(page_of(story(copies=4)), *window)
    card = page.locator(".bv-card")
    for label in page.locator(".bv-layer > div").all()[2:5]:
        label.hover()
        assert card.evaluate("card => card.scrollHeight <= card.clientHeight")
        assert "over the chosen" not in page.locator(".bv-partner").evaluate(FAULTS)
    crowded = story(copies=20)
    for one in crowded.mentions:
        one.entity = 0
    page = show(page_of(crowded), *window)
    mention(page, "It").first.hover()
    expect(card.get_by_text("Click to see all")).to_be_in_viewport(ratio=1)
    assert mention(page, "It").first.evaluate(FAULTS) == []


def test_a_card_that_grows_under_the_slider_stays_clear_of_its_phrase(show):
    weak = [(name, "years", [], 0.1) for name in MENTIONS]
    document = story(LINKS + weak, copies=3, spans={**MENTIONS, "years": (20, 21, 6, "new")})
    page = show(page_of(document), 390, 700)
    page.get_by_role("slider").fill("0.5")
    chosen = mention(page, "years").nth(1)
    chosen.evaluate("e => e.scrollIntoView(false)")
    chosen.click()
    page.get_by_role("slider").fill("0")
    assert chosen.evaluate(FAULTS) == []
