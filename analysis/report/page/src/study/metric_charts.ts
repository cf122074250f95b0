import { figure, Plot } from "../chart";
import type { Estimate, Metric } from "../data";
import { card, type Child, div, h, muted, note } from "../dom";
import { capitalised, estimate, estimateParts, gistOf, unitName } from "../format";
import { present } from "../lists";
import {
  type EstimateChart,
  estimateOption,
  heightOf,
  markStyle,
  type Point,
  saturationNote,
  scaleOf,
} from "./estimate_chart";
import type { Study } from "./study";

type Layout = Pick<EstimateChart, "xName" | "xs" | "isNumber" | "lines">;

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
  if (across < 0) return { xName: "", xs: labels, isNumber: false, lines };
  return { xName: data.keys[across].name, xs: study.values[across], isNumber: data.keys[across].isNumber, lines };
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
  const saturation = saturationNote(chart);
  if (estimates.length === 0) {
    return card(title, note(saturation ? "No figure: the queue grows without end." : "No run here has a value."));
  }
  const caption = subject + (estimates.some(([, low]) => present(low)) ? ", with 95% intervals." : ".") + rest;
  const isAllZero = estimates.length === points.length && !estimates.flat().some(Boolean);
  if (isAllZero) return numberCard(title, [0, null, null], chart.units, `${subject}. It is zero in every run.`);
  if (points.length === 1 && chart.lines.length === 1 && !present(chart.reference)) {
    return numberCard(title, estimates[0], chart.units, caption);
  }
  const namesRows = chart.lines.every(({ key }, row) => key.name === chart.xs[row]);
  const keys = chart.lines.filter((line) => !namesRows && line.points.some(Boolean)).map(({ key }) => key);
  return figure(new Plot(estimateOption(chart), title, heightOf(chart)), keys, caption + saturation);
}

const meanOf = (study: Study, metric: Metric, cell: number): Point => ({
  estimate: metric.mean[cell],
  saturated: study.data.cells[cell].saturated,
});

const titleOf = ({ name, words }: Metric): string => (words === name && name.includes("_") ? name : capitalised(words));

const directionOf = ({ better }: Metric): string =>
  better === "lower" ? " Lower is better." : better === "higher" ? " Higher is better." : "";

export const changeUnits = (metric: Metric, isRatio: boolean): string =>
  isRatio ? "times" : metric.units === "share" ? "points" : metric.units;

export function meansFigure(study: Study, metric: Metric, log?: boolean): HTMLElement {
  const chart = { ...layoutAcross(study, (cell) => meanOf(study, metric, cell)), units: metric.units, log };
  const subject = `${study.where(study.across)}${gistOf(metric)} (${metric.name})`;
  return estimateFigure(titleOf(metric), chart, subject, directionOf(metric));
}

/** A metric that is sometimes 0 has differences in some cells and ratios in others. The chart shows the commoner. */
export function changesFigure(study: Study, metric: Metric): HTMLElement | false {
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
  const chart = { ...layout, units: changeUnits(metric, isRatio), reference: Number(isRatio) };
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
    estimateFigure(
      `${titleOf(metric)}: ${isRatio ? "ratio to" : "difference from"} ${baseline}`,
      chart,
      `${study.where(study.across)}Paired on the same jobs`,
      directionOf(metric) + gaps.filter(Boolean).join(""),
    )
  );
}

/** The metrics of one topic, side by side in the chosen scenario. */
export function familyFigure(study: Study, title: string, family: Metric["topic"]): HTMLElement | false {
  const cells = [...study.cellsOf(study.scenario())];
  const metrics = study.data.metrics
    .filter(({ topic, mean }) => topic === family && cells.some(([, cell]) => mean[cell]))
    .slice(0, 12);
  const lines = cells.map(([label, cell]) => ({
    key: study.keyOf(label),
    points: metrics.map((metric) => meanOf(study, metric, cell)),
  }));
  const xs = metrics.map(({ label }) => label);
  return (
    metrics.length > 1 &&
    estimateFigure(
      title,
      { xName: "", xs, isNumber: false, lines, units: metrics[0].units },
      `${study.where()}Means over the runs`,
    )
  );
}

export function tradeOffFigure(study: Study, xMetric: Metric, yMetric: Metric, controls?: Child): HTMLElement | false {
  if (study.data.cells.length === 1) return false;
  const [xs, ys] = [xMetric, yMetric].map((metric) => layoutAcross(study, (cell) => meanOf(study, metric, cell)));
  const xScale = scaleOf("x", xMetric.words, { ...xs, units: xMetric.units }, false);
  const yScale = scaleOf("y", yMetric.words, { ...ys, units: yMetric.units }, false);
  const series = xs.lines.map(({ key, points }, line) => ({
    type: "line" as const,
    ...key,
    symbolSize: points.length > 25 ? 5 : 9,
    lineStyle: { width: xs.isNumber ? 1 : 0 },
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
                xs.xName && `${xs.xName} ${xs.xs[at]}`,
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
  const caption = `${study.where(study.across)}A point for each ${xs.xName || study.data.along}.`;
  return figure(
    plot,
    xs.lines.map(({ key }) => key),
    caption,
    controls,
  );
}
