// The card that describes a mention or a link.

const textOf = (mark) => mark.pieces.map((piece) => piece.textContent).join(" … ");
const sentenceOf = (mark) => mark.pieces[0].closest(".bv-sentence").dataset.number;
const placeOf = (mark) => (sentenceOf(mark) ? `sentence ${sentenceOf(mark)}` : "context");

// Makes the two ends that a link's row names into buttons that lead to them.
function withButtons(row, link, jump) {
  row.querySelectorAll(".bv-end").forEach((end, i) => {
    end.replaceWith(button("bv-end", () => jump(i ? link.antecedent : link.anaphor), end.textContent));
  });
  return row;
}

// A row has a name, and makes a list of nodes from what the spotlight shows. An empty row is left out.
const MENTION_ROWS = {
  Entity: ({ mark }) => (mark.name || mark.type ? [[mark.name, mark.type].filter(Boolean).join(" · ")] : []),
  Status: ({ mark }, card) => (mark.status ? [card.explained(mark.status, `status ${mark.status}`)] : []),
  Links: ({ links }, card) => (links.length ? [make("ol", "", ...links.map((l) => card.listed(l)))] : []),
  Coreference: ({ mark }, card) => (mark.coreference ? [card.explained(mark.coreference, "coreference")] : []),
  Mentions: ({ mark, entity }, card) => (entity.length < 2 ? [] : [
    make("div", "bv-mentions", ...entity.map((other) => card.named(other, other === mark))),
  ]),
};
const LINK_ROWS = {
  Anaphor: ({ link }, card) => [card.named(link.anaphor)],
  Antecedent: ({ link }, card) => [card.named(link.antecedent)],
  Name: ({ link }) => (link.name ? [link.name] : []),
  "Chosen by": ({ link }) => (link.chooser ? [link.chooser] : []),
  "Confirmed by": ({ link }) => (link.confirmer ? [link.confirmer] : []),
  Kind: ({ link }, card) => (link.kind === "link" ? [] : [card.explained("", `kind ${link.kind}`)]),
  Outcome: ({ link }, card) => (link.outcome ? [card.explained("", `outcome ${link.outcome}`)] : []),
  Type: ({ link }, card) => link.types.map((type) => card.explained(type, `type ${type}`)),
  Rule: ({ link }) => (link.rule ? [link.rule] : []),
  Score: ({ link }, card) => (link.score === null ? [] : [card.explained(link.score.toFixed(2), "score")]),
  Alternatives: ({ link }, card) => link.alternatives.map(({ mark, score }) => (
    make("div", "", make("b", "", score.toFixed(2)), " ", card.named(mark), mark.name ? ` · ${mark.name}` : "")
  )),
};

class Card {
  constructor(root, { jump, close }) {
    Object.assign(this, { jump, close });
    const terms = [...root.querySelectorAll("[data-term]")];
    this.meanings = new Map(terms.map((term) => [term.dataset.term, term.textContent]));
    this.element = Object.assign(make("div", "bv-card"), { role: "status", tabIndex: -1 });
    this.dock = make("div", "bv-dock", this.element);
    root.append(this.dock);
  }

  // A card that is not held takes no clicks, and so never hides text from the pointer.
  show(view, isHeld) {
    this.element.classList.toggle("bv-held", isHeld);
    this.element.style.translate = "";
    this.element.replaceChildren();
    if (!view) return;
    const heading = make("div", "bv-heading", ...this.#title(view));
    if (isHeld) heading.append(button("bv-button", this.close, "Close ", make("kbd", "", "Esc")));
    const rows = Object.entries(view.link ? LINK_ROWS : MENTION_ROWS).flatMap(([name, row]) => {
      const nodes = row(view, this);
      return nodes.length ? [make("dt", "", name), make("dd", "", ...nodes)] : [];
    });
    this.element.append(heading, make("dl", "", ...rows));
    if (!isHeld) this.#keepClearOf(view.link?.tag ?? view.mark.pieces[0]);
  }

  explained(name, term) {
    const meaning = this.meanings.get(term) ?? "";
    return make("div", "", make("b", "", name), name && meaning && " · ", meaning);
  }

  listed(link) {
    return withButtons(link.row.cloneNode(true), link, this.jump);
  }

  named(mark, isCurrent) {
    const name = button("bv-end", () => this.jump(mark), textOf(mark));
    if (isCurrent) name.ariaCurrent = "true";
    return make("span", "", name, " ", make("small", "", placeOf(mark)));
  }

  #title({ mark, link, entity }) {
    if (link) return [make("b", "", `${textOf(mark)} → ${textOf(link.antecedent)}`)];
    const place = entity.length > 1 && `mention ${entity.indexOf(mark) + 1} of ${entity.length}`;
    return [make("b", "", textOf(mark)), make("span", "", [place, mark.note].filter(Boolean).join(" · "))];
  }

  #keepClearOf(target) {
    const [card, box] = [this.element, target].map((element) => element.getBoundingClientRect());
    if (box.right > card.left && box.bottom > card.top && box.top < card.bottom) {
      this.element.style.translate = `0 ${box.top - 32 - card.bottom}px`;
    }
  }
}
