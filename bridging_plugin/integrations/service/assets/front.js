// Sends the form, says why no result came, and keeps the text and the last result for this tab.

const form = one("form");
const typed = () => ({ text: form.text.value, context: form.context.value, markdown: form.markdown.checked });
const say = (message) => (one("#notice").textContent = message);
let result = recall("result");
let lowest = recall("threshold") ?? FIRST_THRESHOLD;

// A browser may forbid the storage, or find it full. An older value must then not come back.
function keep(name, value) {
  try {
    sessionStorage.removeItem(`bridging-${name}`);
    sessionStorage.setItem(`bridging-${name}`, JSON.stringify(value));
  } catch {
    say(`The browser cannot store the ${name}, so a reload would lose it.`);
  }
}

function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(`bridging-${name}`));
  } catch {
    return null;
  }
}

function markStale() {
  one("#stale").hidden = JSON.stringify(result?.request) === JSON.stringify(typed());
}

async function ask({ text, context, markdown }, signal) {
  if (!text.trim()) throw new Error("the box is empty, so type or paste a text");
  // The header shows that this is the service's own page, whatever name a proxy gives it.
  const headers = { "X-Requested-With": "fetch" };
  const body = JSON.stringify({ text, context: context.trim() ? context : undefined });
  const response = await fetch(markdown ? "?from=markdown" : location.pathname, { method: "POST", headers, body, signal }).catch(() => {
    throw new Error("the service does not answer. Is it still running?");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer?.viewer) return answer;
  const status = `${response.status} ${response.statusText}`.trim();
  throw new Error(answer?.detail ?? `the answer (${status}) was cut off, or is a proxy's. Is the service still running?`);
}

function setBusy(isBusy) {
  one("#run").disabled = isBusy;
  one("#cancel").hidden = !isBusy;
  // A button that is disabled or hidden loses the focus.
  if (!isBusy && document.activeElement.matches("body, #cancel")) one("#run").focus({ preventScroll: true });
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const [request, asking] = [typed(), new AbortController()];
  one("#cancel").onclick = () => asking.abort();
  setBusy(true);
  say("Working…");
  const slow = setTimeout(say, 10_000, "Still waiting. A long text takes minutes, or the service may be busy or paused.");
  try {
    result = { request, answer: await ask(request, asking.signal) };
    say("");
    draw(result.answer, lowest);
    markStale();
    keep("result", result);
    one("main").scrollIntoView({ block: "nearest" });
  } catch (error) {
    say(asking.signal.aborted ? "Cancelled." : `No result: ${error.message}`);
  }
  clearTimeout(slow);
  setBusy(false);
};

form.oninput = () => {
  keep("text", typed());
  markStale();
};

form.onkeydown = (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  one("#run").click();
};

one("main").oninput = ({ target }) => {
  if (target !== slider()) return;
  keep("threshold", (lowest = threshold()));
  write(result.answer);
};
for (const button of document.querySelectorAll("main > .row button")) button.onclick = () => give(button, result);

const kept = recall("text");
if (kept) [form.text.value, form.context.value, form.markdown.checked] = [kept.text, kept.context, kept.markdown];
if (result) draw(result.answer, lowest);
markStale();
