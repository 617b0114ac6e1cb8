// The controls, and what happens on pointing at a mention or tabbing to it.

const textOf = (mark) => mark.pieces.map((piece) => piece.textContent).join(" … ");

function jumpTo(mark) {
  mark.pieces[0].focus({ preventScroll: true });
  mark.pieces[0].scrollIntoView({ block: "center" });
}

function jumpButton(mark, name) {
  const button = make("button", "bv-end", name);
  button.type = "button";
  button.onclick = () => jumpTo(mark);
  return button;
}

// Makes the two ends that a link's row names into buttons that lead to them.
function withButtons(row, link) {
  const [anaphor, antecedent] = row.querySelectorAll(".bv-end");
  anaphor.replaceWith(jumpButton(link.anaphor, anaphor.textContent));
  antecedent.replaceWith(jumpButton(link.antecedent, antecedent.textContent));
  return row;
}

function input(type, properties) {
  return Object.assign(document.createElement("input"), { type }, properties);
}

class Viewer {
  constructor(root) {
    this.root = root;
    this.drawings = [...root.querySelectorAll(".bv-document")].map((s) => new Drawing(s));
    this.links = this.drawings.flatMap((drawing) => drawing.links);
    this.marks = new Map();
    for (const mark of this.drawings.flatMap((drawing) => drawing.marks)) {
      for (const piece of mark.pieces) this.marks.set(piece, mark);
    }
    this.lit = [];
    this.card = make("div", "bv-card");
    Object.assign(this.card, { role: "status", tabIndex: -1 });
    this.card.onmousedown = (event) => event.preventDefault(); // The focus stays on the mention.
    root.append(make("div", "bv-dock", this.card));
    for (const link of this.links) withButtons(link.row, link);
    for (const list of root.querySelectorAll("details")) list.open = false;
    this.#addControls();
    this.#filter();
    this.#listen();
    this.#followWidth();
  }

  #addControls() {
    const controls = this.root.querySelector(".bv-controls");
    const scores = this.links.map((link) => link.score).filter((score) => score !== null);
    if (scores.length) {
      const min = scores.reduce((a, b) => Math.min(a, b), 0);
      const max = scores.reduce((a, b) => Math.max(a, b), 1);
      this.slider = input("range", { min, max, step: 0.01, value: min, ariaLabel: "Lowest score" });
      this.threshold = make("b", "bv-threshold");
      controls.append(make("label", "", "Score ≥ ", this.threshold, this.slider));
    }
    if (this.links.length) {
      this.count = make("span", "bv-count");
      this.onlyLinked = input("checkbox");
      controls.append(this.count, make("label", "", this.onlyLinked, "linked mentions only"));
    }
    if (this.drawings.length > 1) {
      const menu = make("select", "");
      menu.ariaLabel = "Go to a document";
      menu.add(new Option(`Go to one of ${this.drawings.length} documents`));
      for (const { section } of this.drawings) {
        menu.add(new Option(section.querySelector("h2").textContent));
      }
      menu.onchange = () => this.drawings[menu.selectedIndex - 1]?.section.scrollIntoView();
      menu.onblur = () => (menu.selectedIndex = 0);
      controls.append(menu);
    }
    controls.hidden = !controls.children.length;
    this.outcomes = {};
    for (const label of this.root.querySelectorAll(".bv-outcome")) {
      label.prepend((this.outcomes[label.dataset.outcome] = input("checkbox", { checked: true })));
    }
    this.root.addEventListener("input", () => this.#filter());
  }

  // Links are hidden where they are, so that the text stays still under the slider.
  #filter() {
    const lowest = this.slider?.valueAsNumber;
    const shown = new Set(this.links.filter(({ score, outcome }) =>
      (score === null || score >= lowest) && (!outcome || this.outcomes[outcome].checked)));
    const anaphors = new Set([...shown].map((link) => link.anaphor));
    const antecedents = new Set([...shown].map((link) => link.antecedent));
    for (const link of this.links) {
      link.shown = shown.has(link);
      for (const { classList } of [link.row, link.shape, link.tag]) {
        classList.toggle("bv-off", !link.shown);
      }
      for (const mark of [link.anaphor, link.antecedent]) {
        for (const { classList } of mark.pieces) {
          classList.toggle("bv-anaphor", anaphors.has(mark));
          classList.toggle("bv-antecedent", antecedents.has(mark));
        }
      }
    }
    const total = this.links.length;
    this.threshold?.replaceChildren(lowest.toFixed(2));
    this.count?.replaceChildren(`${shown.size} of ${total} link${total === 1 ? "" : "s"}`);
    this.root.classList.toggle("bv-only-linked", Boolean(this.onlyLinked?.checked));
  }

  #listen() {
    const markAt = (element) => this.marks.get(element?.closest?.(".bv-mark"));
    const focused = () => this.marks.get(document.activeElement);
    const on = (type, handler) => this.root.addEventListener(type, handler);
    on("mousemove", (event) => this.#light(markAt(event.target) ?? focused()));
    on("mouseleave", () => this.#light(focused()));
    on("focusin", (event) => this.#light(markAt(event.target)));
    on("focusout", () => this.#light(undefined));
    // Only the first piece of a mention takes the focus by itself.
    on("click", (event) => markAt(event.target)?.pieces[0].focus({ preventScroll: true }));
    on("keydown", (event) => {
      const mark = markAt(event.target);
      if (!mark || !["Enter", "Escape"].includes(event.key)) return;
      event.stopPropagation(); // A notebook has its own use for both.
      const link = mark.drawing.links.find((link) => link.shown && link.anaphor === mark);
      if (event.key === "Escape") event.target.blur();
      else if (link) jumpTo(link.antecedent);
    });
  }

  #light(mark) {
    // The card takes clicks only while the focus holds it, and so never hides text from a pointer.
    this.card.classList.toggle("bv-held", mark?.pieces[0] === document.activeElement);
    if (mark === this.current) return;
    this.current = mark;
    for (const [element, name] of this.lit.splice(0)) element.classList.remove(name);
    this.card.replaceChildren();
    if (!mark) return;
    const add = (name, elements) => {
      for (const element of elements) {
        element.classList.add(name);
        this.lit.push([element, name]);
      }
    };
    const { marks, links, text } = mark.drawing;
    const corefers = (other) => other === mark || (mark.entity && other.entity === mark.entity);
    const entity = marks.filter(corefers);
    const its = links.filter((l) => l.shown && (corefers(l.anaphor) || corefers(l.antecedent)));
    const partners = its.flatMap((l) => [l.anaphor, l.antecedent]).filter((m) => !corefers(m));
    add("bv-dimmed", [text]);
    add("bv-lit", entity.flatMap((member) => member.pieces));
    add("bv-lit", its.flatMap((link) => [link.shape, link.tag]));
    add("bv-partner", partners.flatMap((partner) => partner.pieces));
    const place = entity.length > 1 && `mention ${entity.indexOf(mark) + 1} of ${entity.length}`;
    const facts = [mark.status, place, mark.note].filter(Boolean).join(" · ");
    const isOwn = (link) => link.anaphor === mark || link.antecedent === mark;
    its.sort((a, b) => isOwn(b) - isOwn(a));
    const rows = its.map((link) => withButtons(link.row.cloneNode(true), link));
    // The card goes with the focus, so it cannot hold it. Enter and the list do its work.
    for (const row of rows) row.querySelectorAll("button").forEach((end) => (end.tabIndex = -1));
    this.card.append(
      make("div", "bv-heading", make("b", "", textOf(mark)), make("span", "", facts)),
      make("ol", "", ...rows),
    );
    this.#keepClearOf(mark.pieces[0]);
  }

  #keepClearOf(piece) {
    this.card.style.translate = "";
    const [card, box] = [this.card, piece].map((element) => element.getBoundingClientRect());
    if (box.right > card.left && box.bottom > card.top && box.top < card.bottom) {
      this.card.style.translate = `0 ${box.top - 32 - card.bottom}px`;
    }
  }

  // A hidden or detached notebook cell has no width; it is laid out when it gets one.
  #followWidth() {
    const linked = this.drawings.filter((drawing) => drawing.links.length);
    const update = () => Drawing.layOut(
      linked.filter(({ text, width }) => text.clientWidth && text.clientWidth !== width));
    new ResizeObserver(() => requestAnimationFrame(update)).observe(this.root);
    update();
  }
}

// Not every notebook sets `currentScript`, so each copy of this starts whatever has not started.
for (const root of document.querySelectorAll(".bv")) root.bridgingViewer ??= new Viewer(root);
