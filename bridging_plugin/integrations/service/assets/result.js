// Shows the service's answer. The viewer's slider decides what is drawn, written, copied and
// downloaded, and the answer holds all that any of its places needs.

const one = (selector) => document.querySelector(selector);
const make = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
const slider = () => one("#viewer [type=range]");
const threshold = () => slider()?.valueAsNumber ?? FIRST_THRESHOLD;
const reaches = ({ score }) => (score ?? Infinity) >= threshold();
const counted = (links) => `${links.length.toLocaleString("en")} link${links.length === 1 ? " is" : "s are"}`;
const resetCopyButtons = () => document.querySelectorAll("[data-copy]").forEach((own) => (own.textContent = "Copy"));

function draw(answer, lowest) {
  one("main").hidden = false;
  one("#unreviewed").hidden = !answer.not_reviewed;
  one("#unreviewed").textContent = `The review is incomplete, so some links are the model's own (${answer.not_reviewed}).`;
  // Unlike `innerHTML`, this runs the viewer's script.
  one("#viewer").replaceChildren(new Range().createContextualFragment(answer.viewer));
  if (slider()) Object.assign(slider(), { value: lowest }).dispatchEvent(new Event("input", { bubbles: true }));
  else write(answer);
}

function write({ pieces, links }) {
  resetCopyButtons();
  const text = new DocumentFragment();
  for (const piece of pieces.filter(reaches)) text.append(piece.inserted ? make("ins", piece.text) : piece.text);
  one("#explicit").replaceChildren(text);
  const hidden = links.filter((link) => !reaches(link));
  one("#hidden").textContent = hidden.length ? `${counted(hidden)} below ${threshold().toFixed(2)}. Move the slider left to draw, write and download more.` : "";
  const unwritten = links.filter((link) => reaches(link) && (link.written ?? -Infinity) < threshold());
  one("#unwritten").hidden = !unwritten.length;
  one("#unwritten summary").textContent = `${counted(unwritten)} drawn but not written: why?`;
  one("#unwritten ul").replaceChildren(...unwritten.map((link) => make("li", link.ends)));
}

// The record as `--threshold` leaves it: an anaphor that loses its links gets another status.
function thinned({ record, links, unlinked_statuses }) {
  const bridging = record.bridging?.filter((_, index) => reaches(links[index]));
  const linked = new Set(bridging?.map((link) => link.anaphor));
  const mentions = record.mentions?.map((mention, index) => (
    linked.has(index) ? mention : { ...mention, status: unlinked_statuses[index] ?? undefined }
  ));
  return { ...record, mentions, bridging };
}

// What one of the Copy and Download buttons hands over.
function give(button, { request, answer }) {
  const isJson = (button.dataset.copy ?? button.dataset.download) === "json";
  const content = isJson ? `${JSON.stringify(thinned(answer))}\n` : one("#explicit").textContent;
  if (button.dataset.copy) return copy(content, button);
  const href = URL.createObjectURL(new Blob([content]));
  const download = isJson ? "links.json" : `explicit.${request.markdown ? "md" : "txt"}`;
  Object.assign(make("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function copy(content, button) {
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(content);
  } catch { // Only a page on the loopback or with TLS has that.
    document.oncopy = (event) => (event.clipboardData.setData("text/plain", content), false);
    isCopied = document.execCommand("copy");
    document.oncopy = null;
  }
  resetCopyButtons();
  button.textContent = isCopied ? "Copied" : "The browser refused";
}
