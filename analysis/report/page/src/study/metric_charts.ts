import { figure, Plot } from "../chart";
import type { Estimate, Metric } from "../data";
import { card, type Child, div, h, muted, note } from "../dom";
import { capitalised, estimate, estimateParts, gistOf, unitName, withUnit } from "../format";
import { present } from "../lists";
import {
  type EstimateChart,
  estimateOption,
  heightOf,
  markStyle,
  type Point,
  remarksOn,
  scaleOf,
  scaleRemark,
} from "./estimate_chart";
import { isAlwaysZero, type Study } from "./study";

type Layout = Pick<EstimateChart, "xName" | "xs" | "numbers" | "lines">;

/** The cells of each scenario along the chosen key, by label. */
function scenariosAcross(study: Study): Map<string, number>[] {
  const { across } = study;
  return (study.values[across] ?? [""]).map((value) => study.cellsOf(study.scenario([across, value])));
}

/** Each label's cells along the chosen key. With one scenario, each label gets a row of its own. */
function layoutAcross(study: Study, pointOf: (cell: number) => Point, labels = study.labels): Layout {
  const { across, data } = study;
  const point = (cell?: number): Point | undefined => (cell === undefined ? undefined : pointOf(cell));
  const scenarios = scenariosAcross(study);
  const lines = labels.map((label) => ({
    key: study.keyOf(label),
    points:
      across < 0
        ? labels.map((row) => (row === label ? point(scenarios[0].get(label)) : undefined))
        : scenarios.map((cells) => point(cells.get(label))),
  }));
  if (across < 0) return { xName: data.along, xs: labels, lines };
  const xs = study.values[across];
  const numbers = study.isNumber(across) ? xs.map((value) => study.numberOf(across, value)) : undefined;
  const { name, units } = data.keys[across];
  return { xName: numbers ? withUnit(name, units) : name, xs, numbers, lines };
}

const pointsOf = ({ lines }: Layout): Point[] => lines.flatMap(({ points }) => points).filter(present);

/** A lone number says more than a chart of it. */
function numberCard(title: string, value: Estimate, units: string, caption: string): HTMLElement {
  const [text, interval] = estimateParts(value, units);
  return card(title, div("stat", h("strong", {}, text), " ", muted(`${unitName(units)} ${interval}`)), note(caption));
}

/** `subject` is the caption's first sentence, without its stop. */
function estimateFigure(title: string, chart: EstimateChart, subject: string, rest = ""): HTMLElement {
  const points = pointsOf(chart);
  const estimates = points.map((point) => point.estimate).filter(present);
  if (estimates.length === 0) {
    const isSaturated = points.some(({ saturated }) => saturated);
    return card(title, note(isSaturated ? "No figure: the queue grows without end." : "No run here has a value."));
  }
  const caption = subject + (estimates.some(([, low]) => present(low)) ? ", with 95% intervals." : ".") + rest;
  const isAllZero = estimates.length === points.length && !estimates.flat().some(Boolean);
  if (isAllZero) return numberCard(title, [0, null, null], chart.units, `${subject}. It is zero in every run.`);
  if (points.length === 1 && chart.lines.length === 1 && !present(chart.reference)) {
    return numberCard(title, estimates[0], chart.units, caption);
  }
  const namesRows = chart.lines.every(({ key }, row) => key.name === chart.xs[row]);
  const keys = chart.lines.filter((line) => !namesRows && line.points.some(Boolean)).map(({ key }) => key);
  return figure(new Plot(estimateOption(chart), title, heightOf(chart)), keys, caption + remarksOn(chart));
}

const meanOf = (study: Study, metric: Metric, cell: number): Point => ({
  estimate: metric.mean[cell],
  saturated: study.data.cells[cell].saturated,
});

const titleOf = ({ words }: Metric): string => capitalised(words);

const directionOf = ({ better }: Metric): string =>
  better === "lower" ? " Lower is better." : better === "higher" ? " Higher is better." : "";

export const changeUnits = (metric: Metric, isRatio: boolean): string =>
  isRatio ? "times" : metric.units === "share" ? "points" : metric.units;

function meansChart(study: Study, metric: Metric, log?: boolean): EstimateChart {
  const { words, units } = metric;
  return { ...layoutAcross(study, (cell) => meanOf(study, metric, cell)), words, units, log };
}

export function meansFigure(study: Study, metric: Metric, log?: boolean): HTMLElement {
  const subject = `${study.where(study.across)}${gistOf(metric)} (${metric.name})`;
  return estimateFigure(titleOf(metric), meansChart(study, metric, log), subject, directionOf(metric));
}

/** A metric that is sometimes 0 has differences in some cells and ratios in others. The chart shows the commoner. */
export function changesFigure(study: Study, metric: Metric, log?: boolean): HTMLElement | false {
  const cells = scenariosAcross(study).flatMap((scenario) => [...scenario.values()]);
  const changeOf = (cell: number): Estimate | null =>
    study.standInFor(metric, cell) === undefined ? metric.change[cell] : null;
  const scales = cells.filter(changeOf).map((cell) => metric.isRatio[cell]);
  const isRatio = 2 * scales.filter(Boolean).length >= scales.length;
  const pointOf = (cell: number): Point => ({
    estimate: metric.isRatio[cell] === isRatio ? changeOf(cell) : null,
    saturated: study.data.cells[cell].saturated,
    remark: `Verdict: ${metric.verdict[cell]}`,
  });
  const { baseline } = study.data;
  const layout = layoutAcross(
    study,
    pointOf,
    study.labels.filter((label) => label !== baseline),
  );
  const words = `${isRatio ? "ratio to" : "difference from"} ${baseline}`;
  const chart = { ...layout, words, units: changeUnits(metric, isRatio), reference: Number(isRatio), log };
  const isBaselineSaturated = (cell: number): boolean =>
    study.data.cells[cell].label === baseline && study.data.cells[cell].saturated && !metric.mean[cell];
  const gaps = [
    scales.includes(!isRatio) &&
      (isRatio
        ? " A cell with a run at 0 has no ratio; the table has its difference."
        : " Cells with a ratio are in the table."),
    cells.some(isBaselineSaturated) && ` There is none where ${baseline} is saturated.`,
    cells.some((cell) => study.standInFor(metric, cell) !== undefined) &&
      ` There is none where ${baseline} did not run.`,
  ];
  return (
    scales.length > 0 &&
    !isAlwaysZero(metric) &&
    estimateFigure(
      `${titleOf(metric)}: ${words}`,
      chart,
      `${study.where(study.across)}Paired on the same jobs`,
      directionOf(metric) + gaps.filter(Boolean).join(""),
    )
  );
}

/** The mean waits of one topic's groups of jobs, side by side in the chosen scenario. */
export function familyFigure(study: Study, family: Metric["topic"], xName: string, log?: boolean): HTMLElement | false {
  const cells = [...study.cellsOf(study.scenario())];
  const all = study.data.metrics.filter(({ topic, mean }) => topic === family && cells.some(([, cell]) => mean[cell]));
  const metrics = all.slice(0, 12);
  const lines = cells.map(([label, cell]) => ({
    key: study.keyOf(label),
    points: metrics.map((metric) => meanOf(study, metric, cell)),
  }));
  const xs = metrics.map(({ label }) => label);
  return (
    metrics.length > 1 &&
    estimateFigure(
      `Mean wait by ${xName}`,
      { xName, xs, lines, words: "mean wait", units: metrics[0].units, log },
      `${study.where()}Means over the runs`,
      all.length > metrics.length ? ` These are the first ${metrics.length} of ${all.length}.` : "",
    )
  );
}

export function tradeOffFigure(
  study: Study,
  xMetric: Metric,
  yMetric: Metric,
  { log, controls }: { log?: boolean; controls?: Child } = {},
): HTMLElement | false {
  if (study.data.cells.length === 1 || isAlwaysZero(yMetric)) return false;
  const [xs, ys] = [xMetric, yMetric].map((metric) => meansChart(study, metric, log));
  const [xScale, yScale] = [scaleOf("x", xs, false), scaleOf("y", ys, false)];
  const series = xs.lines.map(({ key, points }, line) => ({
    type: "line" as const,
    symbol: "circle",
    ...key,
    symbolSize: points.length > 25 ? 5 : 9,
    lineStyle: { width: xs.numbers ? 1 : 0 },
    data: points.flatMap((point, at) => {
      const [x, y] = [point?.estimate, ys.lines[line].points[at]?.estimate];
      return !point || !x || !y
        ? []
        : [
            {
              value: [x[0] / xScale.size, y[0] / yScale.size],
              itemStyle: markStyle(key, point.saturated),
              tip: () => [
                h("b", {}, key.name),
                xs.xs[at] !== key.name && `${xs.xName} ${xs.xs[at]}`,
                `${titleOf(xMetric)}: ${estimate(x, xMetric.units)}`,
                `${titleOf(yMetric)}: ${estimate(y, yMetric.units)}`,
              ],
            },
          ];
    }),
  }));
  const title = `${titleOf(yMetric)} against ${xMetric.words}`;
  if (series.every(({ data }) => data.length === 0))
    return card(title, div("controls", controls), note("No cell here has both."));
  const plot = new Plot({ xAxis: xScale.axis, yAxis: yScale.axis, series }, title);
  const caption = `${study.where(study.across)}A point for each ${xs.xName}.${scaleRemark(xs, ys)}`;
  return figure(
    plot,
    xs.lines.map(({ key }) => key),
    caption,
    controls,
  );
}
