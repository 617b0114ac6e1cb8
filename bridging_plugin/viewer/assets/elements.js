// Making and measuring elements. Strings become text, never markup.

const boxOf = (element) => element.getBoundingClientRect();

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function makeSvg(tag, className) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.setAttribute("class", className);
  return element;
}

function button(className, onclick, ...children) {
  return Object.assign(make("button", className, ...children), { type: "button", onclick });
}

function input(type, properties) {
  return Object.assign(document.createElement("input"), { type }, properties);
}
