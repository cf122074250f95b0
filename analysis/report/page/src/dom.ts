// Elements are built from text nodes, never from markup, so whatever a name contains stays text.

export type Child = Node | string | null | undefined | false | Child[];
type Attributes = Record<string, string | number | boolean | ((event: Event) => void)>;

function nodesOf(children: Child[]): (Node | string)[] {
  return children.flatMap((child) => (Array.isArray(child) ? nodesOf(child) : child ? [child] : []));
}

/** A function among the attributes listens to the event of that name. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, String(value));
  }
  for (const node of nodesOf(children)) element.append(node);
  return element;
}

export function svgElement(
  tag: string,
  attributes: Record<string, string | number>,
  ...children: (Node | string)[]
): Element {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

export const div = (classes: string, ...children: Child[]): HTMLElement => h("div", { class: classes }, children);
export const note = (...children: Child[]): HTMLElement => h("p", { class: "note" }, children);
export const muted = (text: string): HTMLElement => h("span", { class: "muted" }, text);
export const swatch = (color: string, symbol = ""): HTMLElement =>
  h("i", { class: `swatch ${symbol}`.trim(), style: `background:${color}` });
export const card = (title: string, ...children: Child[]): HTMLElement =>
  h("section", { class: "card", "aria-label": title }, h("h3", {}, title), children);

const sized = new WeakMap<Element, { draw: () => void; release?: () => void }>();
/** A browser shrinks the page to nothing for an instant when it takes a picture of all of it. */
const leastWidth = 40;
const sizes = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) if (contentRect.width >= leastWidth) sized.get(target)?.draw();
});

/** Calls `draw` once the element has a size and whenever that changes, and `release` when `fill` removes it. */
export function whenSized(element: HTMLElement, draw: () => void, release?: () => void): void {
  element.dataset.sized = "";
  sized.set(element, { draw, release });
  sizes.observe(element);
}

/** Replaces an element's content. The control that had the focus keeps it. */
export function fill(parent: HTMLElement, ...children: Child[]): void {
  const controls = (): HTMLElement[] => [...parent.querySelectorAll<HTMLElement>("[data-control]")];
  const focused = controls().find((control) => control === document.activeElement)?.dataset.control;
  for (const element of parent.querySelectorAll("[data-sized]")) {
    sizes.unobserve(element);
    sized.get(element)?.release?.();
  }
  parent.replaceChildren(...nodesOf(children));
  if (focused)
    controls()
      .find((control) => control.dataset.control === focused)
      ?.focus({ preventScroll: true });
}

/** A part of the page that is built anew whenever it calls `refresh`. */
export function live(build: (refresh: () => void) => Child): HTMLElement {
  const parent = div("stack");
  const refresh = (): void => fill(parent, build(refresh));
  refresh();
  return parent;
}

export function button(text: Child, click: () => void, attributes: Attributes = {}): HTMLElement {
  const name = typeof text === "string" && text;
  return h("button", { type: "button", "data-control": name, click, ...attributes }, text);
}

export function dropDown(label: string, texts: string[], chosen: number, choose: (place: number) => void): HTMLElement {
  const options = texts.map((text, place) => h("option", { selected: place === chosen }, text));
  const change = (): void => choose(list.selectedIndex);
  const list = h("select", { "data-control": label, change }, options);
  return h("label", { class: "field" }, h("span", {}, label), list);
}

export function switcher<Text extends string>(
  label: string,
  texts: Text[],
  chosen: Text,
  choose: (text: Text) => void,
): HTMLElement {
  const buttons = texts.map((text) => button(text, () => choose(text), { "aria-pressed": String(text === chosen) }));
  return div("field", h("span", {}, label), h("div", { class: "switch", role: "group", "aria-label": label }, buttons));
}

export function facts(pairs: [string, Child][]): HTMLElement {
  return h(
    "dl",
    {},
    pairs.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/** Gives the controls of a view their effect: each change is followed by `refresh`. */
export function changing<State extends object>(state: State, refresh: () => void): (change: Partial<State>) => void {
  return (change) => {
    Object.assign(state, change);
    refresh();
  };
}
