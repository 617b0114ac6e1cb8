// Moves the reader from place to place. A place is a document's drawing, a mention or a link.

// Room around a mention that is scrolled into view, for its label.
const BREATH = 56;

const pieceOf = (place) => (place.anaphor ?? place).pieces[0];
const topOf = (element) => element.getBoundingClientRect().top;

class Guide {
  constructor(root, drawings, spotlight, isPage) {
    Object.assign(this, { drawings, spotlight });
    this.bar = root.querySelector(".bv-bar");
    this.scroller = isPage ? document.documentElement : root;
    this.places = drawings.flatMap((drawing) => [drawing, ...drawing.marks, ...drawing.links]);
    const Trail = isPage && window === window.top ? BrowserTrail : OwnTrail;
    this.trail = new Trail(({ place, scroll }) => {
      if (scroll !== undefined) this.scroller.scrollTop = scroll;
      const target = this.places[place];
      if (target?.section && scroll !== undefined) this.#enter(target);
      else if (target) this.visit(target);
      else spotlight.hold(undefined);
    });
    for (const { section } of drawings) section.tabIndex = -1;
  }

  // The document that lies just under the bar.
  get drawing() {
    return this.drawings.findLast(({ section }) => topOf(section) < this.#ceiling + BREATH) ?? this.drawings[0];
  }

  visit(place) {
    if (place.section) {
      this.#enter(place);
      this.scroller.scrollBy(0, topOf(place.section) - this.#ceiling);
    } else {
      this.spotlight.hold(place);
      pieceOf(place).focus({ preventScroll: true });
      this.#reveal(pieceOf(place));
    }
  }

  // A visit from which there is a way back.
  jump(place) {
    const origin = this.spotlight.held ?? this.drawing;
    const from = { place: this.places.indexOf(origin), scroll: this.scroller.scrollTop };
    this.trail.add(from, { place: this.places.indexOf(place) }, (place.drawing ?? place).section.id);
    this.visit(place);
  }

  // To the antecedent of the held link, or else of the mention's first.
  follow(mark) {
    if (!this.spotlight.held) this.visit(mark);
    const link = this.spotlight.view.links.find((link) => link.anaphor === mark);
    if (link) this.jump(link.antecedent);
  }

  // To the next (1) or previous (-1) link, from what is held or, if that is out of sight, from the bar.
  stepLink(direction) {
    const links = this.drawings.flatMap((drawing) => drawing.links).filter((link) => link.shown);
    if (direction < 0) links.reverse();
    const { held } = this.spotlight;
    const origin = held && this.#isInSight(pieceOf(held)) && pieceOf(held);
    const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
    const isBeyond = (piece) =>
      origin ? origin.compareDocumentPosition(piece) & side : (topOf(piece) - this.#ceiling) * direction > 0;
    const next = origin && links.includes(held)
      ? links[links.indexOf(held) + 1]
      : links.find((link) => isBeyond(pieceOf(link)));
    if (links.length) this.visit(next ?? links[0]);
  }

  stepMention(direction) {
    if (!this.spotlight.held) return;
    const { mark, entity } = viewOf(this.spotlight.view.mark);
    this.visit(entity.at((entity.indexOf(mark) + direction) % entity.length));
  }

  // The focus stays in the text, so that Tab goes on from there.
  close() {
    const { held } = this.spotlight;
    if (held) pieceOf(held).focus({ preventScroll: true });
    this.spotlight.hold(undefined);
  }

  get #ceiling() {
    return this.bar.getBoundingClientRect().bottom;
  }

  #enter({ section }) {
    this.spotlight.hold(undefined);
    section.focus({ preventScroll: true });
  }

  #isInSight(piece) {
    const [box, dock] = [piece, this.spotlight.card.dock].map((e) => e.getBoundingClientRect());
    return box.bottom > this.#ceiling && box.top < dock.bottom;
  }

  // Scrolls as little as will put a piece between the bar and the card.
  #reveal(piece) {
    const box = piece.getBoundingClientRect();
    const [above, below] = [box.top - this.#ceiling, topOf(this.spotlight.card.dock) - box.bottom];
    const room = Math.max(0, Math.min(BREATH, (above + below) / 2));
    this.scroller.scrollBy(0, Math.min(above - room, Math.max(0, room - below)));
    // An embedded view may itself be partly out of sight.
    for (const element of [this.spotlight.card.dock, piece]) element.scrollIntoView({ block: "nearest" });
  }
}
