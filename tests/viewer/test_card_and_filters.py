"""The card, the key, and the controls that hide things."""

import io

import pytest
from playwright.sync_api import expect

from bridging_plugin.scoring import ScoreSettings
from bridging_plugin.viewer import write_error_page
from tests.viewer.pages import (
    BOAT,
    FAULTS,
    MENTIONS,
    card,
    labels,
    mention,
    page_of,
    press,
    story,
    texts,
)


def test_pointing_lights_the_entity_and_its_links(show):
    page = show(page_of(story()))
    mention(page, "It").hover()
    assert texts(page, ".bv-mark.bv-lit") == [BOAT, "It"]
    assert texts(page, ".bv-partner") == ["The mast", "The price"]
    assert texts(page, ".bv-layer > .bv-lit") == ["part 0.90", "bridging"]
    assert texts(page, ".bv-heading > *") == ["It", "mention 2 of 2"]
    mention(page, "a red sail").hover()
    assert texts(page, ".bv-lit") == ["a red sail"]
    page.mouse.move(0, 0)
    assert texts(page, ".bv-lit") == []


def test_the_card_lists_an_entitys_mentions_and_stays_until_closed(show):
    page = show(page_of(story(spans={**MENTIONS, "years": (20, 21, 1, "old")})))
    mention(page, "It").click()
    mention(page, "Ana").hover()
    page.get_by_label("linked mentions only").check()
    assert texts(page, ".bv-mentions > *") == [
        f"{BOAT} sentence 1",
        "It sentence 2",
        "years sentence 2",
    ]
    assert texts(page, "[aria-current]") == ["It"]
    page.locator(".bv-mentions button").last.click()
    assert press(page, "m", "m", "Shift+M") == [BOAT, "It", BOAT]
    assert press(page, "c", "Tab", "Tab", "Enter")[1:] == ["Close Esc", "The mast", "The mast"]
    assert texts(page, ".bv-heading b") == ["The mast"]
    assert press(page, "Escape") == ["The mast"]
    assert texts(page, ".bv-card > *, .bv-lit") == []


def test_a_label_opens_its_links_card_and_the_key_explains_the_page(show):
    page = show(page_of(story()))
    page.locator(".bv-layer .bv-label", has_text="0.40").click()
    rows = card(page)
    assert (rows["Anaphor"], rows["Antecedent"]) == ("the deck sentence 3", "The mast sentence 3")
    assert rows["Type"].startswith("entity-associative · Something that goes with it")
    assert rows["Score"].startswith("0.40 · ") and "chance" in rows["Score"]
    page.get_by_text("Key to this page").click()
    terms = set(texts(page, ".bv-key dt:visible"))
    assert {"anaphor", "antecedent", "score", "O old", "entity-associative", "Enter"} <= terms
    assert not {"entity-meronomy", "includes", "gold"} & terms


def test_the_slider_hides_links_below_it_and_keeps_those_without_a_score(show):
    page = show(page_of(story()))
    for lowest, expected in [
        ("0.4", ["part 0.90", "entity-associative 0.40", "bridging"]),
        ("0.41", ["part 0.90", "bridging"]),
        ("1", ["bridging"]),
    ]:
        page.get_by_role("slider").fill(lowest)
        assert labels(page) == expected
        assert page.locator(".bv-line:visible").count() == len(expected)
    assert texts(page, ".bv-count, .bv-anaphor") == ["1 of 3 bridging links", "The price"]
    page.get_by_label("linked mentions only").check()
    assert texts(page, "header > span") == ["2 of 7 mentions · 1 of 3 bridging links"]


def test_the_slider_keeps_an_accepted_link_and_rounds_no_score(show):
    document = story()
    first, second = (link for link in document.bridging if link.score is not None)
    first.score, second.confirmed_by = 0.499, "person"
    second.score = -0.123  # The slider's steps are still whole hundredths.
    page = show(page_of(document))
    page.keyboard.press("n")
    assert card(page)["Score"].startswith("0.499 · ")
    page.get_by_role("slider").fill("0.5")
    assert labels(page) == ["entity-associative -0.12", "bridging"]


def test_a_hidden_link_leaves_the_card_and_dims_no_other(show):
    page = show(page_of(story()))
    other = page.locator(".bv-lines > g").first
    for chosen in mention(page, "the deck"), page.locator(".bv-layer .bv-label").nth(1):
        page.get_by_role("slider").fill("0")
        chosen.click()
        expect(page.locator(".bv-card")).to_contain_text("0.40")
        expect(other).to_have_css("opacity", "0.3")
        page.get_by_role("slider").fill("0.5")
        assert list(card(page)) == ["Status"]
        assert texts(page, ".bv-lit, .bv-partner") == ["the deck"]
        expect(other).to_have_css("opacity", "1")


def errors():
    gold = story(
        [("The mast", BOAT), ("the deck", BOAT), ("The price", BOAT), ("The price", "Ana")]
    )
    links = [("The mast", "It", [], 0.8), ("the deck", "Ana", [], 0.3), ("years", "It", [], 0.5)]
    predicted = story(links, spans={**MENTIONS, "years": (20, 21, 6, "bridging")})
    stream = io.StringIO()
    write_error_page([(gold, predicted)], ScoreSettings(), stream)
    return stream.getvalue()


@pytest.mark.parametrize("width", [1280, 390])
def test_a_judged_links_card_has_predicted_and_gold_side_by_side(show, width):
    page = show(errors(), width)
    boat, it, ana = f"{BOAT} sentence 1 · a boat", "It sentence 2 · a boat", "Ana sentence 1"
    for expected in [
        ("predicted link", it, "no link"),
        ("predicted link", it, boat),
        ("predicted link", ana, boat),
        ("gold link", ana, boat),
        ("gold link", "no link", boat + ana),
    ]:
        page.keyboard.press("n")
        rows = card(page)
        sides = rows["Predicted antecedent"], rows["Gold antecedent"]
        assert (*texts(page, ".bv-heading span"), *sides) == expected
        assert "Antecedent" not in rows and "predicted" in rows["Outcome"]
    left, right = (side.bounding_box() for side in page.locator(".bv-sides dd").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
    assert press(page, "p", "Enter") == ["the deck", BOAT]


def test_gold_against_predicted_with_counts_of_what_is_drawn(show):
    page = show(errors())
    assert [row.rpartition(" sentence")[0] for row in texts(page, "li")] == [
        "years → It [a boat] + spurious 0.50",
        "The mast → It [a boat] ✓ resolved 0.80",
        "the deck → Ana ≠ wrong antecedent 0.30",
        f"the deck → {BOAT} gold",
        f"The price → {BOAT} − missed",
        "The price → Ana gold",
    ]
    assert texts(page, "[data-shows] small") == ["1"] * 4
    assert texts(page, ".bv-count") == ["3 predicted links · 3 gold links not found"]
    assert page.locator(".bv-text").evaluate(FAULTS) == []
    page.get_by_role("slider").fill("0.4")
    page.get_by_label("resolved").uncheck()
    assert labels(page) == ["+ spurious 0.50", "− missed", "gold"]
    assert texts(page, "[data-shows] small") == ["0 of 1", "0 of 1", "1", "1"]
    counts = "1 of 3 predicted links · 2 of 3 gold links not found"
    assert texts(page, ".bv-count, header > span") == [counts, f"7 gold mentions · {counts}"]
    mention(page, "years").hover()
    assert texts(page, ".bv-heading span") == ["not a gold mention, predicted bridging"]
