import { type Axis, markedAxis } from "../chart";
import { second } from "../format";
import { isNarrow } from "../theme";

const [minute, day] = [60 * second, 86400 * second];
const unitSizes = new Map(Object.entries({ s: second, min: minute, h: 60 * minute, d: day }));
const monthAndDay = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric", timeZone: "UTC" });

/** Writes and reads a run's times, which are microseconds on the clock of `farm explain` and `/jobs`. */
export class Clock {
  /** `origin` is time 0, counted from 1970, in a run that has dates. */
  constructor(private readonly origin: number | null) {}

  /** "3d 04:12:00" or "2025-01-31 04:12:00", as `moment_of` in waiting.cpp. */
  show(time: number): string {
    const [days, ofDay] = this.parts(time);
    return days === "0d" ? ofDay : `${days} ${ofDay}`;
  }

  period(from: number, to: number): string {
    return `from ${this.show(from)} to ${this.show(to)}`;
  }

  /** What `show` writes, or a shorter form of it, or seconds, or a duration such as "9.5h". Otherwise NaN. */
  read(text: string): number {
    const amount = /^(\d+(?:\.\d*)?) *(s|min|h|d)?$/.exec(text.trim());
    if (amount) return Math.round(Number(amount[1]) * (unitSizes.get(amount[2]) ?? second));
    const parts = /^(?:(\d{4}-\d\d-\d\d)|(\d+) *d)?[ T]*(?:(\d+):([0-5]\d)(?::([0-5]\d))?)?$/.exec(text.trim());
    if (!parts?.[0]) return NaN;
    const [days, hours, minutes, seconds] = parts.slice(2).map((digits) => Number(digits ?? 0));
    const time = days * day + (60 * hours + minutes) * minute + seconds * second;
    // Where times are dates, a bare time of day does not say which day.
    if (!parts[1]) return this.origin === null ? time : NaN;
    return 1000 * Date.parse(parts[1]) + time - (this.origin ?? NaN);
  }

  /** About `count` round times between two others, each with a label as exact as their spacing needs. */
  ticks(from: number, to: number, count: number): Map<number, string> {
    const least = (to - from) / count / second;
    const days = 10 ** Math.floor(Math.log10(Math.max(least / 86400, 1))) * 86400;
    const steps = [1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 10800, 21600, 43200, days, 2 * days, 5 * days];
    const step = (steps.find((candidate) => candidate >= least) ?? 10 * days) * second;
    const origin = this.origin ?? 0;
    const ticks = new Map<number, string>();
    for (let time = Math.ceil((origin + from) / step) * step - origin; time <= to; time += step) {
      ticks.set(time, this.label(time, step));
    }
    return ticks;
  }

  axis(from: number, to: number, labels = isNarrow() ? 4 : 8): Axis {
    const ticks = this.ticks(from, to, labels);
    return markedAxis("x", "", [...ticks.keys()], (time) => ticks.get(time) ?? "", { min: from, max: to });
  }

  private label(time: number, step: number): string {
    const [days, ofDay] = this.parts(time);
    if (step < minute) return ofDay;
    const shortDays = this.origin === null || step >= 50 * day ? days : monthAndDay.format((this.origin + time) / 1000);
    if (step >= day) return shortDays;
    return (days === "0d" ? "" : `${shortDays} `) + ofDay.slice(0, 5);
  }

  private parts(time: number): [days: string, ofDay: string] {
    const text = new Date(Math.floor(((this.origin ?? 0) + time) / 1000)).toISOString();
    return [this.origin === null ? `${Math.floor(time / day)}d` : text.slice(0, -14), text.slice(-13, -5)];
  }
}
