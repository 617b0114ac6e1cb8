// Sends the form as a record, and shows the HTML that comes back, or the cause of a refusal.

const [form, button, notice, result] = ["form", "button", "[role=alert]", "main"].map((s) => document.querySelector(s));

async function ask(record) {
  // The header shows that this is the service's own page, whatever name a proxy gives it.
  const headers = { "X-Requested-With": "fetch" };
  const response = await fetch("", { method: "POST", headers, body: JSON.stringify(record) }).catch(() => {
    throw new Error("the service does not answer: is it still running?");
  });
  if (response.ok) return response.text();
  const refusal = await response.json().catch(() => null); // A proxy's is HTML.
  throw new Error(refusal?.detail ?? `the answer was ${response.status} ${response.statusText}`);
}

form.onsubmit = async (event) => {
  event.preventDefault();
  button.disabled = true;
  notice.textContent = "Working…";
  try {
    const html = await ask({ text: form.text.value, context: form.context.value });
    // Unlike `innerHTML`, this runs the viewer's script.
    result.replaceChildren(new Range().createContextualFragment(html));
    notice.textContent = "";
  } catch (error) {
    result.replaceChildren();
    notice.textContent = `No result: ${error.message}`;
  }
  button.disabled = false;
};

form.onkeydown = (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  button.click();
};
