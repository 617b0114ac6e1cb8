// Where mentions lie at one moment, and where links meet them. A box is a mention's part of a line.

// Anything narrower is a space or a status letter, and no word.
const NARROWEST_WORD = 20;

class Ruler {
  constructor(text) {
    this.corner = boxOf(text);
    this.inner = new Map();
  }

  // A mention may wrap or have gaps. A link uses its first line, or its last to arrive from below,
  // unless inner mentions fill that line, for the link would seem to point at one of them.
  ends({ anaphor, antecedent }) {
    const from = this.#aimed(this.#boxes(anaphor.pieces)[0]);
    const boxes = this.#boxes(antecedent.pieces);
    const [first, last] = [boxes[0], { ...boxes.at(-1), isLast: true }].map((b) => this.#aimed(b));
    const isClear = last.room >= Math.min(first.room, NARROWEST_WORD);
    return { from, to: isClear && last.top < from.top + 2 ? last : first };
  }

  // The lowest underline on a box's line.
  floor(box) {
    const beside = this.#beside(box, box.piece.closest(".bv-sentence"));
    return Math.max(box.bottom, ...beside.map((other) => other.bottom));
  }

  // A link meets a box in the middle of its widest stretch that belongs to no inner mention.
  #aimed(box) {
    const inner = this.#beside(box, box.piece).flatMap(({ left, right }) => [left, right]);
    const edges = [box.left, ...inner, box.right];
    let [left, right] = edges;
    for (let i = 2; i < edges.length; i += 2) {
      if (edges[i + 1] - edges[i] > right - left) [left, right] = edges.slice(i);
    }
    return { ...box, x: (left + right) / 2, room: right - left };
  }

  // The boxes of the outermost mentions within `parent` that are on the line of `box`.
  #beside(box, parent) {
    if (!this.inner.has(parent)) {
      this.inner.set(parent, this.#boxes([...parent.querySelectorAll(":scope > .bv-mark")]));
    }
    return this.inner.get(parent).filter((other) => Math.abs(other.top - box.top) < 2);
  }

  #boxes(pieces) {
    const { x, y } = this.corner;
    return pieces.flatMap((piece) =>
      [...piece.getClientRects()].map(({ left, right, top, bottom }) => (
        { piece, left: left - x, right: right - x, top: top - y, bottom: bottom - y }
      )),
    );
  }
}
