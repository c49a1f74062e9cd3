// Building a widget's elements. Users' text reaches the page through textContent and append alone.

const SVG_TAGS = new Set(["svg", "g", "rect", "image", "text", "line", "path", "circle"]);

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** A number to three figures, without an exponent. */
const figures = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

/** An element. An attribute such as `onclick` becomes a listener. */
function make(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  // JupyterLab takes keys for its shortcuts unless the focused element itself says no.
  if (node.tabIndex >= 0) node.setAttribute("data-lm-suppress-shortcuts", "true");
  node.append(...children);
  return node;
}

/** A widget's outermost element. JupyterLab's shortcuts and MathJax keep out of it. */
function makeRoot(className, ...children) {
  const attributes = { class: `scrollkit ${className} tex2jax_ignore mathjax_ignore`, "data-lm-suppress-shortcuts": "true" };
  return make("div", attributes, ...children);
}

function makeButton(name, onclick, attributes = {}) {
  return make("button", { type: "button", onclick, ...attributes }, name);
}

/** A labelled slider. `show` words its value. The result has `.input`, and `.set(value)`, which calls nothing back. */
function makeSlider(name, { min, max, step = 1, value = min, show = String }, oninput) {
  const input = make("input", { type: "range", min, max, step, "aria-label": name });
  const output = make("output");
  const set = (value) => {
    input.value = value;
    output.textContent = show(input.valueAsNumber);
  };
  input.addEventListener("input", () => (set(input.value), oninput(input.valueAsNumber)));
  set(value);
  return Object.assign(make("div", { class: "slider" }, make("span", {}, name), output, input), { input, set });
}

/** A row of buttons of which one is pressed. `choices` maps values to names. The result has `.set(value)`. */
function makeChoice(name, choices, onchoose) {
  const row = make("div", { class: "choice", role: "group", "aria-label": name });
  row.set = (value) => [...row.children].forEach((button) => (button.ariaPressed = button.value === value));
  for (const [value, label] of Object.entries(choices)) {
    row.append(makeButton(label, () => (row.set(value), onchoose(value)), { value }));
  }
  row.set(Object.keys(choices)[0]);
  return row;
}
