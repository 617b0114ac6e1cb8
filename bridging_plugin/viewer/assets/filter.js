// The controls that hide links and mentions, and the counts that follow them. Things are hidden
// where they are, so that the text stays still under the slider.

class Filter {
  constructor(root, drawings) {
    this.bar = root.querySelector(".bv-bar");
    this.drawings = drawings;
    const row = this.bar.querySelector(".bv-filters");
    const links = drawings.flatMap((drawing) => drawing.links);
    const scores = links.map((link) => link.score).filter((score) => score !== null);
    if (scores.length) {
      const min = scores.reduce((a, b) => Math.min(a, Math.floor(b)), 0);
      const max = scores.reduce((a, b) => Math.max(a, b), 1);
      this.slider = input("range", { min, max, step: 0.01, value: min, ariaLabel: "Lowest score" });
      this.threshold = make("b", "");
      row.prepend(make("label", "", "Score ≥ ", this.threshold, this.slider));
    }
    if (links.length) {
      this.onlyLinked = input("checkbox");
      row.lastChild.before(make("label", "", this.onlyLinked, "linked mentions only"));
    }
    this.boxes = {};
    for (const label of this.bar.querySelectorAll("[data-shows]")) {
      label.prepend((this.boxes[label.dataset.shows] = input("checkbox", { checked: true })));
    }
  }

  apply() {
    this.threshold?.replaceChildren(this.slider.valueAsNumber.toFixed(2));
    for (const { section, links, marks } of this.drawings) {
      this.#showLinks(links);
      this.#showMarks(marks, links.filter((link) => link.shown));
      recount(section.querySelector("header"), [...links, ...marks]);
    }
    recount(this.bar, this.drawings.flatMap(({ links, marks }) => [...links, ...marks]));
  }

  // A gold link that corrects a prediction comes and goes with it.
  #showLinks(links) {
    const predictions = new Map(links.filter((l) => l.kind === "link").map((l) => [l.anaphor, l]));
    for (const link of links) {
      const judged = link.kind === "gold" ? predictions.get(link.anaphor) : link;
      const isWeak = !judged?.accepted && (judged?.score ?? Infinity) < this.slider?.valueAsNumber;
      link.shown = !isWeak && (this.boxes[link.outcome ?? link.kind]?.checked ?? true);
      for (const { classList } of [link.row, link.shape, link.tag]) {
        classList.toggle("bv-off", !link.shown);
      }
    }
  }

  #showMarks(marks, links) {
    const anaphors = new Set(links.map((link) => link.anaphor));
    const antecedents = new Set(links.map((link) => link.antecedent));
    for (const mark of marks) {
      mark.shown = !this.onlyLinked?.checked || anaphors.has(mark) || antecedents.has(mark);
      mark.pieces[0].tabIndex = mark.shown ? 0 : -1;
      for (const { classList } of mark.pieces) {
        classList.toggle("bv-anaphor", anaphors.has(mark));
        classList.toggle("bv-antecedent", antecedents.has(mark));
        classList.toggle("bv-off", !mark.shown);
      }
    }
  }
}

// Writes "3 of " before each total in `element` of which some are hidden.
function recount(element, things) {
  for (const count of element.querySelectorAll("[data-tally]")) {
    const all = things.filter((thing) => thing.tallies.includes(count.dataset.tally));
    const shown = all.filter((thing) => thing.shown).length;
    count.textContent = shown < all.length ? `${shown.toLocaleString("en")} of ` : "";
  }
}
