// One document's links, drawn over its text. All lengths are CSS pixels from the text's corner.

const TRACK = { above: 21, below: 7 };
const FIRST_TRACK = { above: 17, below: 11 };
const LANE = 9;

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
      const { mark, entity, status } = piece.dataset;
      const tallies = entity && !piece.closest(".bv-context") ? ["mention", `status ${status}`] : [];
      this.marks[mark] ??= { ...piece.dataset, drawing: this, tallies, pieces: [] };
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
    const { from, to, kind, outcome, score, types, tallies, alternatives = "[]", sides = "[]" } = row.dataset;
    const shape = makeSvg("g", "");
    shape.append(makeSvg("path", "bv-line"), makeSvg("path", "bv-head"));
    const tag = make("div", "", row.querySelector(".bv-label").cloneNode(true));
    for (const { dataset } of [shape, tag]) Object.assign(dataset, { kind }, outcome && { outcome });
    return {
      ...row.dataset, drawing: this, row, shape, tag,
      anaphor: this.marks[from],
      antecedent: this.marks[to],
      score: score === undefined ? null : Number(score),
      types: JSON.parse(types),
      alternatives: JSON.parse(alternatives).map(([mark, score]) => ({ mark: this.marks[mark], score })),
      sides: JSON.parse(sides).map((side) => side.map((mark) => this.marks[mark])),
      tallies: tallies.split(" "),
      bundle: `${to} ${outcome === "resolved"} ${kind}`,
    };
  }

  // Laying out goes in steps that either only measure or only change the page, so that the
  // browser reflows twice however many documents there are.
  static layOut(drawings) {
    for (const step of ["clear", "measure", "makeRoom", "trace", "draw"]) {
      for (const drawing of drawings) drawing[step]();
    }
    return drawings;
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
    const ruler = this.#findEnds();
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
          ? ruler.floor(to) + FIRST_TRACK.below + arrival.track * TRACK.below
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

  #findEnds() {
    const ruler = new Ruler(this.text);
    for (const link of this.links) Object.assign(link, ruler.ends(link));
    return ruler;
  }
}
