// Builds elements and brings the page in line with them. A string only ever becomes a text node,
// so nothing that a judge or a participant wrote can become markup.

const SVG_TAGS = new Set(["svg", "path"]);

const isPresent = (value) => value !== undefined && value !== null && value !== false;
const toNodes = (children) =>
  children.flat(Infinity).filter(isPresent).map((child) =>
    child instanceof Node ? child : document.createTextNode(child));

// The attributes may be given as just the class.
export function element(tag, attributes, ...children) {
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const all = typeof attributes === "string" ? { class: attributes || null } : attributes;

  for (const [name, value] of Object.entries(all))
    if (isPresent(value)) node.setAttribute(name, value);
  node.append(...toNodes(children));
  return node;
}

export const pill = (tone, text) => element("span", `pill ${tone}`, text);

// What stands between backticks is a command.
export const withCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part));

// A button that posts to `path`.
export const commandButton = (text, path, kind) =>
  element("button", { class: kind, "data-command": path, "data-key": path }, text);

const keyOf = (node) => node.dataset?.key;

function update(old, fresh) {
  if (old instanceof Text) {
    old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames())
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  render(old, ...fresh.childNodes);
}

// Keeps the nodes that it can, so that focus, a selection and a click under way survive. A node
// with a `data-key` is kept only for the same key, so a button never changes its target.
export function render(parent, ...children) {
  const wanted = toNodes(children);
  const unused = [...parent.childNodes];
  const nodes = wanted.map((fresh) => {
    const at = unused.findIndex(
      (old) => old.nodeName === fresh.nodeName && keyOf(old) === keyOf(fresh));
    if (at < 0) return fresh;
    const [old] = unused.splice(at, 1);
    if (!old.isEqualNode(fresh)) update(old, fresh);
    return old;
  });

  for (const node of unused) node.remove();
  nodes.forEach((node, at) => {
    if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] ?? null);
  });
}

// Keeps the focus where it is on the screen. If its button is replaced, as Drain is by Enable, the
// new one gets it, and otherwise the nearest thing around it: never a button of another row.
export function keepingFocus(draw) {
  const focused = document.activeElement;
  const row = focused.closest("tr");
  const top = row?.getBoundingClientRect().top;
  const around = [];

  for (let node = focused.parentElement; node; node = node.parentElement) around.push(node);
  draw();
  if (document.activeElement !== focused) {
    const nearest = around.find((node) => node.isConnected);
    const isSamePlace = nearest.matches("td, .controls");
    const heir = (focused.isConnected ? focused : isSamePlace && nearest.querySelector("button")) ||
      nearest.closest("tr")?.querySelector("a") || nearest.closest("[tabindex]");

    heir?.focus({ preventScroll: true });
  }
  if (row?.matches(":has(:focus-visible)")) scrollBy(0, row.getBoundingClientRect().top - top);
}
