import type { Key } from "../chart";
import { svgElement } from "../dom";
import { blend, channels, font, ink } from "../theme";
import { wrapped } from "../wrap";
import type { Coloring } from "./job_colors";
import { MapLayout } from "./map_layout";
import { nobody, type Run } from "./run";
import type { Viewport } from "./viewport";

/** In pixels: the height of the boxes' area, and the margins that hold its labels. */
export const frame = { height: 418, left: 58, bottom: 22 };
/** Jobs that are not measured have a stripe this often, in pixels. */
const stripeGap = 7;

type Visit = (hold: number, left: number, top: number, right: number, bottom: number) => void;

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

/** Draws nodes against time. It writes pixels itself, as no chart library pans 100,000 boxes at the screen's rate. */
export class MapDrawing {
  readonly layout: MapLayout;
  /** The legend. */
  readonly keys: Key[];
  /** The coloring's colours, and then the outages'. */
  private readonly colors: string[];
  private readonly colorOfHold: Uint8Array;
  private readonly isStriped: Uint8Array;
  private image?: ImageData;

  constructor(
    private readonly run: Run,
    private readonly view: Viewport,
    coloring: Coloring,
  ) {
    this.layout = new MapLayout(run);
    const outageColors = [ink("text"), "#7f889b", blend(ink("muted"), ink("well"), 0.68)];
    const outages = run.outages.map(({ name, reason }) => ({ name: name.toLowerCase(), color: outageColors[reason] }));
    this.colors = [...coloring.keys.map(({ color }) => color), ...outageColors];
    this.colorOfHold = Uint8Array.from(run.attemptOfHold, (attempt) => {
      const job = run.attempts.job[attempt];
      return job === nobody ? coloring.keys.length + run.data.attempts.outage[attempt] : coloring.of(run, job);
    });
    this.isStriped = this.colorOfHold.map((_, hold) => Number(run.data.jobs.measured[run.jobOf(hold)] === false));
    const stripes = `repeating-linear-gradient(135deg, ${ink("muted")} 0 2px, ${ink("well")} 2px 4px)`;
    const striped = this.isStriped.includes(1) ? [{ name: "not measured", color: stripes }] : [];
    this.keys = [...coloring.keys, ...outages, ...striped];
  }

  /** Visits the visible boxes, in whole pixels of an area. Each gets at least one, and a gap if it can spare it. */
  forEachBox(width: number, height: number, visit: Visit): void {
    const { attempts, attemptOfHold } = this.run;
    const { time, rows } = this.view;
    const { boxes } = this.layout;
    const [xScale, yScale] = [width / time.length, height / (rows.length * this.layout.rows)];
    const firstRow = rows.from * this.layout.rows;
    for (let box = 0; box < boxes.hold.length; box++) {
      const attempt = attemptOfHold[boxes.hold[box]];
      if (attempts.from[attempt] >= time.to) return;
      const y0 = (boxes.top[box] - firstRow) * yScale;
      const y1 = (boxes.bottom[box] - firstRow) * yScale;
      if (attempts.to[attempt] <= time.from || y1 <= Math.max(y0, 0) || y0 >= height) continue;
      const left = Math.floor(Math.max((attempts.from[attempt] - time.from) * xScale, 0));
      const right = Math.floor(Math.min((attempts.to[attempt] - time.from) * xScale, width));
      const top = Math.floor(Math.max(y0, 0));
      const bottom = Math.floor(Math.min(y1, height));
      visit(
        boxes.hold[box],
        left,
        top,
        right - left > 4 ? right - 1 : Math.max(right, left + 1),
        bottom - top > 4 ? bottom - 1 : Math.max(bottom, top + 1),
      );
    }
  }

  /** With a `chosen` job, all others are pale. */
  paint(canvas: HTMLCanvasElement, chosen: number): void {
    const [context, width] = [canvas.getContext("2d"), canvas.clientWidth - frame.left];
    if (!context || width <= 0) return;
    const scale = Math.min(devicePixelRatio, 2);
    if (this.image?.width !== Math.floor(width * scale)) {
      this.image = new ImageData(Math.floor(width * scale), Math.floor(frame.height * scale));
      Object.assign(canvas, { width: canvas.clientWidth * scale, height: (frame.height + frame.bottom) * scale });
    }
    const outlines = this.paintBoxes(this.image, chosen, Math.round(scale));
    context.setTransform(scale, 0, 0, scale, 0, 0);
    context.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
    context.putImageData(this.image, Math.floor(frame.left * scale), 0);
    Object.assign(context, { strokeStyle: ink("text"), lineWidth: 2, fillStyle: ink("muted"), font: `12px ${font}` });
    for (const [left, top, right, bottom] of outlines.map((box) => box.map((edge) => edge / scale))) {
      context.strokeRect(frame.left + left - 1, top - 1, right - left + 2, bottom - top + 2);
    }
    for (const y of this.dividers()) context.fillRect(0, y - 1, canvas.clientWidth, 1);
    for (const { text, x, y, anchor } of this.labels(width)) {
      context.textAlign = anchor === "end" ? "right" : "center";
      context.fillText(text, x, y);
    }
  }

  /** The map at a size for a paper, with its title, caption and legend. */
  svg(title: string, caption: string): string {
    const [width, columns] = [784, 6];
    const paths = this.colors.map(() => new Set<string>());
    const striped = new Set<string>();
    this.forEachBox(2 * width, 2 * frame.height, (hold, left, top, right, bottom) => {
      const outline = `M${left} ${top}H${right}V${bottom}H${left}z`;
      paths[this.colorOfHold[hold]].add(outline);
      if (this.isStriped[hold]) striped.add(outline);
    });
    const path = (fill: string, outlines: Set<string>): Element =>
      svgElement("path", { fill, d: [...outlines].join("") });
    const stripes = svgElement(
      "pattern",
      { id: "stripes", width: 10, height: 10, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
      svgElement("rect", { width: 3, height: 10, fill: ink("well") }),
    );
    const legend = this.keys.flatMap(({ name, color }, place) => {
      const [x, y] = [frame.left + 130 * (place % columns), frame.height + 44 + 20 * Math.floor(place / columns)];
      const fills = color.startsWith("#") ? [color] : [ink("muted"), "url(#stripes)"];
      return [
        ...fills.map((fill) => svgElement("rect", { x, y: y - 10, width: 10, height: 10, fill })),
        svgElement("text", { x: x + 16, y }, wrapped(name, 110, 1)),
      ];
    });
    const lines = wrapped(caption, width, 4).split("\n");
    const top = 44 + 16 * lines.length;
    const height = top + frame.height + 38 + 20 * Math.ceil(this.keys.length / columns);
    const picture = svgElement(
      "svg",
      { width: frame.left + width + 18, height, "font-family": font, "font-size": 12, fill: ink("muted") },
      stripes,
      svgElement("rect", { width: "100%", height: "100%", fill: ink("card") }),
      svgElement("text", { x: 16, y: 26, "font-size": 15, "font-weight": 600, fill: ink("text") }, title),
      ...lines.map((line, place) => svgElement("text", { x: 16, y: 46 + 16 * place }, line)),
      svgElement("rect", { x: frame.left, y: top, width, height: frame.height, fill: ink("well") }),
      svgElement(
        "g",
        { transform: `translate(${frame.left} ${top}) scale(.5)` },
        ...paths.map((outlines, place) => path(this.colors[place], outlines)),
        path("url(#stripes)", striped),
      ),
      svgElement(
        "g",
        { transform: `translate(0 ${top})` },
        ...this.dividers().map((y) => svgElement("rect", { y: y - 1, width: frame.left + width, height: 1 })),
        ...this.labels(width).map(({ text, x, y, anchor }) =>
          svgElement("text", { x, y, "text-anchor": anchor }, text),
        ),
        ...legend,
      ),
    );
    return new XMLSerializer().serializeToString(picture);
  }

  /** Gives the chosen job's boxes. */
  private paintBoxes({ data, width, height }: ImageData, chosen: number, scale: number): number[][] {
    const well = ink("well");
    const pixels = new Uint32Array(data.buffer).fill(pixelOf(well));
    const faded = (share: number): number[] => this.colors.map((color) => pixelOf(blend(color, well, share)));
    const [full, others, stripes] = [faded(0), faded(chosen === nobody ? 0 : 0.3), faded(0.7)];
    const outlines: number[][] = [];
    this.forEachBox(width, height, (hold, left, top, right, bottom) => {
      const isChosen = chosen !== nobody && this.run.jobOf(hold) === chosen;
      const color = (isChosen ? full : others)[this.colorOfHold[hold]];
      for (let row = top * width; row < bottom * width; row += width) {
        for (let at = row + left; at < row + right; at++) pixels[at] = color;
      }
      for (let y = top; this.isStriped[hold] && y < bottom; y++) {
        for (let x = left; x < right; x++) {
          if ((x + y) % (stripeGap * scale) < 2 * scale) pixels[y * width + x] = stripes[this.colorOfHold[hold]];
        }
      }
      if (isChosen) outlines.push([left, top, right, bottom]);
    });
    return outlines;
  }

  private yOf(row: number): number {
    const { from, length } = this.view.rows;
    return ((row / this.layout.rows - from) / length) * frame.height;
  }

  /** Where the devices end and the CPUs begin, if that is in view. */
  private dividers(): number[] {
    return [Math.round(this.yOf(this.layout.deviceRows))].filter((y) => y > 0 && y < frame.height);
  }

  private labels(width: number): Label[] {
    const { from, to, length } = this.view.time;
    const times = [...this.run.clock.ticks(from, to, width / 80)].map(([time, text]): Label => ({
      text,
      x: frame.left + ((time - from) / length) * width,
      y: frame.height + frame.bottom - 5,
      anchor: "middle",
    }));
    return [...times.filter(({ text, x }) => x + 3.5 * text.length < frame.left + width), ...this.nodeLabels()];
  }

  private nodeLabels(): Label[] {
    const labels: Label[] = [];
    for (const { nodes, isCpus, top, rowsPerNode } of this.layout.bands) {
      const pitch = this.yOf(rowsPerNode) - this.yOf(0);
      const stride = 2 ** Math.ceil(Math.log2(Math.max(24 / pitch, 1)));
      const first = nodes.first + Math.max(Math.floor(-this.yOf(top) / pitch), 0);
      for (let node = first; node < nodes.first + nodes.count; node += stride - (node % stride)) {
        const y = Math.max(this.yOf(top) + (node - nodes.first) * pitch, 0) + 11;
        if (y > frame.height) return labels;
        const text = isCpus ? `CPU ${node}` : String(node);
        if (y >= (labels.at(-1)?.y ?? -Infinity) + 20) labels.push({ text, x: frame.left - 6, y, anchor: "end" });
      }
    }
    return labels;
  }
}
