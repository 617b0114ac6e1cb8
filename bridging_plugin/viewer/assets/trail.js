// The way back from each jump. A step is plain data, and `revisit` goes to it.

// A view in someone else's page or frame leaves the address and the history to their owner.
class OwnTrail {
  constructor(revisit) {
    this.revisit = revisit;
    this.steps = [];
  }

  add(from) {
    this.steps.push(from);
  }

  follow() {}

  back() {
    if (this.steps.length) this.revisit(this.steps.pop());
  }
}

class BrowserTrail {
  constructor(revisit) {
    // After this event a browser moves the focus to the document in the address, so we go last.
    addEventListener("popstate", ({ state }) => setTimeout(revisit, 0, state ?? {}));
  }

  add(from, to, address) {
    history.replaceState({ ...history.state, ...from }, "");
    history.pushState({ ...to, isJump: true }, "", `#${address}`);
  }

  // The reader has come to a document without a jump, so the step's own place is out of date.
  follow(address) {
    if (location.hash !== `#${address}`) history.replaceState({ isJump: history.state?.isJump }, "", `#${address}`);
  }

  // Unlike the browser's button, this never leaves the page.
  back() {
    if (history.state?.isJump) history.back();
  }
}
