// A page break moves the text after it, but not a drawing that lies over the whole text. So on
// paper each sentence carries its own slice of the drawing, and pages break between sentences.

function slicesOf({ text, links }) {
  const corner = boxOf(text);
  const reaches = links.filter((link) => link.shown).map((link) => {
    const heights = link.points.map(([, y]) => y);
    return { link, from: Math.min(...heights), to: Math.max(...heights) };
  });
  return [...text.querySelectorAll(".bv-sentence")].map((sentence) => {
    const box = boxOf(sentence);
    const [top, bottom] = [box.top - corner.top, box.bottom - corner.top];
    const passing = reaches.filter(({ from, to }) => from < bottom && to > top).map((r) => r.link);
    const labelled = passing.filter((link) => sentence.contains(link.from.piece));
    const svg = makeSvg("svg", "bv-lines");
    svg.append(...passing.map((link) => link.shape.cloneNode(true)));
    const layer = make("div", "bv-layer", svg, ...labelled.map((link) => link.tag.cloneNode(true)));
    layer.style.top = `${-top}px`;
    return [sentence, make("div", "bv-slice", layer)];
  });
}

// `layOut` draws the links for the text's present width, and returns the drawings that have any.
function followPrinting(root, layOut) {
  const restore = () => {
    for (const slice of root.querySelectorAll(".bv-slice")) slice.remove();
    root.classList.remove("bv-printing");
  };
  addEventListener("beforeprint", () => {
    restore();
    root.classList.add("bv-printing");
    for (const [sentence, slice] of layOut().flatMap(slicesOf)) sentence.append(slice);
  });
  addEventListener("afterprint", () => {
    restore();
    layOut();
  });
}
