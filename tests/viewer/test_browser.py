"""What the page draws, in headless Chromium."""

import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

from bridging_plugin import BridgingLink, Document, Mention
from bridging_plugin.core.document import SplitAntecedent
from bridging_plugin.formats import read_documents
from scripts.screenshot import photograph
from tests.viewer.pages import (
    BOAT,
    FAULTS,
    LINKS,
    STORY,
    card,
    labels,
    mention,
    page_of,
    story,
    texts,
)


def test_links_join_their_ends_and_cross_no_word_at_any_width(show):
    awkward = [("Ana", "The price", [], 0.1), ("a red sail", BOAT, [], 0.2), ("the deck", BOAT)]
    page = show(page_of(story(LINKS + awkward)))
    assert len(labels(page)) == 6
    for width in (900, 520, 320):
        page.set_viewport_size({"width": width, "height": 900})
        page.evaluate(
            "async () => { for (const _ of 'abc') await new Promise(requestAnimationFrame) }"
        )
        assert page.locator(".bv-text").evaluate(FAULTS) == []


def test_an_anaphor_that_opens_a_line_after_a_full_one(show):
    sizes = range(26, 29)
    documents = []
    for size in sizes:  # In a fixed-width font, one of these first lines is exactly full.
        boat, mast = Mention(0, 1), Mention(3, 4)
        words = [["boat", "y", "x" * (size - 7), "mast", "z"]]
        documents.append(Document("d", words, "", [boat, mast], [BridgingLink(mast, boat)]))
    style = "<style>.bv .bv-text { font-family: monospace; width: 27.5ch }</style></head>"
    page = show(page_of(*documents).replace("</head>", style))
    assert [text.evaluate(FAULTS) for text in page.locator(".bv-text").all()] == [[]] * len(sizes)


def test_an_arrow_to_a_wrapped_antecedent_avoids_the_mention_inside_it(show):
    words = [["Ana", "got", "a", "boat", "with", "red", "sails"], ["The", "mast", "broke"]]
    boat, sails, mast = Mention(2, 7), Mention(5, 7), Mention(7, 9)
    document = Document("d", words, "", [boat, sails, mast], [BridgingLink(mast, boat)])
    style = "<style>.bv .bv-text { font-family: monospace; width: 21ch }</style></head>"
    page = show(page_of(document).replace("</head>", style), width=360)
    outer = mention(page, "a boat with red sails")
    first, second = outer.evaluate("e => [...e.getClientRects()].map(box => box.toJSON())")
    assert second["width"] == pytest.approx(mention(page, "red sails").bounding_box()["width"])
    head = page.locator(".bv-head").bounding_box()
    assert first["left"] < head["x"] < first["right"] and abs(head["y"] - first["bottom"]) < 3
    expect(outer).not_to_have_css("box-shadow", "none")
    expect(mention(page, "red sails")).to_have_css("box-shadow", "none")
    assert page.locator(".bv-text").evaluate(FAULTS) == []


def test_split_antecedents_are_drawn_and_are_no_bridging_links(show):
    words = [["Ana", "met", "Ben", "on", "a", "boat"], ["They", "climbed", "the", "mast"]]
    mentions = [Mention(*span) for span in [(0, 1), (2, 3), (4, 6), (6, 7), (8, 10)]]
    ana, ben, boat, they, mast = mentions
    links, splits = [BridgingLink(mast, boat, score=0.5)], [SplitAntecedent(they, [ana, ben])]
    page = show(page_of(Document("d", words, "", mentions, links, splits)))
    assert labels(page) == ["includes", "includes", "0.50"]
    assert texts(page, ".bv-antecedent") == ["Ana", "Ben", "a boat"]
    assert page.locator(".bv-text").evaluate(FAULTS) == []
    page.get_by_role("slider").fill("1")
    assert texts(page, "header > span") == [
        "5 mentions · 0 of 1 bridging link · 1 split antecedent"
    ]
    page.get_by_label("split antecedents").uncheck()
    assert labels(page) == []


@pytest.mark.skipif(shutil.which("pdftoppm") is None, reason="no Poppler (Debian: poppler-utils)")
def test_on_every_sheet_of_a_pdf_the_arrows_meet_their_words(show, tmp_path):
    page = show(page_of(story([("The mast", "Ana", ["part"])], copies=12)), width=1200)
    page.pdf(path=tmp_path / "a.pdf", format="A4")
    assert page.locator(".bv-text").evaluate(FAULTS) == []
    for command in ("pdftotext -r 96 -bbox a.pdf a.xml", "pdftoppm -r 96 -png a.pdf sheet"):
        subprocess.run(command.split(), cwd=tmp_path, check=True)
    sheets = ElementTree.parse(tmp_path / "a.xml").findall(".//{*}page")
    met = []
    for number, sheet in enumerate(sheets, 1):
        # Arrows are the only dark orange; an anaphor's fill and underline are pale.
        red, _, blue = imread(tmp_path / f"sheet-{number}.png").transpose(2, 0, 1)[:3]
        is_arrow = red - blue > 0.4
        for word in sheet:
            left, top, right, bottom = (round(float(edge)) for edge in word.attrib.values())
            if word.text.startswith("Ana"):
                met.append(is_arrow[bottom + 2 : bottom + 8, left:right].any())
            elif word.text.startswith("mast"):
                met.append(is_arrow[top - 8 : top, left - 10 : right].any())
    assert len(sheets) > 2 and met == [True] * 24


def test_statuses_have_letters_as_well_as_colours(show):
    page = show(page_of(story()))
    looks = page.locator(".bv-mark").evaluate_all(
        """marks => marks.map(mark => [
          getComputedStyle(mark, "::after").content.at(-2), getComputedStyle(mark).borderBottomColor
        ])"""
    )
    assert [letter for letter, _ in looks] == list("NNNOBBB")
    assert len({colour for _, colour in looks}) == 3
    assert texts(page, ".bv-legend > span") == ["N new 3", "O old 1", "B bridging 3"]


def test_the_text_of_users_stays_text(show):
    evil = """</script></title><script>window.hit=1</script>"'><img src=x onerror=hit=1>{{7}}&lt;"""
    first, second = Mention(0, 1, evil, evil), Mention(1, 2)
    link = BridgingLink(second, first, [evil], rule=evil)
    document = Document(evil, [[evil, "x" * 300]], mentions=[first, second], bridging=[link])
    page = show(page_of(document), width=320)
    page.locator(".bv-mark").first.focus()
    assert page.evaluate("[window.hit, document.scripts.length, document.images.length]") == [
        None,
        1,
        0,
    ]
    assert page.title() == f"Bridging links: {evil}"
    assert texts(page, "h2, .bv-heading b, .bv-card dd > div > b") == [evil] * 3
    assert labels(page) == [f"{evil}, rule {evil}"]
    assert page.locator(".bv-text").evaluate(FAULTS) == []
    page.keyboard.press("n")
    assert (card(page)["Type"], card(page)["Rule"]) == (evil, evil)


def test_gaps_events_and_documents_without_annotation(show, fixtures):
    boat = next(read_documents(fixtures / "jsonl/version_1.jsonl"))
    page = show(page_of(boat, Document("plain", [["Hi", "\0"]]), Document("empty", [])))
    assert page.locator(".bv-text").first.evaluate(FAULTS) == []
    mention(page, "of oak").click()
    assert texts(page, ".bv-mark.bv-lit") == ["The mast", "of oak"]
    page.keyboard.press("Escape")
    mention(page, "sank").hover()
    assert texts(page, ".bv-heading > *") == ["sank", "not a mention"]
    assert texts(page, ".bv-sentence")[-1] == "Hi \ufffd"
    assert (
        texts(page, "header > span")[1] == "mentions are not annotated · bridging is not annotated"
    )
    assert texts(page, "option") == ["boat", "plain", "empty"]
    assert texts(show(page_of()), ".bv-note") == ["There are no documents."]


def test_outputs_in_one_notebook_keep_apart_and_may_start_hidden(show):
    cell = story()._repr_html_()
    page = show(f"<!DOCTYPE html><p>Notes</p>{cell}<main hidden>{cell}</main>")
    page.locator("main").evaluate("main => main.hidden = false")
    first, second = page.locator(".bv").all()
    expect(second.locator(".bv-line[d]")).to_have_count(3)
    assert second.locator(".bv-text").evaluate(FAULTS) == []
    first.get_by_role("slider").fill("1")
    mention(second, "Ana").hover()
    assert (len(labels(first)), len(labels(second))) == (1, 3)
    assert (texts(first, ".bv-lit"), texts(second, ".bv-lit")) == ([], ["Ana"])
    assert page.evaluate("[typeof Viewer, getComputedStyle(document.body).margin]") == [
        "undefined",
        "8px",
    ]


@pytest.mark.parametrize("stripped", ["script", "script|style"])
def test_without_the_script_the_text_and_the_links_can_be_read(show, stripped):
    page = show(re.sub(rf"(?s)<({stripped})>.*?</\1>", "", story()._repr_html_()))
    assert texts(page, ".bv-sentence:visible") == [part.strip() for part in STORY.split("|")]
    assert texts(page, "li:visible") == [
        f"The mast → {BOAT} part 0.90 sentence 3 → 1",
        "the deck → The mast entity-associative 0.40 sentence 3 → 3",
        "The price → It [a boat] bridging sentence 4 → 2",
    ]
    assert page.locator("input").count() == 0


def test_ten_thousand_words_on_a_phone(show):
    page = show(page_of(story(copies=320)), width=360)
    assert page.locator(".bv-line[d]").count() == 960
    page.locator('[data-mark="2239"]').focus()
    assert texts(page, ".bv-card li") == ["The price → It [a boat] bridging sentence 1280 → 1278"]
    expect(page.locator(".bv-layer > .bv-lit")).to_be_in_viewport()


def test_the_screenshot_ends_with_the_text(browser, tmp_path):
    (tmp_path / "page.html").write_text(page_of(replace(story(), bridging=[])), encoding="utf-8")
    photograph(browser, tmp_path / "page.html", tmp_path / "page.png", 700, 900)
    height, width, _ = imread(tmp_path / "page.png").shape
    assert width == 1400 and 400 < height < 800
