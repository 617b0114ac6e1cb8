// One document's links, drawn over its text. All lengths are CSS pixels from the text's corner.

const TRACK = { above: 21, below: 7 };
const FIRST_TRACK = { above: 17, below: 11 };
const LANE = 9;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function makeSvg(tag, className) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.setAttribute("class", className);
  return element;
}

// An empty element that is sure to be on a piece's first line. It follows the first word, because
// before it a browser may leave it at the end of the line above.
function socketIn(piece) {
  const socket = make("i", "bv-socket");
  const text = document.createTreeWalker(piece, NodeFilter.SHOW_TEXT).nextNode();
  if (text) text.splitText(text.data.match(/^.[\p{L}\p{N}\p{M}]{0,15}/su)[0].length).before(socket);
  else piece.append(socket);
  return socket;
}

class Drawing {
  constructor(section) {
    this.section = section;
    this.text = section.querySelector(".bv-text");
    this.marks = [];
    for (const piece of this.text.querySelectorAll(".bv-mark")) {
      const { mark, entity, status, note } = piece.dataset;
      this.marks[mark] ??= { drawing: this, entity, status, note, pieces: [] };
      this.marks[mark].pieces.push(piece);
    }
    this.links = [...section.querySelectorAll("li")].map((row) => this.#link(row));
    this.struts = [];
    if (!this.links.length) return;
    const ends = new Set(this.links.flatMap((link) => [link.anaphor, link.antecedent]));
    this.sockets = new Map([...ends].map(({ pieces }) => [pieces[0], socketIn(pieces[0])]));
    this.svg = makeSvg("svg", "bv-lines");
    this.svg.append(...this.links.map((link) => link.shape));
    const layer = make("div", "bv-layer", this.svg, ...this.links.map((link) => link.tag));
    layer.ariaHidden = "true";
    this.text.append(layer);
  }

  #link(row) {
    const { from, to, score, outcome } = row.dataset;
    const shape = makeSvg("g", row.className);
    shape.append(makeSvg("path", "bv-line"), makeSvg("path", "bv-head"));
    const tag = make("div", row.className, row.querySelector(".bv-label").cloneNode(true));
    if (outcome) shape.dataset.outcome = tag.dataset.outcome = outcome;
    return {
      row, shape, tag, outcome,
      anaphor: this.marks[from],
      antecedent: this.marks[to],
      score: score === undefined ? null : Number(score),
      bundle: `${to} ${outcome === "resolved"} ${row.className}`,
    };
  }

  // Laying out goes in steps that either only measure or only change the page, so that the
  // browser reflows twice however many documents there are.
  static layOut(drawings) {
    for (const step of ["clear", "measure", "makeRoom", "trace", "draw"]) {
      for (const drawing of drawings) drawing[step]();
    }
  }

  clear() {
    for (const strut of this.struts.splice(0)) strut.remove();
  }

  measure() {
    this.width = this.text.clientWidth;
    this.#findEnds();
    for (const link of this.links) link.labelWidth = link.tag.offsetWidth;
    const lineHeight = parseFloat(getComputedStyle(this.text).lineHeight);
    Object.assign(this, plan(this.links, this.width, lineHeight));
  }

  // A raised or lowered empty element makes its line taller, and never changes where lines wrap.
  makeRoom() {
    for (const { side, tracks, box } of this.bands) {
      const strut = make("i", "bv-strut");
      const room = tracks * TRACK[side];
      strut.style.verticalAlign = `${side === "above" ? room + 10 : -room - 12}px`;
      (box.isLast ? box.piece : this.sockets.get(box.piece)).append(strut);
      this.struts.push(strut);
    }
  }

  trace() {
    this.#findEnds();
    const margin = parseFloat(getComputedStyle(this.text).marginLeft);
    const spacing = Math.min(LANE, (margin + 8) / this.lanes);
    for (const link of this.links) {
      const { from, to, endX, rises, departure, arrival, lane } = link;
      const above = (box, run) => box.top - FIRST_TRACK.above - run.track * TRACK.above;
      link.y = above(from, departure);
      link.points = [[from.x, from.top], [from.x, link.y]];
      if (lane) {
        const laneX = -2 - lane.track * spacing;
        const y = rises
          ? this.#floor(to) + FIRST_TRACK.below + arrival.track * TRACK.below
          : above(to, arrival);
        link.points.push([laneX, link.y], [laneX, y]);
      }
      link.points.push([endX, link.points.at(-1)[1]], [endX, rises ? to.bottom + 1 : to.top - 1]);
    }
  }

  draw() {
    for (const { shape, tag, points, rises, departure, y } of this.links) {
      const [line, head] = shape.children;
      const back = rises ? 6 : -6;
      // From the antecedent, so that the dashes of a bundle coincide.
      line.setAttribute("d", roundedPath([...points].reverse(), 7));
      head.setAttribute("d", `M${points.at(-1)}l3.5 ${back}h-7z`);
      tag.style.translate = `${departure.label[0]}px calc(${y}px - 50%)`;
    }
  }

  // A mention may wrap or have gaps. A link uses its first line, or its last to arrive from below.
  #findEnds() {
    this.corner = this.text.getBoundingClientRect();
    this.inner = new Map();
    for (const link of this.links) {
      link.from = this.#aimed(this.#boxes(link.anaphor.pieces)[0]);
      const boxes = this.#boxes(link.antecedent.pieces);
      const last = { ...boxes.at(-1), isLast: true };
      link.to = this.#aimed(last.top < link.from.top + 2 ? last : boxes[0]);
    }
  }

  // A link meets a box in the middle of its widest stretch that belongs to no inner mention.
  #aimed(box) {
    const inner = this.#beside(box, box.piece).flatMap(({ left, right }) => [left, right]);
    const edges = [box.left, ...inner, box.right];
    let [left, right] = edges;
    for (let i = 2; i < edges.length; i += 2) {
      if (edges[i + 1] - edges[i] > right - left) [left, right] = edges.slice(i);
    }
    return { ...box, x: (left + right) / 2 };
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

  // The lowest underline on a box's line.
  #floor(box) {
    const beside = this.#beside(box, box.piece.closest(".bv-sentence"));
    return Math.max(box.bottom, ...beside.map((other) => other.bottom));
  }
}
