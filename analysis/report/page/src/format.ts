import type { Estimate } from "./data";

export interface Unit {
  suffix: string;
  /** In the stored unit. */
  size: number;
}

/** By stored unit: the suffix, its size, and the least amount that it suits. */
const shownUnits = new Map<string, [string, number, number][]>([
  [
    "s",
    [
      [" s", 1, 0],
      [" min", 60, 120],
      [" h", 3600, 7200],
      [" d", 86400, 172800],
    ],
  ],
  ["share", [["%", 0.01, 0]]],
  ["points", [[" pp", 0.01, 0]]],
  ["jobs/s", [[" jobs/h", 1 / 3600, 0]]],
  ["times", [["×", 1, 0]]],
  [
    "J",
    [
      [" J", 1, 0],
      [" Wh", 3.6e3, 3.6e3],
      [" kWh", 3.6e6, 3.6e6],
      [" MWh", 3.6e9, 3.6e9],
    ],
  ],
  [
    "W",
    [
      [" W", 1, 0],
      [" kW", 1e3, 1e3],
      [" MW", 1e6, 1e6],
    ],
  ],
]);

export function unitFor(size: number, units: string): Unit {
  const suited = shownUnits
    .get(units)
    ?.filter(([, , least]) => Math.abs(size) >= least)
    .at(-1);
  return { suffix: suited?.[0] ?? "", size: suited?.[1] ?? 1 };
}

const numberFormats = Array.from(
  { length: 7 },
  (_, decimals) => new Intl.NumberFormat("en-US", { minimumFractionDigits: decimals, maximumFractionDigits: decimals }),
);
const plainFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 6 });

function decimalsFor(size: number, digits: number): number {
  return size === 0 ? 0 : Math.min(6, Math.max(0, digits - 1 - Math.floor(Math.log10(Math.abs(size)))));
}

export const withDecimals = (number: number, decimals: number): string => numberFormats[decimals].format(number);

/** With as many decimals as it needs. */
export const plain = (number: number): string => plainFormat.format(number);

export const counted = (count: number, noun: string): string => `${plain(count)} ${noun}${count === 1 ? "" : "s"}`;

/** An empty whole gives 0%. */
export const percent = (part: number, whole: number): string =>
  `${plain(whole > 0 ? Math.round((1000 * part) / whole) / 10 : 0)}%`;

/** The value, and its interval in the same unit. A narrow interval gets more digits. */
export function estimateParts([value, low, high]: Estimate, units: string): [string, string] {
  const width = low === null || high === null ? 0 : high - low;
  const reach = Math.max(Math.abs(value), width / 10);
  const unit = unitFor(reach, units);
  const size = reach / unit.size < 5e-7 ? 0 : reach; // Too small for any digit: an error of rounding.
  const least = decimalsFor(size / unit.size, 3);
  const decimals = Math.min(Math.max(decimalsFor(width / unit.size, 1), least), decimalsFor(size / unit.size, 5));
  const show = (number: number): string => withDecimals(size && number / unit.size, decimals);
  return [show(value) + unit.suffix, low === null || high === null ? "" : `[${show(low)}, ${show(high)}]`];
}

export const estimate = (value: Estimate, units: string): string => estimateParts(value, units).join(" ").trim();
export const amount = (value: number, units: string): string => estimate([value, null, null], units);

/** In the largest unit of which it has one: "1 min", "6 h". */
export function roundDuration(seconds: number): string {
  const [suffix, size] = shownUnits
    .get("s")
    ?.filter(([, unit]) => unit <= seconds)
    .at(-1) ?? [" s", 1];
  return plain(seconds / size) + suffix;
}

export const second = 1e6;
export const duration = (microseconds: number): string => amount(microseconds / second, "s");

/** The description's first clause. */
export const gistOf = (quantity: { name: string; description: string }): string =>
  quantity.description.split(/[;:]/)[0] || quantity.name;

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** For the name of a file or a setting: "mean-wait". */
export const slug = (text: string): string => (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join("-");

/** For an axis whose labels are bare numbers: what they count. */
export const unitName = (units: string): string => (shownUnits.has(units) || units === "ratio" ? "" : units);

/** "cost (money)", for where the numbers are bare and the words do not say what they count. */
export const withUnit = (words: string, units: string): string =>
  words.includes(unitName(units)) || words.startsWith("number of") ? words : `${words} (${units})`;

export const compareText = new Intl.Collator("en", { numeric: true }).compare;
