"""The page as a reader meets it, in headless Chromium."""

import io
import re
from dataclasses import replace

import pytest
from matplotlib.image import imread
from playwright.sync_api import expect, sync_playwright

from bridging_plugin import BridgingLink, Document, Mention
from bridging_plugin.formats import read_documents, write_documents
from bridging_plugin.scoring import ScoreSettings
from bridging_plugin.viewer import write_error_page
from scripts.screenshot import find_chromium, launch, photograph

pytestmark = pytest.mark.skipif(
    find_chromium() is None, reason="no Chromium on the PATH (Debian: apt-get install chromium)"
)

STORY = (
    "Ana bought a boat with a red sail . | It was old and had been lying in the harbour for years ."
    " | The mast was cracked and the deck leaked . | The price was low ."
)
MENTIONS = {
    "Ana": (0, 1, 0, "new"),
    "a boat with a red sail": (2, 8, 1, "new"),
    "a red sail": (5, 8, 2, "new"),
    "It": (9, 10, 1, "old"),
    "The mast": (22, 24, 3, "bridging"),
    "the deck": (27, 29, 4, "bridging"),
    "The price": (31, 33, 5, "bridging"),
}
BOAT = "a boat with a red sail"
LINKS = [
    ("The mast", BOAT, ["part"], 0.9),
    ("the deck", "The mast", ["entity-associative"], 0.4),
    ("The price", "It", [], None),
]

# What is wrong with the drawing: a link that misses its ends, or that hides a word or a label.
FAULTS = """text => {
  const corner = text.getBoundingClientRect(), faults = [], words = [];
  const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT), range = new Range();
  while (walker.nextNode()) if (walker.currentNode.parentNode.closest(".bv-sentence")) {
    range.selectNode(walker.currentNode);
    words.push(...range.getClientRects());
  }
  const meets = (a, b, slack) => a.left < b.right + slack && b.left < a.right + slack
    && a.top < b.bottom + slack && b.top < a.bottom + slack;
  const labels = [...text.querySelectorAll(".bv-label")].map(e => e.getBoundingClientRect());
  const rows = text.parentNode.querySelectorAll("li");
  text.querySelectorAll(".bv-line").forEach((path, i) => {
    const length = path.getTotalLength(), at = distance => {
      const {x, y} = path.getPointAtLength(distance);
      return new DOMRect(x + corner.x, y + corner.y);
    };
    const touches = (point, mark) => [...text.querySelectorAll(`[data-mark="${mark}"]`)]
      .some(piece => [...piece.getClientRects()].some(box => meets(point, box, 2)));
    if (!touches(at(0), rows[i].dataset.to)) faults.push(`${i} misses its antecedent`);
    if (!touches(at(length), rows[i].dataset.from)) faults.push(`${i} misses its anaphor`);
    for (let step = 0; step < length; step += 8) {
      const point = at(step);
      if (point.x < 0 || words.some(word => meets(point, word, -1))) faults.push(`${i} strays`);
    }
    const others = [...words, ...labels.slice(0, i)];
    if (others.some(box => meets(labels[i], box, 0))) faults.push(`label ${i} hides something`);
  });
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is too wide");
  return [...new Set(faults)];
}"""


def story(links=LINKS, copies=1, spans=MENTIONS):
    words = [sentence.split() for sentence in STORY.split("|")]
    length, mentions, bridging = sum(map(len, words)), [], []
    for shift in range(0, length * copies, length):
        named = {
            name: Mention(start + shift, end + shift, entity + shift, status)
            for name, (start, end, entity, status) in spans.items()
        }
        mentions += named.values()
        bridging += [BridgingLink(named[a], named[b], *rest) for a, b, *rest in links]
    return Document("story", words * copies, mentions=mentions, bridging=bridging)


def page_of(*documents):
    stream = io.StringIO()
    write_documents(documents, stream, "html")
    return stream.getvalue()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, launch(playwright) as browser:
        yield browser


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


@pytest.fixture
def show(tab):
    """Opens a page, which must raise no error and ask for nothing."""
    trouble = []

    def note(event):
        trouble.append(event)

    def run(html, width=900):
        tab.set_viewport_size({"width": width, "height": 900})
        tab.mouse.move(0, 0)
        tab.set_content(html)
        return tab

    for event in ("pageerror", "request"):
        tab.on(event, note)
    yield run
    for event in ("pageerror", "request"):
        tab.remove_listener(event, note)
    assert trouble == []


def mention(page, name):
    return page.locator(".bv-mark", has_text=re.compile(f"^{name}$"))


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def labels(page):
    return texts(page, ".bv-layer .bv-label:visible")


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


def test_pointing_lights_the_entity_and_its_links(show):
    page = show(page_of(story()))
    mention(page, "It").hover()
    assert texts(page, ".bv-mark.bv-lit") == [BOAT, "It"]
    assert texts(page, ".bv-partner") == ["The mast", "The price"]
    assert texts(page, ".bv-layer > .bv-lit") == ["part 0.90", "bridging"]
    assert texts(page, ".bv-heading > *") == ["It", "old · mention 2 of 2"]
    mention(page, "a red sail").hover()
    assert texts(page, ".bv-lit") == ["a red sail"]
    page.mouse.move(0, 0)
    assert texts(page, ".bv-lit") == []


def test_the_keyboard_and_the_card_follow_links(show):
    page = show(page_of(story()))
    mention(page, "It").focus()
    page.keyboard.press("Tab")
    assert texts(page, ".bv-mark.bv-lit") == ["The mast"]
    page.keyboard.press("Enter")
    assert texts(page, ":focus") == [BOAT]
    page.locator(".bv-card button", has_text="The price").click()
    assert texts(page, ":focus") == ["The price"]
    page.keyboard.press("Escape")
    assert texts(page, ".bv-lit") == []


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
    assert texts(page, ".bv-count, .bv-anaphor") == ["1 of 3 links", "The price"]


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
    assert texts(page, "h2") + texts(page, ".bv-heading > *") == [evil] * 3
    assert labels(page) == [f"{evil}, rule {evil}"]
    assert page.locator(".bv-text").evaluate(FAULTS) == []


def test_gaps_events_and_documents_without_annotation(show, fixtures):
    boat = next(read_documents(fixtures / "jsonl/version_1.jsonl"))
    page = show(page_of(boat, Document("plain", [["Hi", "\0"]]), Document("empty", [])))
    assert page.locator(".bv-text").first.evaluate(FAULTS) == []
    mention(page, "of oak").click()
    assert texts(page, ".bv-mark.bv-lit") == ["The mast", "of oak"]
    mention(page, "sank").hover()
    assert texts(page, ".bv-heading > *") == ["sank", "not a mention"]
    assert texts(page, ".bv-sentence")[-1] == "Hi \ufffd"
    assert texts(page, "header span")[1] == "mentions are not annotated · bridging is not annotated"
    assert texts(page, "option")[1:] == ["boat", "plain", "empty"]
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
        "The price → It bridging sentence 4 → 2",
    ]
    assert page.locator("input").count() == 0


def test_gold_against_predicted(show):
    gold = story([("The mast", BOAT), ("the deck", BOAT), ("The price", BOAT)])
    links = [("The mast", "It", [], 0.8), ("the deck", "Ana", [], 0.3), ("years", "It", [], 0.5)]
    predicted = story(links, spans={**MENTIONS, "years": (20, 21, 6, "bridging")})
    stream = io.StringIO()
    write_error_page([(gold, predicted)], ScoreSettings(), stream)
    page = show(stream.getvalue())
    assert [row.rpartition(" sentence")[0] for row in texts(page, "li")] == [
        "years → It + spurious 0.50",
        "The mast → It ✓ resolved 0.80",
        "the deck → Ana ≠ wrong antecedent 0.30",
        f"the deck → {BOAT} gold",
        f"The price → {BOAT} − missed",
    ]
    assert texts(page, ".bv-outcome small") == ["1"] * 4
    assert page.locator(".bv-text").evaluate(FAULTS) == []
    page.get_by_label("wrong antecedent").uncheck()
    assert labels(page) == ["+ spurious 0.50", "✓ resolved 0.80", "− missed"]
    mention(page, "years").hover()
    assert texts(page, ".bv-heading span") == ["not a gold mention, predicted bridging"]


def test_ten_thousand_words_on_a_phone(show):
    page = show(page_of(story(copies=320)), width=360)
    assert page.locator(".bv-line[d]").count() == 960
    page.locator('[data-mark="2239"]').focus()
    assert texts(page, ".bv-card li") == ["The price → It bridging sentence 1280 → 1278"]
    expect(page.locator(".bv-layer > .bv-lit")).to_be_in_viewport()


def test_the_screenshot_ends_with_the_text(browser, tmp_path):
    (tmp_path / "page.html").write_text(page_of(replace(story(), bridging=[])), encoding="utf-8")
    photograph(browser, tmp_path / "page.html", tmp_path / "page.png", 700, 900)
    height, width, _ = imread(tmp_path / "page.png").shape
    assert width == 1400 and 400 < height < 800
