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
