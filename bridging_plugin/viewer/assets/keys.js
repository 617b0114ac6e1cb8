// The keys, and the buttons and the menu that move the reader.

// Each key has a name, a meaning, an action and perhaps a button in the bar.
const KEYS = [
  ["P", "Go to the previous link.", (guide) => guide.stepLink(-1), "Previous link"],
  ["N", "Go to the next link.", (guide) => guide.stepLink(1), "Next link"],
  ["Enter", "Go from an anaphor to its antecedent.", (guide, mark) => guide.follow(mark)],
  ["Backspace", "Go back to where you jumped from.", (guide) => guide.trail.back(), "Back"],
  ["M", "Go to the entity's next mention.", (guide) => guide.stepMention(1)],
  ["Shift+M", "Go to the entity's previous mention.", (guide) => guide.stepMention(-1)],
  ["C", "Move into the card, where Tab reaches its buttons.", (guide) => guide.spotlight.card.element.focus()],
  ["Escape", "Close the card.", (guide) => guide.close()],
];

// `mark` is the mention that has the focus, if one does.
function press(event, guide, mark) {
  const { key, shiftKey, target } = event;
  const name = (shiftKey ? "Shift+" : "") + key.replace(/^./, (letter) => letter.toUpperCase());
  // A notebook keeps the keys that run a cell or leave it. Others must not edit or delete cells.
  if (event.ctrlKey || event.metaKey || event.altKey || name === "Shift+Enter") return;
  if (name === "Escape" && !guide.spotlight.held) return;
  event.stopPropagation();
  if (name === "Tab" && target.matches(".bv-key:not([open]) > summary, .bv-key > div")) guide.enter();
  const action = KEYS.find(([other]) => other === name)?.[2];
  if (!action || (target.matches("select") && key.length === 1) || (name === "Enter" && !mark)) return;
  event.preventDefault();
  action(guide, mark);
}

function addKeys(root, guide) {
  const kbd = (name) => make("kbd", "", name);
  const rows = KEYS.flatMap(([name, meaning]) => [make("dt", "", kbd(name)), make("dd", "", meaning)]);
  root.querySelector(".bv-key > div").append(make("h3", "", "Keyboard"), make("dl", "", ...rows));
  if (!guide.drawings.some((drawing) => drawing.links.length)) return;
  for (const [name, , action, title] of KEYS.filter((key) => key[3])) {
    guide.key.before(button("bv-button", () => action(guide), `${title} `, kbd(name)));
  }
}

// The menu and the address name the document in view.
function addMenu(guide, scope) {
  const menu = Object.assign(make("select", ""), { ariaLabel: "Document" });
  for (const { section } of guide.drawings) menu.add(new Option(section.querySelector("h2").textContent));
  // Each key changes a closed menu. It keeps the focus for the next, and together they make one jump.
  let isTyping, hasJumped;
  menu.onkeydown = () => (isTyping = true);
  menu.onblur = menu.onpointerdown = () => (isTyping = hasJumped = false);
  menu.onchange = () => {
    guide[hasJumped ? "visit" : "jump"](guide.drawings[menu.selectedIndex]);
    hasJumped = isTyping;
    if (!isTyping) guide.enter();
  };
  const follow = () => {
    const { drawing } = guide;
    menu.selectedIndex = guide.drawings.indexOf(drawing);
    guide.trail.follow(drawing.section.id);
  };
  scope.addEventListener("scroll", follow);
  scope.addEventListener("focusin", ({ target }) => target.matches(".bv-mark") && requestAnimationFrame(follow));
  guide.key.before(menu);
}
