/** Okabe and Ito's colours, and then some of Paul Tol's: all stay apart for colour-blind readers. */
const palette = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#999933",
  "#aa4499",
  "#44aa99",
  "#8877dd",
  "#cc6677",
  "#ddcc77",
];
export const hues = palette.length;
const symbols = ["circle", "rect", "diamond"];

const shades = [
  ["text", 0],
  ["text", 0.45],
  ["card", 0.4],
  ["text", 0.7],
] as const;

/** The same hues, for those that would sink into a dark card. */
const onDark = new Map([
  ["#0072b2", "#2b86d9"],
  ["#aa4499", "#c055ae"],
]);

const roundOf = (place: number): number => Math.floor(place / palette.length);

/** Once the palette is used up, its hues return in other shades, towards the colour of the text or of the card. */
export function colorAt(place: number): string {
  const plain = palette[place % palette.length];
  const color = (isDark() && onDark.get(plain)) || plain;
  const [towards, share] = shades[roundOf(place) % shades.length];
  return blend(color, isDark() === (towards === "text") ? "#ffffff" : "#000000", share);
}

/** Tells apart series that share a hue. */
export const symbolAt = (place: number): string => symbols[roundOf(place) % symbols.length];
export const grey = "#98a0ab";
export const font = "Inter, system-ui, sans-serif";

/** A colour of style.css, in the current theme. */
export function ink(name: "text" | "muted" | "line" | "card" | "well" | "bad"): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** `share` of the way from one "#rrggbb" to another. */
export function blend(from: string, to: string, share: number): string {
  const [start, end] = [channels(from), channels(to)];
  const mixed = start.map((value, at) => Math.round(value + (end[at] - value) * share));
  return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

export function channels(color: string): number[] {
  const digits = color.length === 4 ? color.replace(/\w/g, "$&$&") : color;
  return [1, 3, 5].map((at) => parseInt(digits.slice(at, at + 2), 16));
}

export const isNarrow = (): boolean => innerWidth <= 600;
export const isDark = (): boolean => document.documentElement.dataset.theme === "dark";

export function setDark(dark: boolean): void {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
}
