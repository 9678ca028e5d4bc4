// Building the page. Text is only ever set as text, never as markup.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null && child !== false));
  return made;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Only if they differ, which spares a layout, and keeps a selection or a tooltip. */
export function setChildren(node, children) {
  const same = (child, index) => child.isEqualNode(node.children[index]);
  if (children.length !== node.children.length || !children.every(same)) node.replaceChildren(...children);
}

export const setPressed = (button, on) => button.setAttribute("aria-pressed", Boolean(on));

/** Seconds as 1:02:03 or 2:03, with this many decimals. */
export function clockText(seconds, decimals = 0) {
  const scale = 10 ** decimals;
  const total = Math.floor(Math.max(0, seconds) * scale + 1e-6) / scale;
  const [hours, minutes] = [Math.floor(total / 3600), Math.floor(total / 60) % 60];
  const rest = (total % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return `${hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes}:${rest}`;
}
