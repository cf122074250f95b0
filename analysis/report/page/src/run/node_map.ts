import { type Key, legend, picture, tip } from "../chart";
import { div, fill, h, note, svgElement, whenSized } from "../dom";
import { duration, moment, roundTimes } from "../format";
import { blend, channels, font, ink } from "../theme";
import type { Coloring } from "./job_colors";
import { MapLayout } from "./map_layout";
import { nameOfRun, nobody, type Run } from "./run";
import type { Viewport } from "./viewport";

const margin = { left: 52, bottom: 22 };
const mapHeight = 440;

type Box = (hold: number, left: number, top: number, right: number, bottom: number) => void;

interface Label {
  text: string;
  x: number;
  y: number;
  anchor: "middle" | "end";
}

/** A colour as a little-endian pixel of ImageData. */
function pixelOf(color: string): number {
  const [red, green, blue] = channels(color);
  return ((255 << 24) | (blue << 16) | (green << 8) | red) >>> 0;
}

/** Nodes against time. It writes pixels itself, as no chart library pans 100,000 boxes at the screen's rate. */
export class NodeMap {
  readonly element: HTMLElement;
  private readonly canvas = h("canvas", { class: "map", tabindex: 0, style: `height:${mapHeight}px` });
  private readonly hint = div("hint");
  private readonly layout: MapLayout;
  /** The coloring's colours, and then that of devices that are down. */
  private readonly colors: string[];
  private readonly colorOfHold: Uint8Array;
  private image?: ImageData;
  private chosen = nobody;

  constructor(
    private readonly run: Run,
    private readonly view: Viewport,
    coloring: Coloring,
    private readonly open: (id: string) => void,
  ) {
    this.layout = new MapLayout(run);
    const keys = [
      ...coloring.keys,
      { name: run.withdrawn.toLowerCase(), color: blend(ink("muted"), ink("well"), run.data.hasOwners ? 0.68 : 0.25) },
    ];
    const shown = run.attempts.job.includes(nobody) ? keys : coloring.keys;
    const title = `Nodes against time: ${run.about.label}`;
    this.colors = keys.map(({ color }) => color);
    this.colorOfHold = Uint8Array.from(run.attemptOfHold, (attempt) =>
      run.attempts.job[attempt] === nobody ? keys.length - 1 : coloring.of(run, run.attempts.job[attempt]),
    );
    this.canvas.setAttribute("aria-label", `Jobs on nodes over time under ${run.about.label}`);
    this.element = picture(
      title,
      () => this.svg(title, shown),
      note(nameOfRun(run)),
      div("holder", this.canvas, this.hint),
      legend(shown),
    );
    whenSized(this.canvas, () => this.draw());
    view.listeners.push(() => this.draw());
    this.listenToPointer();
    this.listenToWheelAndKeys();
  }

  highlight(id: string | undefined): void {
    this.chosen = id === undefined ? nobody : this.run.data.jobs.id.indexOf(id);
  }

  private get width(): number {
    return this.canvas.clientWidth - margin.left;
  }

  /** Visits the visible holds, in whole pixels of an area. Each gets at least one, and a gap if it can spare it. */
  private forEachBox(width: number, height: number, visit: Box): void {
    const {
      run: { attempts, attemptOfHold },
      layout,
      view: { time, devices },
    } = this;
    const [xScale, yScale] = [width / time.length, height / (devices.length * layout.deviceCount)];
    const firstDevice = devices.from * layout.deviceCount;
    for (let hold = 0; hold < attemptOfHold.length && attempts.from[attemptOfHold[hold]] < time.to; hold++) {
      const attempt = attemptOfHold[hold];
      const y0 = (layout.top[hold] - firstDevice) * yScale;
      const y1 = (layout.bottom[hold] - firstDevice) * yScale;
      if (attempts.to[attempt] <= time.from || y1 <= Math.max(y0, 0) || y0 >= height) continue;
      const left = Math.floor(Math.max((attempts.from[attempt] - time.from) * xScale, 0));
      const right = Math.floor(Math.min((attempts.to[attempt] - time.from) * xScale, width));
      const top = Math.floor(Math.max(y0, 0));
      const bottom = Math.floor(Math.min(y1, height));
      visit(
        hold,
        left,
        top,
        right - left > 4 ? right - 1 : Math.max(right, left + 1),
        bottom - top > 4 ? bottom - 1 : Math.max(bottom, top + 1),
      );
    }
  }

  private labels(): Label[] {
    const {
      view: { time, devices },
      layout,
    } = this;
    const height = mapHeight - margin.bottom;
    const { times, step } = roundTimes(time.from, time.to, this.width / 90);
    const labels: Label[] = times.map((at) => ({
      text: moment(at, step),
      x: margin.left + ((at - time.from) / time.length) * this.width,
      y: mapHeight - 5,
      anchor: "middle",
    }));
    const [first, last] = [devices.from, devices.to].map((share) => layout.nodeAt(share * layout.deviceCount));
    const stride = 2 ** Math.ceil(Math.log2(Math.max((last - first) / 12, 1)));
    for (let node = Math.ceil(first / stride) * stride; node <= last; node += stride) {
      const y = ((layout.firstDeviceOf(node) / layout.deviceCount - devices.from) / devices.length) * height;
      if (y < height - 10)
        labels.push({ text: String(node), x: margin.left - 6, y: Math.max(y, 0) + 10, anchor: "end" });
    }
    return labels.filter(({ x, anchor }) => anchor === "end" || x < this.canvas.clientWidth - 24);
  }

  private draw(): void {
    const context = this.canvas.getContext("2d");
    if (!context || this.width <= 0) return;
    const scale = Math.min(devicePixelRatio, 2);
    const [width, height] = [Math.floor(this.width * scale), Math.floor((mapHeight - margin.bottom) * scale)];
    if (this.image?.width !== width) {
      this.image = new ImageData(width, height);
      Object.assign(this.canvas, { width: this.canvas.clientWidth * scale, height: mapHeight * scale });
    }
    const pixels = new Uint32Array(this.image.data.buffer).fill(pixelOf(ink("well")));
    const full = this.colors.map(pixelOf);
    const others = this.chosen === nobody ? full : this.colors.map((color) => pixelOf(blend(color, ink("well"), 0.3)));
    const outlines: number[][] = [];
    this.forEachBox(width, height, (hold, left, top, right, bottom) => {
      const isChosen = this.chosen !== nobody && this.run.jobOf(hold) === this.chosen;
      const color = (isChosen ? full : others)[this.colorOfHold[hold]];
      for (let row = top * width; row < bottom * width; row += width) {
        for (let at = row + left; at < row + right; at++) pixels[at] = color;
      }
      if (isChosen) outlines.push([left, top, right, bottom]);
    });
    context.setTransform(scale, 0, 0, scale, 0, 0);
    context.clearRect(0, 0, this.canvas.clientWidth, mapHeight);
    context.putImageData(this.image, Math.floor(margin.left * scale), 0);
    Object.assign(context, { strokeStyle: ink("text"), lineWidth: 2, fillStyle: ink("muted"), font: `12px ${font}` });
    for (const [left, top, right, bottom] of outlines.map((box) => box.map((edge) => edge / scale))) {
      context.strokeRect(margin.left + left - 1, top - 1, right - left + 2, bottom - top + 2);
    }
    for (const { text, x, y, anchor } of this.labels()) {
      context.textAlign = anchor === "end" ? "right" : "center";
      context.fillText(text, x, y);
    }
  }

  private svg(title: string, keys: Key[]): string {
    const paths = this.colors.map(() => new Set<string>());
    this.forEachBox(2 * this.width, 2 * (mapHeight - margin.bottom), (hold, left, top, right, bottom) =>
      paths[this.colorOfHold[hold]].add(`M${left} ${top}H${right}V${bottom}H${left}z`),
    );
    const columns = Math.max(Math.floor(this.width / 130), 1);
    const boxes = paths.map((some, place) => svgElement("path", { fill: this.colors[place], d: [...some].join("") }));
    const labels = this.labels().map(({ text, x, y, anchor }) =>
      svgElement("text", { x, y, "text-anchor": anchor }, text),
    );
    const legendItems = keys.flatMap(({ name, color }, place) => {
      const [x, y] = [margin.left + 130 * (place % columns), mapHeight + 22 + 20 * Math.floor(place / columns)];
      return [
        svgElement("rect", { x, y: y - 10, width: 10, height: 10, fill: color }),
        svgElement("text", { x: x + 16, y }, name),
      ];
    });
    const height = mapHeight + 56 + 20 * Math.ceil(keys.length / columns);
    return new XMLSerializer().serializeToString(
      svgElement(
        "svg",
        { width: this.canvas.clientWidth + 16, height, "font-family": font, "font-size": 12, fill: ink("muted") },
        svgElement("rect", { width: "100%", height: "100%", fill: ink("card") }),
        svgElement("text", { x: 16, y: 26, "font-size": 15, "font-weight": 600, fill: ink("text") }, title),
        svgElement("g", { transform: `translate(${margin.left} 40) scale(.5)` }, ...boxes),
        svgElement("g", { transform: "translate(0 40)" }, ...labels, ...legendItems),
      ),
    );
  }

  private holdAt({ offsetX, offsetY }: MouseEvent): number | undefined {
    const [x, y] = [offsetX - margin.left, offsetY];
    let found: number | undefined;
    this.forEachBox(this.width, mapHeight - margin.bottom, (hold, left, top, right, bottom) => {
      if (left <= x && x < right + 1 && top <= y && y < bottom + 1) found = hold;
    });
    return found;
  }

  private showHint(event: MouseEvent): void {
    const hold = this.holdAt(event);
    if (hold === undefined) return fill(this.hint);
    const { run } = this;
    const [job, attempt] = [run.jobOf(hold), run.attemptOfHold[hold]];
    const { model, cluster } = run.nodesOf(hold);
    const { id, project, type } = run.data.jobs;
    const { node, nodes } = run.data.holds;
    fill(
      this.hint,
      tip([
        h("b", {}, job === nobody ? run.withdrawn : `Job ${id[job]}`),
        job !== nobody && [run.data.jobs.request[job], type[job], project[job]].filter(Boolean).join(" · "),
        job !== nobody && `Waited ${duration(run.waited[job])}`,
        `From ${moment(run.attempts.from[attempt])} for ${duration(run.data.attempts.length[attempt])}`,
        [nodes[hold] > 1 ? `Nodes ${node[hold]}–${node[hold] + nodes[hold] - 1}` : `Node ${node[hold]}`, model, cluster]
          .filter(Boolean)
          .join(" · "),
      ]),
    );
    const isLeft = event.offsetX < this.canvas.clientWidth / 2;
    this.hint.style.cssText =
      `top:${event.offsetY + 14}px;` +
      (isLeft ? `left:${event.offsetX + 12}px` : `right:${this.canvas.clientWidth - event.offsetX + 12}px`);
  }

  private listenToPointer(): void {
    let drag: { x: number; y: number; moved: number } | undefined;
    this.canvas.addEventListener("pointerdown", (event) => {
      drag = { x: event.clientX, y: event.clientY, moved: 0 };
      this.canvas.setPointerCapture(event.pointerId);
      fill(this.hint);
    });
    this.canvas.addEventListener("pointermove", (event) => {
      if (!drag) return this.showHint(event);
      const [dx, dy] = [drag.x - event.clientX, drag.y - event.clientY];
      drag = { x: event.clientX, y: event.clientY, moved: drag.moved + Math.hypot(dx, dy) };
      this.view.time.pan(dx / this.width);
      this.view.devices.pan(dy / (mapHeight - margin.bottom));
      this.view.changed();
    });
    this.canvas.addEventListener("pointerup", (event) => {
      const hold = drag && drag.moved < 4 ? this.holdAt(event) : undefined;
      drag = undefined;
      if (hold !== undefined && this.run.jobOf(hold) !== nobody) this.open(this.run.data.jobs.id[this.run.jobOf(hold)]);
    });
    this.canvas.addEventListener("pointercancel", () => (drag = undefined));
    this.canvas.addEventListener("pointerleave", () => fill(this.hint));
  }

  private listenToWheelAndKeys(): void {
    const { time, devices } = this.view;
    const keys = new Map([
      ["ArrowLeft", () => time.pan(-0.1)],
      ["ArrowRight", () => time.pan(0.1)],
      ["ArrowUp", () => devices.pan(-0.1)],
      ["ArrowDown", () => devices.pan(0.1)],
      ["+", () => time.zoom(0.5)],
      ["-", () => time.zoom(2)],
    ]);
    const act = (event: Event, action: (() => void) | undefined): void => {
      if (!action) return;
      event.preventDefault();
      action();
      this.view.changed();
    };
    this.canvas.addEventListener("keydown", (event) => act(event, keys.get(event.key)));
    this.canvas.addEventListener(
      "wheel",
      (event) => {
        const factor = Math.exp((event.deltaY || event.deltaX) / 300);
        if (event.shiftKey) act(event, () => devices.zoom(factor, event.offsetY / (mapHeight - margin.bottom)));
        else if (event.ctrlKey || event.metaKey)
          act(event, () => time.zoom(factor, (event.offsetX - margin.left) / this.width));
      },
      { passive: false },
    );
  }
}
