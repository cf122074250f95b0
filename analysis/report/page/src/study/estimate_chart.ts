import type { CustomSeriesOption, EChartsOption, SeriesOption } from "echarts";
import { type Axis, band, categoryAxis, type Key, markedAxis, type Tipped, upTo, valueAxis } from "../chart";
import type { Estimate } from "../data";
import { type Child, h } from "../dom";
import { estimate, plain, roundDuration, unitFor, withUnit } from "../format";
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
  /** Where the xs lie, if they are numbers: they then get lines with bands. Names get a row each, with whiskers. */
  numbers?: number[];
  /** Each has a point, or none, for each x. */
  lines: { key: Key; points: (Point | undefined)[] }[];
  /** The title of the values' axis. */
  words: string;
  units: string;
  /** By default, if the values span a factor of 30, or ratios one of 4. */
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
  /** Where intervals run off the axis, since a log axis has no zero. */
  floor: number;
}

/** Round values on a logarithmic axis. */
function logMarks(min: number, max: number): number[] {
  const within = (marks: number[]): number[] => marks.filter((mark) => min <= mark && mark <= max);
  if (max < 4 * min) {
    const { interval } = upTo(max - min);
    return within(Array.from({ length: 6 }, (_, step) => (Math.floor(min / interval) + step) * interval));
  }
  const first = Math.floor(Math.log10(min));
  const powers = Array.from({ length: Math.ceil(Math.log10(max)) - first + 1 }, (_, step) => 10 ** (first + step));
  return within(powers.flatMap((power) => (max > 500 * min ? [power] : [power, 2 * power, 5 * power])));
}

/** `range` is in the stored unit. */
function logScale(side: "x" | "y", name: string, units: string, range: number[], floor: number): Scale {
  const [least, most] = [Math.max(smallest(range), floor), largest(range)];
  const margin = most > least ? (most / least) ** 0.06 : 1.3;
  const [min, max] = [least > floor ? least / margin : floor, most * margin];
  const times = (max > 200 * min ? roundSeconds : closerSeconds).filter((seconds) => min <= seconds && seconds <= max);
  const { size, suffix } = unitFor(Math.sqrt(min * max), units);
  const rest = { type: "log", splitLine: gridLines(), min: min / size, max: max / size };
  const [marks, show] =
    units === "s" && times.length > 2
      ? [
          times.map((time) => time / size),
          (mark: number): string => roundDuration(Number((mark * size).toPrecision(9))),
        ]
      : [logMarks(rest.min, rest.max), (mark: number): string => plain(mark) + suffix];
  return { axis: markedAxis(side, logTitle(name), marks, show, rest), size, floor };
}

export const logTitle = (name: string): string => `${name} (log scale)`.replace(") (", ", ");

function estimatesOf({ lines, reference }: EstimateChart): Estimate[] {
  const own = lines.flatMap(({ points }) => points.map((point) => point?.estimate)).filter(present);
  return present(reference) ? [...own, [reference, null, null]] : own;
}

const isPositive = (chart: EstimateChart): boolean => estimatesOf(chart).every(([value]) => value > 0);

export function scaleOf(side: "x" | "y", chart: EstimateChart, withIntervals = true): Scale {
  const { words, units } = chart;
  const estimates = estimatesOf(chart);
  const values = estimates.map(([value]) => value);
  const reached = withIntervals ? estimates.flat().filter(present) : values;
  const name = withUnit(words, units);
  const isWide = largest(values) > (units === "times" ? 4 : 30) * smallest(values);
  if (values.length > 0 && isPositive(chart) && (chart.log ?? isWide)) {
    return logScale(side, name, units, reached, smallest(values) / 10);
  }
  const unit = unitFor(largest(reached.map(Math.abs)), units);
  const rest = { scale: units !== "s", splitNumber: side === "x" ? 4 : 5, splitLine: gridLines() };
  return { axis: valueAxis(side, name, unit, rest), size: unit.size, floor: -Infinity };
}

const dotsInARow = ({ xs, lines }: EstimateChart): number =>
  largest(xs.map((_, at) => lines.filter(({ points }) => points[at]).length));

export const heightOf = (chart: EstimateChart): number =>
  chart.numbers ? 300 : clamp(chart.xs.length * (9 * dotsInARow(chart) + 20) + 70, 170, 760);

/** How far a line's dots lie from the middle of their rows. */
function dodgeOf(chart: EstimateChart, place: number): number {
  if (chart.numbers || dotsInARow(chart) < 2) return 0;
  const spacing = Math.min(9, (0.8 * (heightOf(chart) - 70)) / chart.xs.length / chart.lines.length);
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
  const { numbers, lines } = chart;
  const isNumber = present(numbers);
  const { key, points } = lines[place];
  const dodge = dodgeOf(chart, place);
  const xOf = (at: number): number => numbers?.[at] ?? at;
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
  const look = {
    name: key.name,
    color: key.color,
    symbol: key.symbol ?? "circle",
    emphasis: { focus: "series" as const },
    symbolSize: points.length > 25 ? 3 : 7,
  };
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

function referenceLine({ numbers }: EstimateChart, value: number): SeriesOption {
  const lineStyle = { color: ink("muted"), type: "dashed" } as const;
  const data = [numbers ? { yAxis: value } : { xAxis: value }];
  return {
    type: "scatter",
    silent: true,
    symbolSize: 0,
    data: [numbers ? [numbers[0], value] : [value, 0]],
    markLine: { silent: true, symbol: "none", label: { show: false }, lineStyle, data },
  };
}

/** Between neighbours among some rising values, as a share of their range. */
const leastGap = (values: number[]): number =>
  smallest(values.slice(1).map((value, at) => value - values[at])) / (largest(values) - smallest(values));

/** Labelled with the swept values as the spec gives them, and logarithmic if that spreads them much better. */
function keyAxis({ xName, xs }: EstimateChart, numbers: number[]): Axis {
  const [least, most] = [smallest(numbers), largest(numbers)];
  const show = (number: number): string => xs[numbers.indexOf(number)];
  if (least > 0 && leastGap(numbers.map(Math.log)) > 1.5 * leastGap(numbers)) {
    const margin = (most / least) ** (1 / 25);
    return markedAxis("x", logTitle(xName), numbers, show, { type: "log", min: least / margin, max: most * margin });
  }
  const margin = (most - least) / 25;
  return markedAxis("x", xName, numbers, show, { min: least - margin, max: most + margin });
}

export function estimateOption(chart: EstimateChart): EChartsOption {
  const scale = scaleOf(chart.numbers ? "y" : "x", chart);
  const series = chart.lines.flatMap((_, place) => seriesOf(chart, place, scale));
  if (present(chart.reference)) series.push(referenceLine(chart, chart.reference));
  const valueAxes = [scale.axis, { show: false, min: 0, max: 1 }];
  if (!chart.numbers) {
    const splitArea = { show: dotsInARow(chart) > 1, areaStyle: { color: [ink("well"), ink("card")], opacity: 0.6 } };
    return { xAxis: valueAxes, yAxis: { ...categoryAxis("y", chart.xName, chart.xs), splitArea }, series };
  }
  return { xAxis: keyAxis(chart, chart.numbers), yAxis: valueAxes, series };
}

export const scaleRemark = (...charts: EstimateChart[]): string =>
  charts.some((chart) => chart.log && !isPositive(chart)) ? " An axis that reaches zero stays linear." : "";

/** What a reader needs to be told of the marks and the scale. */
export function remarksOn(chart: EstimateChart): string {
  const saturated = chart.lines.flatMap(({ points }) => points.filter((point) => point?.saturated));
  const { floor } = scaleOf("y", chart);
  return (
    (estimatesOf(chart).some(([, low]) => present(low) && low < floor) ? " Some intervals run off the axis." : "") +
    (saturated.some((point) => point?.estimate) ? " Hollow marks are saturated." : "") +
    (saturated.some((point) => !point?.estimate) ? " △ is saturated: its queue grows without end." : "") +
    scaleRemark(chart)
  );
}
