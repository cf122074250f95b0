// The address holds the whole view, as in "#dashboard/pools?kind=NPU&time=3600", so that a reload or a copied link
// shows the same thing. The path names the view. The settings after it hold across views.
import { type Child, h } from "./dom";

type Value = string | number | boolean | string[];

/** A setting that takes one of some texts, and by default the first. */
class Choice<Text extends string> {
  constructor(readonly texts: readonly Text[]) {}
}
export const oneOf = <const Text extends string>(texts: readonly Text[]): Choice<Text> => new Choice(texts);

type Settings<Defaults> = {
  [Name in keyof Defaults]: Defaults[Name] extends Choice<infer Text>
    ? Text
    : Defaults[Name] extends boolean
      ? boolean
      : Defaults[Name] extends unknown[]
        ? string[]
        : Defaults[Name];
};

/** Browsers refuse to change the address more often than this, in milliseconds. */
const leastGap = 120;
let [path, settings] = [[""], new URLSearchParams()];
let lastWrite = -Infinity;
let dueWrite: number | undefined;

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function addressOf(parts: string[], query: URLSearchParams): string {
  return `#${parts.map(encodeURIComponent).join("/")}${String(query) && `?${query}`}`;
}

/** `data-shown` on the body is the address, once the page and the address agree. */
function markShown(): void {
  if (dueWrite === undefined) document.body.dataset.shown = location.hash;
}

function writeSoon(): void {
  delete document.body.dataset.shown;
  const write = (): void => {
    [lastWrite, dueWrite] = [performance.now(), undefined];
    history.replaceState(null, "", addressOf(path, settings));
    markShown();
  };
  dueWrite ??= setTimeout(write, lastWrite + leastGap - performance.now());
}

function read(name: string, usual: Value | Choice<string>): Value {
  const text = settings.get(name);
  if (usual instanceof Choice) return usual.texts.find((choice) => choice === text) ?? usual.texts[0];
  if (text === null) return usual;
  if (typeof usual === "number") return text !== "" && Number.isFinite(Number(text)) ? Number(text) : usual;
  if (typeof usual === "boolean") return text === "true";
  return typeof usual === "string" ? text : settings.getAll(name);
}

/**
 * An object whose fields live in the address, under their own names after `prefix`:
 *
 *     const state = remembered({ scale: oneOf(["Auto", "Log"]), job: "", time: NaN, rings: true, hidden: [] });
 *
 * A field that is missing from the address, or is not of its default's type, has its default. NaN suits a number
 * whose default is known only later. Numbers and free texts come from the reader, so check their range where you use
 * them. Assign a list anew to change it. Objects that have a field of the same name share it.
 */
export function remembered<Defaults extends Record<string, Value | Choice<string>>>(
  defaults: Defaults,
  prefix = "",
): Settings<Defaults> {
  const state = {};
  for (const [field, usual] of Object.entries(defaults)) {
    const name = prefix + field;
    const set = (value: Value): void => {
      const before = String(settings);
      settings.delete(name);
      if (String(value) !== String(read(name, usual)))
        for (const item of [value].flat()) settings.append(name, `${item}`);
      if (String(settings) !== before) writeSoon();
    };
    Object.defineProperty(state, field, { enumerable: true, get: () => read(name, usual), set });
  }
  return state as Settings<Defaults>;
}

/** A link to a view. It keeps the reader's settings, but for `changes`; `undefined` puts one back to its default. */
export function link(text: Child, to: string[], changes: Record<string, Value | undefined> = {}): HTMLAnchorElement {
  const aim = (): void => {
    const query = new URLSearchParams(settings);
    for (const [name, value] of Object.entries(changes)) {
      query.delete(name);
      for (const item of [value ?? []].flat()) query.append(name, `${item}`);
    }
    anchor.href = addressOf(to, query);
  };
  // The settings may change while the link stays, so it is aimed again before it is followed or copied.
  const anchor = h("a", { pointerdown: aim, focus: aim, click: aim }, text);
  aim();
  return anchor;
}

/** A link in a row of tabs. */
export function tab(text: string, to: string[], isCurrent: boolean): HTMLElement {
  const anchor = link(text, to);
  if (isCurrent) anchor.setAttribute("aria-current", "page");
  return anchor;
}

/**
 * Shows the address's view now and whenever the reader goes to another, which starts at its top. `build` gives the
 * step that puts the view on the page. The result builds the current view anew.
 */
export function followAddress(build: (path: string[]) => Promise<() => void>): () => Promise<void> {
  let latest = 0;
  const show = async (): Promise<void> => {
    const turn = ++latest;
    const place = await build(path);
    if (turn !== latest) return;
    place();
    markShown();
  };
  const readAddress = (): void => {
    clearTimeout(dueWrite);
    const [, before, after] = /^#?([^?]*)(.*)$/.exec(location.hash) ?? [];
    [path, settings, dueWrite] = [before.split("/").map(decoded), new URLSearchParams(after), undefined];
  };
  addEventListener("hashchange", () => {
    readAddress();
    scrollTo(0, 0);
    void show();
  });
  readAddress();
  return show;
}
