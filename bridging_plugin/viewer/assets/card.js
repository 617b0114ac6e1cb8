// The card that describes a mention or a link.

const MARGIN = 12;
const PRECISE = new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 4 });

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

// The stretches of the window's height that none of the elements reaches into, from the top.
function gapsBetween(elements) {
  let reached = 0;
  return [...elements.map(boxOf).sort((a, b) => a.top - b.top), { top: innerHeight }].map((box) => {
    const [top, bottom] = [reached + MARGIN, Math.min(box.top, innerHeight) - MARGIN];
    reached = Math.max(reached, box.bottom);
    return { top, bottom, height: bottom - top };
  });
}

// A row has a name, and makes a list of nodes from what the spotlight shows. An empty row is left out.
const MENTION_ROWS = {
  Entity: ({ mark }) => (mark.name || mark.type ? [[mark.name, mark.type].filter(Boolean).join(" · ")] : []),
  Status: ({ mark }, card) => (mark.status ? [card.explained(mark.status, `status ${mark.status}`)] : []),
  Links: ({ links }, card) => (links.length ? [make("ol", "", ...links.map((l) => card.listed(l)))] : []),
  Alternatives: ({ mark, links }, card) => card.alternatives(links.filter((link) => link.anaphor === mark)),
  Coreference: ({ mark }, card) => (mark.coreference ? [card.explained(mark.coreference, "coreference")] : []),
  Mentions: ({ mark, entity }, card) => (entity.length < 2 ? [] : [
    make("div", "bv-mentions", ...entity.map((other) => card.named(other, other === mark))),
  ]),
};
const LINK_ROWS = {
  Anaphor: ({ link }, card) => (link.outcome ? [] : [card.named(link.anaphor)]),
  Antecedent: ({ link }, card) => (link.outcome ? [] : [card.named(link.antecedent)]),
  Name: ({ link }) => (link.name && !link.outcome ? [link.name] : []),
  "Chosen by": ({ link }) => (link.chooser ? [link.chooser] : []),
  "Confirmed by": ({ link }) => (link.confirmer ? [link.confirmer] : []),
  Kind: ({ link }, card) => (link.kind === "split" ? [card.explained("", "kind split")] : []),
  Outcome: ({ link }, card) => (link.outcome ? [card.explained("", `outcome ${link.outcome}`)] : []),
  Type: ({ link }, card) => link.types.map((type) => card.explained(type, `type ${type}`)),
  Rule: ({ link }) => (link.rule ? [link.rule] : []),
  Score: ({ link }, card) => (link.score === null ? [] : [card.explained(PRECISE.format(link.score), "score")]),
  Alternatives: ({ link }, card) => card.alternatives([link]),
};
const SIDES = ["Predicted antecedent", "Gold antecedent"];

class Card {
  constructor(root, { jump, close }) {
    Object.assign(this, { root, jump, close });
    const terms = [...root.querySelectorAll("[data-term]")];
    this.meanings = new Map(terms.map((term) => [term.dataset.term, term.textContent]));
    this.element = Object.assign(make("div", "bv-card"), { role: "status", tabIndex: -1 });
    this.dock = make("div", "bv-dock", this.element);
    root.append(this.dock);
  }

  // A held card lies in the dock. One that follows the pointer takes no clicks, and is a popover,
  // which nothing around an embedded view can clip.
  show(view, isHeld) {
    const { element } = this;
    Object.assign(element, { popover: null, style: "" }).replaceChildren();
    if (!view) return;
    const heading = make("div", "bv-heading", ...this.#title(view));
    if (isHeld) heading.append(button("bv-button", this.close, "Close ", make("kbd", "", "Esc")));
    const row = (name, nodes) => (nodes.length ? [make("dt", "", name), make("dd", "", ...nodes)] : []);
    const sides = (view.link?.sides ?? []).flatMap((marks, i) => (
      row(SIDES[i], marks.length ? marks.map((mark) => this.#offered(mark)) : ["no link"])
    ));
    const rows = Object.entries(view.link ? LINK_ROWS : MENTION_ROWS).flatMap(([name, nodes]) => row(name, nodes(view, this)));
    element.append(heading, make("dl", "bv-sides", ...sides), make("dl", "", ...rows));
    if (!isHeld) this.#float(view);
  }

  alternatives(links) {
    const all = links.flatMap((link) => link.alternatives);
    return all.map(({ mark, score }) => this.#offered(mark, make("b", "", score.toFixed(2)), " "));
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

  #offered(mark, ...before) {
    return make("div", "", ...before, this.named(mark), mark.name ? ` · ${mark.name}` : "");
  }

  #title({ mark, link, entity }) {
    const place = entity.length > 1 && `mention ${entity.indexOf(mark) + 1} of ${entity.length}`;
    const [title, ...notes] = link
      ? [`${textOf(mark)} → ${textOf(link.antecedent)}`, link.outcome && `${link.kind === "gold" ? "gold" : "predicted"} link`]
      : [textOf(mark), place, mark.note];
    return [make("b", "", title), make("span", "", notes.filter(Boolean).join(" · "))];
  }

  // Near the dock, and clear of what is chosen and of the key. With room, also of the bar and the links' ends.
  #float({ mark, link, links }) {
    const { element, root } = this;
    const dock = boxOf(this.dock);
    Object.assign(element, { popover: "manual", style: `--edge: ${dock.right}px; --width: ${dock.width}px` }).showPopover();
    const { height } = boxOf(element);
    const chosen = [...mark.pieces, ...(link ? [link.tag] : []), ...root.querySelectorAll(".bv-key[open]")];
    const ends = links.flatMap(({ anaphor, antecedent, tag }) => [...anaphor.pieces, ...antecedent.pieces, tag]);
    const bar = root.querySelector(".bv-bar");
    const fitting = (...others) => gapsBetween([...chosen, ...others]).findLast((gap) => gap.height >= height);
    const gap = fitting(bar, ...ends) ?? fitting(bar) ?? gapsBetween(chosen).sort((a, b) => b.height - a.height)[0];
    const top = Math.max(gap.top, Math.min(gap.bottom, dock.bottom - MARGIN) - height);
    Object.assign(element.style, { top: `${top}px`, maxHeight: `min(50vh, ${gap.height}px)` });
    if (element.scrollHeight > element.clientHeight) element.append(make("div", "bv-more", "Click to see all"));
  }
}
