// Moves the reader from place to place. A place is a document's drawing, a mention or a link.

// Room around a mention that is scrolled into view, for its label.
const BREATH = 56;

const pieceOf = (place) => (place.anaphor ?? place).pieces[0];

class Guide {
  constructor(root, drawings, spotlight, isPage) {
    Object.assign(this, { root, drawings, spotlight });
    this.bar = root.querySelector(".bv-bar");
    this.key = root.querySelector(".bv-key");
    this.scroller = isPage ? document.documentElement : root;
    this.places = drawings.flatMap((drawing) => [drawing, ...drawing.marks, ...drawing.links]);
    const Trail = isPage && window === window.top ? BrowserTrail : OwnTrail;
    this.trail = new Trail((step) => this.#revisit(step));
    for (const { section } of drawings) section.tabIndex = -1;
  }

  // The document of what is held and in sight, or else the one that lies just under the bar.
  get drawing() {
    const isReached = ({ section }) => boxOf(section).top < this.#ceiling + BREATH;
    return this.#heldInSight?.drawing ?? this.drawings.findLast(isReached) ?? this.drawings[0];
  }

  // The menu keeps the focus on a visit to a document, so that more keys can follow.
  visit(place) {
    this.key.open = false;
    this.pad();
    this.spotlight.hold(place.section ? undefined : place);
    if (place.section) return this.scroller.scrollBy(0, boxOf(place.section).top - this.#ceiling);
    pieceOf(place).focus({ preventScroll: true });
    this.#reveal(pieceOf(place));
  }

  // Tab and the keys that scroll go on from the document in view.
  enter() {
    this.drawing?.section.focus({ preventScroll: true });
  }

  // A visit from which there is a way back.
  jump(place) {
    const from = {
      place: this.places.indexOf(this.spotlight.held),
      scroll: this.scroller.scrollTop,
      button: this.#buttons.indexOf(document.activeElement),
    };
    this.trail.add(from, { place: this.places.indexOf(place) }, (place.drawing ?? place).section.id);
    this.visit(place);
  }

  // After the filter has changed, for the card may grow.
  refresh() {
    const held = this.#heldInSight;
    this.spotlight.refresh();
    if (held) this.#reveal(pieceOf(held));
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
    const held = this.#heldInSight;
    const origin = held && pieceOf(held);
    const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
    const isBeyond = (piece) =>
      origin ? origin.compareDocumentPosition(piece) & side : (boxOf(piece).top - this.#ceiling) * direction > 0;
    const next = links.includes(held)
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

  // What the browser scrolls to must not end up behind the bar.
  pad() {
    this.scroller.style.scrollPaddingTop = `${this.bar.offsetHeight}px`;
  }

  get #ceiling() {
    return Math.max(0, boxOf(this.bar).bottom);
  }

  // Those of the lists of links, and then the card's.
  get #buttons() {
    return [...this.root.querySelectorAll("button.bv-end")];
  }

  get #heldInSight() {
    const { held, card } = this.spotlight;
    const box = held && boxOf(pieceOf(held));
    return held && box.bottom > this.#ceiling && box.top < boxOf(card.dock).bottom ? held : undefined;
  }

  #revisit({ place, scroll, button }) {
    const target = this.places[place];
    this.spotlight.hold(target?.section ? undefined : target);
    if (scroll !== undefined) this.scroller.scrollTop = scroll;
    if (target && !this.#buttons[button]) this.visit(target);
    if (!this.spotlight.held) this.enter();
    this.#buttons[button]?.focus();
  }

  // Scrolls as little as will put a piece between the bar and the card. An embedded view may itself
  // be partly out of sight.
  #reveal(piece) {
    const { dock } = this.spotlight.card;
    dock.scrollIntoView({ block: "nearest" });
    const [above, below] = [boxOf(piece).top - this.#ceiling, boxOf(dock).top - boxOf(piece).bottom];
    const room = Math.max(0, Math.min(BREATH, (above + below) / 2));
    this.scroller.scrollBy(0, Math.min(above - room, Math.max(0, room - below)));
    piece.scrollIntoView({ block: "nearest" });
  }
}
