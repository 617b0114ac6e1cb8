// Puts the parts together, and passes on what the reader does.

class Viewer {
  constructor(root) {
    this.root = root;
    this.drawings = [...root.querySelectorAll(".bv-document")].map((s) => new Drawing(s));
    const isPage = root.matches(".bv-page .bv");
    const jump = (place) => this.guide.jump(place);
    this.spotlight = new Spotlight(new Card(root, { jump, close: () => this.guide.close() }));
    this.guide = new Guide(root, this.drawings, this.spotlight, isPage);
    this.filter = new Filter(root, this.drawings);
    this.subjects = new Map();
    for (const { marks, links } of this.drawings) {
      for (const mark of marks) for (const piece of mark.pieces) this.subjects.set(piece, mark);
      for (const link of links) this.subjects.set(link.tag, link);
      for (const link of links) withButtons(link.row, link, jump);
    }
    for (const list of root.querySelectorAll("details")) list.open = false;
    // An embedded view hears only what happens inside it.
    const scope = isPage ? document : Object.assign(root, { tabIndex: -1 });
    addKeys(root, this.guide);
    if (this.drawings.length > 1) addMenu(this.guide, scope);
    this.filter.apply();
    this.#listen(scope);
    this.#followSize();
  }

  #listen(scope) {
    const { guide, spotlight, subjects } = this;
    const at = ({ target }) => subjects.get(target.closest(".bv-mark:not(.bv-off), .bv-mark.bv-lit, .bv-layer > div"));
    const on = (type, handler) => this.root.addEventListener(type, handler);
    on("mousemove", (event) => spotlight.point(at(event)));
    on("mouseleave", () => spotlight.point(undefined));
    on("click", (event) => at(event) && guide.visit(at(event)));
    // A press moves the focus too, but nothing may scroll under the pointer before the click.
    on("mousedown", () => {
      this.isPressed = true;
      setTimeout(() => (this.isPressed = false));
    });
    on("focusin", ({ target }) => {
      if (this.isPressed || (spotlight.held && pieceOf(spotlight.held) === target)) return;
      if (subjects.has(target)) guide.visit(subjects.get(target));
      else if (target.closest(".bv-list")) spotlight.hold(undefined);
    });
    on("input", () => {
      this.filter.apply();
      guide.refresh();
    });
    // The key and a held card take turns, for a small window has no room for both.
    guide.key.ontoggle = () => guide.key.open && spotlight.hold(undefined);
    addEventListener("scroll", () => spotlight.pointed && spotlight.refresh(), { capture: true });
    scope.addEventListener("keydown", (event) => press(event, guide, subjects.get(event.target)));
  }

  // A hidden or detached notebook cell has no width; it is laid out when it gets one.
  #followSize() {
    const { guide } = this;
    const drawable = () => this.drawings.filter(({ links, text }) => links.length && text.clientWidth);
    const update = () => {
      guide.pad();
      Drawing.layOut(drawable().filter(({ text, width }) => text.clientWidth !== width));
    };
    const observer = new ResizeObserver(() => requestAnimationFrame(update));
    for (const element of [this.root, guide.bar]) observer.observe(element);
    update();
    followPrinting(this.root, () => Drawing.layOut(drawable()));
  }
}

// Not every notebook sets `currentScript`, so each copy of this starts whatever has not started.
for (const root of document.querySelectorAll(".bv")) root.bridgingViewer ??= new Viewer(root);
