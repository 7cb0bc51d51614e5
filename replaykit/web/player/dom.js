/** Finding and making elements. Whatever a game or an author wrote goes in as text, and never as markup. */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<Omit<HTMLElementTagNameMap[Tag], "style">>} properties @param {(Node | string)[]} children */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Returns a picture whose coordinates run from 0 to 1000 across, and from 0 to 100 down.
 * @param {{outline: string, color: string}[]} paths */
export function drawing(paths) {
  const space = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(space, "svg");
  svg.setAttribute("viewBox", "0 0 1000 100");
  svg.setAttribute("preserveAspectRatio", "none");
  svg.setAttribute("aria-hidden", "true");
  for (const { outline, color } of paths) {
    const path = svg.appendChild(document.createElementNS(space, "path"));
    path.setAttribute("d", outline);
    path.style.color = color;
  }
  return svg;
}

/** @param {string} label @param {(on: boolean) => void} change */
export function checkbox(label, change) {
  const input = document.createElement("input");
  input.type = "checkbox";
  input.onchange = () => change(input.checked);
  return { input, label: element("label", {}, input, label) };
}

/** @param {Vector} color */
export const cssColor = (color) => `rgb(${color.map((part) => Math.round(255 * part))})`;

/** Leaves an element alone if it has that text, which spares the browser a layout.
 * @param {Element} target @param {string} text */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** Returns a function that rebuilds an element's children whenever it is given something new.
 * @template Content @param {HTMLElement} parent @param {(content: Content) => (Node | string)[]} build */
export function filler(parent, build) {
  let last = "";
  return (/** @type {Content} */ content) => {
    const key = JSON.stringify(content);
    if (key !== last) parent.replaceChildren(...build(content));
    last = key;
  };
}

let toastTimer = 0;

/** Shows a few words for a few seconds. @param {string} text */
export function toast(text) {
  setText(byId("toast"), text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => setText(byId("toast"), ""), 2500 + 40 * text.length);
}
