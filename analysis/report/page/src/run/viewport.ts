import { remembered } from "../address";
import { second } from "../format";
import { clamp, largest, smallest } from "../lists";
import type { Run } from "./run";

/** A stretch of an axis that runs from `start` to `end`. */
export class Stretch {
  from: number;
  to: number;

  constructor(
    readonly start: number,
    readonly end: number,
    private readonly least: number,
  ) {
    [this.from, this.to] = [start, end];
  }

  get length(): number {
    return this.to - this.from;
  }

  get isWhole(): boolean {
    return this.length >= (1 - 1e-9) * (this.end - this.start);
  }

  show(from: number, length: number): void {
    const kept = this.allowed(length);
    this.from = clamp(from, this.start, this.end - kept);
    this.to = this.from + kept;
  }

  showAll(): void {
    this.show(this.start, Infinity);
  }

  /** Keeps in place what is at the share `anchor` of the stretch. */
  zoom(factor: number, anchor = 0.5): void {
    const length = this.allowed(this.length * factor);
    this.show(this.from + anchor * (this.length - length), length);
  }

  /** By a share of its length. */
  pan(share: number): void {
    this.show(this.from + share * this.length, this.length);
  }

  private allowed(length: number): number {
    return Math.min(Math.max(length, this.least), this.end - this.start);
  }
}

/** In seconds, and in shares of the map's height. */
export const usualView = { from: NaN, span: NaN, top: 0, height: 1 };

/** A run opens on its measured window, unless it is small or the window would hide many of its jobs. */
function opensWhole({ arrivals, attempts, window: [from, to] }: Run): boolean {
  const inWindow = attempts.from.filter((start, attempt) => start < to && attempts.to[attempt] > from);
  return arrivals.length <= 500 || inWindow.length < 0.75 * attempts.from.length;
}

/** What the maps and charts of some runs show, all alike. It is kept in the address, after `prefix`. */
export class Viewport {
  readonly time: Stretch;
  /** As shares of the cluster, since two runs' clusters may differ. */
  readonly rows = new Stretch(0, 1, 1e-6);
  readonly listeners: (() => void)[] = [];
  private readonly state: typeof usualView;
  private isDue = false;

  constructor(runs: Run[], prefix: string) {
    const start = smallest(runs.map(({ data }) => data.start));
    this.time = new Stretch(start, Math.max(largest(runs.map(({ data }) => data.end)), start + second), second);
    this.state = remembered(usualView, prefix);
    const { from, span, top, height } = this.state;
    if (span > 0) this.time.show(from * second || start, span * second);
    else if (!runs.some(opensWhole)) this.time.show(runs[0].window[0], runs[0].window[1] - runs[0].window[0]);
    this.rows.show(top, height);
  }

  /** Call it after moving either stretch. */
  moved(): void {
    const [from, span] = [this.time.from, this.time.length].map((time) => Math.round(time) / second);
    const [top, height] = [this.rows.from, this.rows.length].map((share) => Number(share.toFixed(8)));
    Object.assign(this.state, { from, span, top, height });
    this.redraw();
  }

  /** At the next frame. */
  redraw(): void {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      this.listeners.forEach((listener) => listener());
    });
  }
}
