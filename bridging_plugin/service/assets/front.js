// Sends the form as a record, and shows the HTML that comes back, or the cause of a refusal.

const [form, button, notice, result] = ["form", "button", "[role=alert]", "main"].map((s) => document.querySelector(s));

async function ask(record) {
  const response = await fetch("", { method: "POST", body: JSON.stringify(record) }).catch(() => {
    throw new Error("the service does not answer: is it still running?");
  });
  if (!response.ok) throw new Error((await response.json()).detail);
  return response.text();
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
