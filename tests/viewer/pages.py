"""Pages to open, and ways to read them."""

import io
import re

from bridging_plugin import BridgingLink, Document, Mention
from bridging_plugin.formats import write_documents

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


def mention(page, name):
    return page.locator(".bv-mark", has_text=re.compile(f"^{name}$"))


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def labels(page):
    return texts(page, ".bv-layer .bv-label:visible")


def card(page):
    """The card's rows, by name."""
    return dict(zip(texts(page, ".bv-card dt"), texts(page, ".bv-card dd"), strict=True))


def press(page, *keys):
    """The text that has the focus after each key."""
    focused = []
    for key in keys:
        page.keyboard.press(key)
        focused += texts(page, ":focus")
    return focused
