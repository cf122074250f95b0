/*! Includes Apache ECharts, © The Apache Software Foundation, under the Apache License 2.0
    (apache.org/licenses/LICENSE-2.0), and ZRender, © Baidu Inc., under the BSD 3-Clause License. */
import type { CustomSeriesOption, EChartsOption, XAXisComponentOption, YAXisComponentOption } from "echarts";
import { BarChart, CustomChart, LineChart, PieChart, ScatterChart } from "echarts/charts";
import {
  GridComponent,
  LegendPlainComponent,
  MarkLineComponent,
  TitleComponent,
  TooltipComponent,
} from "echarts/components";
import { type EChartsType, init, use } from "echarts/core";
import { SVGRenderer } from "echarts/renderers";
import { remembered } from "./address";
import { button, type Child, div, h, note, swatch, whenSized } from "./dom";
import { plain, slug, type Unit } from "./format";
import { font, ink, isNarrow } from "./theme";
import { wrapped } from "./wrap";

use([BarChart, CustomChart, LineChart, PieChart, ScatterChart, SVGRenderer]);
use([GridComponent, LegendPlainComponent, MarkLineComponent, TitleComponent, TooltipComponent]);

export interface Key {
  name: string;
  color: string;
  /** The shape of its marks, where colours alone would not tell series apart. */
  symbol?: string;
}

/** Data carry their tooltips, which are built as elements, so that names stay text. */
export interface Tipped {
  tip?: () => Child[];
}

export const tip = (lines: Child[]): HTMLElement =>
  div(
    "tip",
    lines.map((line) => line && h("div", {}, line)),
  );

function themed(option: EChartsOption): EChartsOption {
  return {
    animation: false,
    textStyle: { fontFamily: font, color: ink("muted") },
    grid: { left: 4, right: 16, top: 18, bottom: 4, outerBoundsMode: "same", outerBoundsContain: "all" },
    legend: { show: false },
    ...option,
    tooltip: {
      confine: true,
      transitionDuration: 0,
      backgroundColor: ink("card"),
      borderColor: ink("line"),
      textStyle: { color: ink("text"), fontSize: 13 },
      formatter: (hovered) => tip(([hovered].flat()[0].data as Tipped | undefined)?.tip?.() ?? []),
      ...option.tooltip,
    },
  };
}

/** A tooltip for the whole x axis: its place there, and each line's value. */
export function axisTooltip(showX: (x: number) => string, showY: (y: number) => string): EChartsOption["tooltip"] {
  return {
    trigger: "axis",
    formatter: (hovered) => {
      const lines = [hovered].flat().filter((line) => line.seriesType === "line");
      const points = lines.map((line) => line.value as [number, number | null]);
      return tip([
        points.length > 0 && h("b", {}, showX(points[0][0])),
        ...lines.map((line, at) => {
          const y = points[at][1];
          return y !== null && [swatch(line.color as string), `${line.seriesName}: ${showY(y)}`];
        }),
      ]);
    },
  };
}

export type Axis = XAXisComponentOption & YAXisComponentOption;

function axis(side: "x" | "y", name: string, label: object, rest: object): Axis {
  return {
    name,
    nameLocation: "middle",
    nameGap: side === "x" ? 28 : 12,
    nameTextStyle: { color: ink("muted") },
    axisLine: { show: side === "x", onZero: false, lineStyle: { color: ink("line") } },
    axisTick: { show: false },
    axisLabel: { color: ink("muted"), hideOverlap: true, textMargin: side === "x" ? [0, 6] : 0, ...label },
    splitLine: { show: side === "y", lineStyle: { color: ink("line") } },
    ...rest,
  } as Axis;
}

/** For values that were divided by the unit's size. */
export function valueAxis(side: "x" | "y", name: string, unit?: Unit, rest: object = {}): Axis {
  const formatter = (value: number): string => plain(Number(value.toPrecision(6))) + (unit?.suffix ?? "");
  return axis(side, name, { formatter }, { type: "value", ...rest });
}

/** Settings that give several charts one axis, from 0 to a round value of at least `most`. */
export function upTo(most: number): { min: number; max: number; interval: number } {
  const power = 10 ** Math.floor(Math.log10(most / 4));
  const interval = power * ([1, 2, 5].find((times) => times * power >= most / 4) ?? 10);
  return { min: 0, max: Math.ceil(most / interval) * interval, interval };
}

export function categoryAxis(side: "x" | "y", name: string, data: string[], width = isNarrow() ? 112 : 180): Axis {
  const formatter = (text: string): string => wrapped(text, width);
  const label = {
    formatter,
    lineHeight: 14,
    interval: data.length > (side === "x" ? 10 : 12) ? "auto" : 0,
    showMaxLabel: true,
  };
  return axis(side, name, label, { type: "category", data, inverse: side === "y", splitLine: { show: false } });
}

/** An axis with labels at the given values only. */
export function markedAxis(
  side: "x" | "y",
  name: string,
  marks: number[],
  show: (value: number) => string,
  rest: object,
): Axis {
  return axis(
    side,
    name,
    { customValues: marks, formatter: show },
    { type: "value", axisTick: { show: false, customValues: marks }, ...rest },
  );
}

/** A shaded band through points of x, low and high. It is paler the more bands there are to lie on it. */
export function band({ name, color }: Key, points: number[][], bands = 1): CustomSeriesOption {
  const outline = [...points.map(([x, low]) => [x, low]), ...points.map(([x, , high]) => [x, high]).reverse()];
  return {
    type: "custom",
    name,
    silent: true,
    clip: true,
    z: 1,
    data: points,
    encode: { x: 0, y: [1, 2] },
    renderItem: ({ dataIndexInside }, api) =>
      dataIndexInside > 0
        ? undefined
        : {
            type: "polygon",
            shape: { points: outline.map((at) => api.coord(at)) },
            style: { fill: color, opacity: Math.min(0.16, 0.36 / bands) },
          },
  };
}

/** A chart that is drawn once it has a size. */
export class Plot {
  readonly element: HTMLElement;
  private chart?: EChartsType;
  private readonly state: { hide: string[] };

  constructor(
    public option: EChartsOption,
    readonly title: string,
    readonly height = 300,
  ) {
    this.state = remembered({ hide: [] }, `${slug(title)}.`);
    this.element = h("div", { class: "plot", role: "img", "aria-label": title, style: `height:${height}px` });
    whenSized(
      this.element,
      () => {
        if (this.chart) return this.chart.resize();
        this.chart = init(this.element, null, { renderer: "svg" });
        this.show(this.option);
      },
      () => this.chart?.dispose(),
    );
  }

  show(option: EChartsOption): void {
    this.option = option;
    this.chart?.setOption(themed({ ...option, legend: { show: false, selected: this.selection() } }));
  }

  hasSeriesFor(keys: Key[]): boolean {
    return keys.every(({ name }) => [this.option.series].flat().some((series) => series?.name === name));
  }

  shows(name: string): boolean {
    return !this.state.hide.includes(name);
  }

  /** Hides a series or shows it again, and says whether it is shown. */
  toggle(name: string): boolean {
    const isShown = !this.shows(name);
    this.state.hide = isShown ? this.state.hide.filter((other) => other !== name) : [...this.state.hide, name];
    this.chart?.dispatchAction({ type: isShown ? "legendSelect" : "legendUnSelect", name });
    return isShown;
  }

  /** The same chart at a size for a paper, with its title, caption and legend inside. */
  svg(keys: Key[], caption = ""): string {
    const width = 860;
    const hidden = keys.map(({ name }) => name).filter((name) => !this.shows(name));
    const subtext = wrapped(hidden.length > 0 ? `${caption} Not shown: ${hidden.join(", ")}.` : caption, width - 40, 6);
    const [top, bottom] = [64 + (subtext ? 16 * subtext.split("\n").length : 0), 24 * Math.ceil(keys.length / 5) + 20];
    const chart = init(null, null, {
      renderer: "svg",
      ssr: true,
      width,
      height: top + Math.max(this.height, 360) + bottom,
    });
    const data = keys
      .filter(({ name }) => this.shows(name))
      .map(({ name, color, symbol }) => ({ name, icon: symbol ?? "circle", itemStyle: { color } }));
    // A legend shows only the names that some series has.
    const named = keys.map(({ name, color }) => ({ type: "pie" as const, name, color, showEmptyCircle: false }));
    const series = [this.option.series ?? []].flat().map((one) => (one.type === "pie" ? { ...one, top, bottom } : one));
    chart.setOption(
      themed({
        ...this.option,
        series: this.hasSeriesFor(keys) ? series : [...series, ...named],
        backgroundColor: ink("card"),
        title: {
          text: wrapped(this.title, 0.75 * width, 1),
          subtext,
          left: 16,
          top: 12,
          textStyle: { color: ink("text"), fontSize: 15 },
          subtextStyle: { color: ink("muted"), lineHeight: 16 },
        },
        grid: { left: 20, right: 30, top, bottom, outerBoundsMode: "same" },
        legend: { data, selected: this.selection(), bottom: 10, textStyle: { color: ink("text") } },
      }),
    );
    const text = chart.renderToSVGString();
    chart.dispose();
    return text;
  }

  private selection(): Record<string, boolean> {
    return Object.fromEntries(this.state.hide.map((name) => [name, false]));
  }
}

function download(blob: Blob, name: string): void {
  const link = h("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function toPng(svg: Blob): Promise<Blob | null> {
  const image = h("img", { src: URL.createObjectURL(svg) });
  await image.decode();
  const canvas = h("canvas", { width: 2 * image.naturalWidth, height: 2 * image.naturalHeight });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

/** A card whose picture can be saved. */
export function picture(title: string, svg: () => string, ...children: Child[]): HTMLElement {
  const name = slug(title).slice(0, 60) || "chart";
  const blob = (): Blob => new Blob([svg()], { type: "image/svg+xml" });
  return h(
    "figure",
    { class: "card", "aria-label": title },
    h(
      "header",
      {},
      h("h3", {}, title),
      div(
        "saves",
        button("SVG", () => download(blob(), `${name}.svg`), { title: "Save as SVG" }),
        button("PNG", () => toPng(blob()).then((png) => png && download(png, `${name}.png`)), { title: "Save as PNG" }),
      ),
    ),
    children,
  );
}

/** With a plot, a click on a key hides or shows its series. */
export function legend(keys: Key[], plot?: Plot): HTMLElement {
  return div(
    "legend",
    keys.map(({ name, color, symbol }) => {
      if (!plot) return h("span", {}, swatch(color, symbol), name);
      const toggle = (): void => key.setAttribute("aria-pressed", String(plot.toggle(name)));
      const key = button([swatch(color, symbol), name], toggle, { "aria-pressed": String(plot.shows(name)) });
      return key;
    }),
  );
}

export function figure(plot: Plot, keys: Key[], caption?: string, controls?: Child): HTMLElement {
  return picture(
    plot.title,
    () => plot.svg(keys, caption),
    caption && note(caption),
    controls && div("controls", controls),
    plot.element,
    legend(keys, plot.hasSeriesFor(keys) ? plot : undefined),
  );
}
