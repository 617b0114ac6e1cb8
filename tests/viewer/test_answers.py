"""Names, entity types, alternatives and the context."""

import io
from dataclasses import replace

from playwright.sync_api import expect

from bridging_plugin import BridgingLink, Document, Mention
from bridging_plugin.core.document import Alternative, Context
from bridging_plugin.scoring import ScoreSettings
from bridging_plugin.viewer import write_error_page
from tests.viewer.pages import FAULTS, card, mention, page_of, press, texts


def phone(name="a phone", kind="object", chooser="some-model"):
    words = [["Ana", "got", "a", "phone"], ["She", "wiped", "its", "case"], ["The", "charger"]]
    ana, she = Mention(0, 1, 0), Mention(4, 5, 0)
    device = Mention(2, 4, 1, attributes={"entity_type": kind})
    its = Mention(6, 7, 1, attributes={"entity_type": kind}, coreference_score=0.874)
    case, charger = Mention(6, 8, 2), Mention(8, 10, 3)
    others = [Alternative(case, 0.2), Alternative(she, 0.051)]
    link = BridgingLink(charger, its, [], 0.6, alternatives=others)
    link.antecedent_name, link.chosen_by = name, chooser
    return Document("phone", words, "", [ana, device, she, its, case, charger], [link])


def review(name="this kettle"):
    words = [["It", "leaks"], ["The", "lid", "and", "the", "sign", "broke"]]
    it, lid, sign = Mention(0, 1, 7), Mention(2, 4, 0), Mention(5, 7, 1)
    links = [
        BridgingLink(lid, None, [], 0.8, antecedent_name=name, context_entity=7),
        BridgingLink(sign, None, [], 0.3, antecedent_name="a shop", context_entity=8),
    ]
    context = Context(f"I bought {name} in a shop.", {6: "I", 7: name, 8: "a shop"})
    return Document("review", words, "", [it, lid, sign], links, context=context)


def test_a_mentions_card_names_its_entity(show):
    page = show(page_of(phone()))
    mention(page, "its").hover()
    assert card(page)["Entity"] == "a phone · object"
    assert card(page)["Coreference"].startswith("0.87 · The chance")
    mention(page, "She").hover()
    assert card(page)["Entity"] == "Ana" and "Coreference" not in card(page)
    mention(page, "a phone").hover()
    assert card(page)["Entity"] == "object"


def test_a_links_card_has_the_name_the_chooser_and_alternatives_that_lead_somewhere(show):
    page = show(page_of(phone(name="the new phone")))
    assert texts(page, "li") == ["The charger → its [the new phone] 0.60 sentence 3 → 2"]
    page.keyboard.press("n")
    assert (card(page)["Name"], card(page)["Chosen by"]) == ("the new phone", "some-model")
    assert texts(page, ".bv-card dd:last-child > div") == [
        "0.20 its case sentence 2",
        "0.05 She sentence 2 · Ana",
    ]
    page.locator(".bv-card").get_by_role("button", name="She").click()
    assert texts(page, ".bv-mark.bv-lit") == ["Ana", "She"]
    press(page, "Backspace")
    page.locator(".bv-card", has_text="Alternatives").wait_for()


def test_an_anaphors_card_has_its_links_alternatives_and_is_whole(show):
    page = show(page_of(phone()), width=390, height=700)
    mention(page, "The charger").hover()
    assert card(page)["Alternatives"] == "0.20 its case sentence 20.05 She sentence 2 · Ana"
    for chosen in mention(page, "The charger"), page.locator(".bv-layer > div"):
        chosen.hover()
        expect(page.locator(".bv-card dd").last).to_be_in_viewport(ratio=1)
    mention(page, "its").hover()
    assert "Alternatives" not in card(page)


def test_links_into_the_context_lead_above_the_text(show):
    page = show(page_of(review()), width=360)
    assert texts(page, ".bv-given, .bv-context") == [
        "Context: I bought this kettle in a shop.",
        "this kettle · a shop",
    ]
    assert texts(page, "li")[0] == "The lid → this kettle 0.80 sentence 2 → context"
    assert page.locator(".bv-text").evaluate(FAULTS) == []
    assert press(page, "n", "Enter", "m") == ["The lid", "this kettle", "It"]
    assert texts(page, ".bv-mentions > *") == ["this kettle context", "It sentence 1"]
    page.get_by_label("linked mentions only").check()
    assert texts(page, "header > span") == ["2 of 3 mentions · 2 bridging links"]


def test_a_predicted_link_into_the_context_is_drawn_against_gold_that_has_none(show):
    gold, stream = replace(review(), bridging=[], context=None), io.StringIO()
    write_error_page([(gold, review())], ScoreSettings(), stream)
    page = show(stream.getvalue())
    assert texts(page, "li")[1] == "the sign → a shop + spurious 0.30 sentence 2 → context"
    assert page.locator(".bv-text").evaluate(FAULTS) == []


def test_names_types_choosers_and_contexts_stay_text(show):
    evil = """</script>"'><img src=x onerror=hit=1>{{7}}&lt;"""
    page = show(page_of(phone(evil, evil, evil), review(evil)))
    page.keyboard.press("n")
    assert (card(page)["Name"], card(page)["Chosen by"]) == (evil, evil)
    page.keyboard.press("Enter")
    assert card(page)["Entity"] == f"a phone · {evil}"
    assert texts(page, ".bv-context > span")[0] == evil
    assert page.locator("img").count() == 0


def test_a_document_that_was_passed_over_says_why():
    document = Document("d", [["Regen"]], mentions=[], bridging=[], not_annotated="it is <de>")
    assert "Not annotated, because <bdi>it is &lt;de&gt;</bdi>" in document._repr_html_()
