import type { CustomSeriesOption, EChartsOption, SeriesOption } from "echarts";
import { type Axis, band, categoryAxis, type Key, markedAxis, type Tipped, valueAxis } from "../chart";
import type { Estimate } from "../data";
import { type Child, h } from "../dom";
import { estimate, plain, roundDuration, unitFor, unitName } from "../format";
import { clamp, largest, present, smallest } from "../lists";
import { ink } from "../theme";

export interface Point {
  estimate: Estimate | null;
  saturated: boolean;
  remark?: string;
}

export interface EstimateChart {
  xName: string;
  xs: string[];
  /** Numbers get lines with bands. Anything else gets a row each, with dots and whiskers. */
  isNumber: boolean;
  /** Each has a point, or none, for each x. */
  lines: { key: Key & { symbol: string }; points: (Point | undefined)[] }[];
  units: string;
  /** By default, if the values span a factor of 30. */
  log?: boolean;
  /** The value that means no change. */
  reference?: number;
}

/** Each row is x, low and high. */
function whiskers({ name, color }: Key, rows: number[][], isUpright: boolean, shift: number): CustomSeriesOption {
  return {
    type: "custom",
    name,
    silent: true,
    clip: true,
    data: rows,
    encode: isUpright ? { x: 0, y: [1, 2] } : { y: 0, x: [1, 2] },
    renderItem: ({ dataIndex }, api) => {
      const [place, ...ends] = rows[dataIndex];
      const [[x1, y1], [x2, y2]] = ends.map((end) => api.coord(isUpright ? [place, end] : [end, place]));
      const shape = { x1, x2, y1: y1 + shift, y2: y2 + shift };
      return { type: "line", shape, style: { stroke: color, lineWidth: 2, opacity: 0.7 } };
    },
  };
}

const day = 86400;
const roundSeconds = [0.001, 0.01, 0.1, 1, 10, 60, 600, 3600, 6 * 3600, day, 10 * day, 100 * day, 1000 * day];
const closerSeconds = [...roundSeconds, 0.3, 3, 30, 180, 1800, 3 * 3600, day / 2, 3 * day, 30 * day].sort(
  (a, b) => a - b,
);

const gridLines = (): object => ({ show: true, lineStyle: { color: ink("line") } });

interface Scale {
  axis: Axis;
  /** Values are divided by this. */
  size: number;
  /** Where intervals are cut, since a log axis has no zero. */
  floor: number;
}

export function scaleOf(side: "x" | "y", name: string, chart: EstimateChart, withIntervals = true): Scale {
  const estimates = chart.lines.flatMap(({ points }) => points.map((point) => point?.estimate)).filter(present);
  const values = [...estimates.map(([value]) => value), chart.reference].filter(present);
  const [least, most] = [smallest(values), largest(values.map(Math.abs))];
  const log = values.length > 0 && least > 0 && (chart.log ?? most > 30 * least);
  const reached = withIntervals ? estimates.flat().filter(present) : values;
  const unit = unitFor(log ? Math.sqrt(least * most) : largest(reached.map(Math.abs)), chart.units);
  if (!log) {
    const rest = { scale: chart.units !== "s", splitNumber: side === "x" ? 4 : 5, splitLine: gridLines() };
    return { axis: valueAxis(side, name, unit, rest), size: unit.size, floor: -Infinity };
  }
  const floor = least / 10;
  const logarithmic = { type: "log", splitLine: gridLines() };
  const [min, max] = [Math.max(smallest(reached), floor) / 1.3, largest(reached) * 1.3];
  const marks = (max > 200 * min ? roundSeconds : closerSeconds).filter((seconds) => min <= seconds && seconds <= max);
  if (chart.units !== "s" || marks.length < 2)
    return { axis: valueAxis(side, name, unit, logarithmic), size: unit.size, floor };
  return { axis: markedAxis(side, name, marks, roundDuration, { ...logarithmic, min, max }), size: 1, floor };
}

const dotsInARow = ({ xs, lines }: EstimateChart): number =>
  largest(xs.map((_, at) => lines.filter(({ points }) => points[at]).length));

export const heightOf = (chart: EstimateChart): number =>
  chart.isNumber ? 300 : clamp(chart.xs.length * (9 * dotsInARow(chart) + 20) + 50, 150, 640);

/** How far a line's dots lie from the middle of their rows. */
function dodgeOf(chart: EstimateChart, place: number): number {
  if (chart.isNumber || dotsInARow(chart) < 2) return 0;
  const spacing = Math.min(9, (0.8 * (heightOf(chart) - 50)) / chart.xs.length / chart.lines.length);
  return (place - (chart.lines.length - 1) / 2) * spacing;
}

/** Hollow if it is saturated. */
export const markStyle = ({ color }: Key, saturated: boolean): object => ({
  color: saturated ? ink("card") : color,
  borderColor: color,
  borderWidth: 1.5,
  opacity: 1,
});

function tipOf(chart: EstimateChart, key: Key, at: number, { estimate: value, saturated, remark }: Point): Child[] {
  return [
    h("b", {}, key.name),
    chart.xs[at] !== key.name && `${chart.xName} ${chart.xs[at]}`,
    value && estimate(value, chart.units),
    remark,
    saturated && "Saturated: the queue grows without end",
  ];
}

function seriesOf(chart: EstimateChart, place: number, { size, floor }: Scale): SeriesOption[] {
  const { isNumber, lines } = chart;
  const { key, points } = lines[place];
  const dodge = dodgeOf(chart, place);
  const xOf = (at: number): number => (isNumber ? Number(chart.xs[at]) : at);
  const mark = (at: number, point: Point, value: number): Tipped & { value: number[]; itemStyle: object } => ({
    value: isNumber ? [xOf(at), value] : [value, at],
    itemStyle: markStyle(key, point.saturated),
    tip: () => tipOf(chart, key, at, point),
  });
  const ranges = points.flatMap((point, at) => {
    const [, low, high] = point?.estimate ?? [];
    return present(low) && present(high) ? [[xOf(at), Math.max(low, floor) / size, high / size]] : [];
  });
  const data = points.flatMap((point, at) => (point ? mark(at, point, (point.estimate?.[0] ?? NaN) / size) : []));
  const withheld = points.flatMap((point, at) => (point?.saturated && !point.estimate ? mark(at, point, 1) : []));
  const look = { name: key.name, color: key.color, symbol: key.symbol, symbolSize: points.length > 25 ? 3 : 7 };
  const aside = (place - (lines.length - 1) / 2) * Math.min(11, 220 / chart.xs.length / lines.length);
  return [
    isNumber && ranges.length > 1 ? band(key, ranges, lines.length) : whiskers(key, ranges, isNumber, dodge),
    isNumber ? { type: "line", ...look, data } : { type: "scatter", ...look, symbolOffset: [0, dodge], data },
    {
      type: "scatter",
      name: key.name,
      data: withheld,
      symbol: "triangle",
      symbolSize: 10,
      ...(isNumber ? { yAxisIndex: 1, symbolOffset: [aside, -8] } : { xAxisIndex: 1, symbolOffset: [8, dodge] }),
    },
  ];
}

function referenceLine({ isNumber, xs }: EstimateChart, value: number): SeriesOption {
  const lineStyle = { color: ink("muted"), type: "dashed" } as const;
  const data = [isNumber ? { yAxis: value } : { xAxis: value }];
  return {
    type: "scatter",
    silent: true,
    symbolSize: 0,
    data: [isNumber ? [Number(xs[0]), value] : [value, 0]],
    markLine: { silent: true, symbol: "none", label: { show: false }, lineStyle, data },
  };
}

export function estimateOption(chart: EstimateChart): EChartsOption {
  const scale = scaleOf(chart.isNumber ? "y" : "x", unitName(chart.units), chart);
  const series = chart.lines.flatMap((_, place) => seriesOf(chart, place, scale));
  if (present(chart.reference)) series.push(referenceLine(chart, chart.reference));
  const valueAxes = [scale.axis, { show: false, min: 0, max: 1 }];
  if (!chart.isNumber) {
    const splitArea = { show: dotsInARow(chart) > 1, areaStyle: { color: [ink("well"), ink("card")], opacity: 0.6 } };
    return { xAxis: valueAxes, yAxis: { ...categoryAxis("y", chart.xName, chart.xs), splitArea }, series };
  }
  const xs = chart.xs.map(Number);
  const margin = (largest(xs) - smallest(xs)) / 25;
  const xAxis =
    xs.length > 12
      ? valueAxis("x", chart.xName, undefined, { scale: true })
      : markedAxis("x", chart.xName, xs, plain, { min: smallest(xs) - margin, max: largest(xs) + margin });
  return { xAxis, yAxis: valueAxes, series };
}

export function saturationNote(chart: EstimateChart): string {
  const saturated = chart.lines.flatMap(({ points }) => points.filter((point) => point?.saturated));
  return (
    (saturated.some((point) => point?.estimate) ? " Hollow marks are saturated." : "") +
    (saturated.some((point) => !point?.estimate) ? " △ is saturated: its queue grows without end." : "")
  );
}
