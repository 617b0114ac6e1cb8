// Lights one mention or link, and has the card describe it: the one that is held, or else the one
// under the pointer.

// A mention comes with its entity and that entity's links, its own first. A predicted link and the
// gold ones come together. A hidden link stands for its anaphor.
function viewOf(subject) {
  const mark = subject.anaphor ?? subject;
  if (subject.anaphor && subject.shown) {
    const rivals = mark.drawing.links.filter((link) => link.outcome && link.shown && link.anaphor === mark);
    return { mark, link: subject, entity: [mark], links: [subject, ...rivals] };
  }
  const corefers = (other) => other === mark || (mark.entity && other.entity === mark.entity);
  const isOwn = (link) => link.anaphor === mark || link.antecedent === mark;
  const links = mark.drawing.links
    .filter((link) => link.shown && (corefers(link.anaphor) || corefers(link.antecedent)))
    .sort((a, b) => isOwn(b) - isOwn(a));
  return { mark, entity: mark.drawing.marks.filter(corefers), links };
}

class Spotlight {
  constructor(card) {
    this.card = card;
    this.lit = [];
  }

  point(subject) {
    if (this.held || subject === this.pointed) return;
    this.pointed = subject;
    this.refresh();
  }

  hold(subject) {
    this.held = subject;
    this.pointed = undefined;
    this.refresh();
  }

  refresh() {
    for (const [element, name] of this.lit.splice(0)) element.classList.remove(name);
    const subject = this.held ?? this.pointed;
    this.view = subject && viewOf(subject);
    this.card.show(this.view, Boolean(this.held));
    if (!subject) return;
    const { entity, links } = this.view;
    const ends = links.flatMap((link) => [link.anaphor, link.antecedent]);
    this.#add("bv-dimmed", links.length ? [subject.drawing.text] : []);
    this.#add("bv-lit", entity.flatMap((member) => member.pieces));
    this.#add("bv-lit", links.flatMap((link) => [link.shape, link.tag]));
    this.#add("bv-partner", ends.filter((end) => !entity.includes(end)).flatMap((end) => end.pieces));
  }

  #add(name, elements) {
    for (const element of elements) {
      element.classList.add(name);
      this.lit.push([element, name]);
    }
  }
}
