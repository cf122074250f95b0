import type { Estimate, Metric } from "../data";
import { card, type Child, div, h, muted, note } from "../dom";
import { amount, capitalised, estimateParts, withUnit } from "../format";
import { present } from "../lists";
import { type Column, table, textColumn } from "../table";
import { metricLink } from "./controls";
import { changeUnits } from "./metric_charts";
import type { Study } from "./study";

function shown(value: Estimate | null, units: string, hasSign = false): Child {
  const [text, interval] = value ? estimateParts(value, units) : ["–", ""];
  return [hasSign && parseFloat(text) > 0 && "+", text, " ", h("span", { class: "muted together" }, interval)];
}

const changeOf = (metric: Metric, cell: number): Child =>
  shown(metric.change[cell], changeUnits(metric, metric.isRatio[cell]), !metric.isRatio[cell]);

export const carefulVerdicts =
  "Verdicts allow for the number of comparisons made, so they are more careful than any one interval.";

/** Why a row's ratio may not follow from its means, or its verdict from its interval. */
function howToRead(metrics: Metric[], cells: number[]): Child {
  const has = (test: (metric: Metric, cell: number) => unknown): boolean =>
    metrics.some((metric) => cells.some((cell) => test(metric, cell)));
  return [
    has(({ change, isRatio }, cell) => change[cell] && isRatio[cell]) &&
      " A ratio is the geometric mean over pairs of runs, so it can differ from the ratio of the means.",
    has(({ verdict }, cell) => verdict[cell] === "undecided") && ` ${carefulVerdicts}`,
  ];
}

const pill = (verdict: string): HTMLElement => h("span", { class: `pill ${verdict}` }, verdict);

/** On one scale: if any cell has a ratio, all show one, and a difference stands beneath it. */
function changeColumn(study: Study, metric: Metric): Column<number> {
  const { change, isRatio, ratioOfMeans } = metric;
  const hasRatios = change.some((one, cell) => one && isRatio[cell]);
  const lacksRatio = (cell: number): boolean => hasRatios && !isRatio[cell] && present(change[cell]);
  const show = (cell: number): Child => {
    const own = changeOf(metric, cell);
    const ratio = ratioOfMeans[cell];
    const standIn = change[cell] && study.standInFor(metric, cell);
    return [
      lacksRatio(cell) ? [present(ratio) ? amount(ratio, "times") : "–", div("note", "difference ", own)] : own,
      standIn && div("note", `against ${standIn}`),
    ];
  };
  const sortBy = (cell: number): number | undefined =>
    lacksRatio(cell) ? (ratioOfMeans[cell] ?? undefined) : change[cell]?.[0];
  return { title: `against ${study.data.baseline}`, isWide: true, isNumber: true, show, sortBy };
}

function cellColumns(study: Study, metric: Metric): Column<number>[] {
  const { cells, keys, scenarios, along } = study.data;
  return [
    ...study.varied.map((key) => {
      const text = (cell: number): string => scenarios[cells[cell].scenario][key];
      const sortBy = (cell: number): string | number => keys[key].numbers[cells[cell].scenario] ?? text(cell);
      return { title: keys[key].name, show: text, sortBy };
    }),
    {
      title: along,
      show: (cell) => study.tag(cells[cell].label),
      sortBy: (cell) => study.labels.indexOf(cells[cell].label),
      isWide: study.varied.length < 2,
    },
    {
      title: "runs",
      isNumber: true,
      sortBy: (cell) => cells[cell].finished,
      show: (cell) => [
        String(cells[cell].finished),
        cells[cell].failed > 0 && muted(` (${cells[cell].failed} failed)`),
      ],
    },
    {
      title: metric.words,
      isWide: true,
      isNumber: true,
      sortBy: (cell) => metric.mean[cell]?.[0],
      show: (cell) => shown(metric.mean[cell], metric.units),
    },
    changeColumn(study, metric),
    {
      ...textColumn("verdict", (cell: number) => metric.verdict[cell]),
      isWide: true,
      show: (cell) => [pill(metric.verdict[cell]), metric.couldBeBest[cell] && " ★"],
    },
  ];
}

export function cellTable(study: Study, metric: Metric): HTMLElement {
  const { cells } = study.data;
  const columns = cellColumns(study, metric);
  const scales = new Set(metric.isRatio.filter((_, cell) => metric.change[cell]));
  const classOf = (cell: number): string => (cells[cell].saturated ? "hatched" : "");
  return card(
    "Every cell",
    note(
      metric.mean.some((mean) => present(mean?.[1])) ? "Means with 95% intervals." : "Means.",
      howToRead([metric], [...cells.keys()]),
      scales.size > 1 && " Where a run is at 0, the ratio is that of the means, and the verdict is on the difference.",
      metric.couldBeBest.includes(true) && " ★ could be the best in its scenario.",
      cells.some(({ saturated }) => saturated) && " Hatched is saturated.",
    ),
    table([...cells.keys()], study.labels.length > 1 ? columns : columns.slice(0, -2), { name: "cells", classOf }),
  );
}

/** Several metrics in the chosen scenario: the baseline's amounts, and those of the best other by the first metric. */
export function amountsCard(study: Study, metrics: Metric[]): HTMLElement | false {
  const scenario = study.scenario();
  if (scenario === undefined || metrics.length === 0) return false;
  const [first] = metrics;
  const cells = [...study.cellsOf(scenario)];
  const merit = (cell: number): number => (first.better === "lower" ? -1 : 1) * (first.mean[cell]?.[0] ?? NaN);
  const rival = cells
    .filter(([label, cell]) => label !== first.baselines[scenario] && first.mean[cell])
    .sort(([, a], [, b]) => Number(first.couldBeBest[b]) - Number(first.couldBeBest[a]) || merit(b) - merit(a))
    .at(0);
  const sides = [cells.find(([label]) => label === first.baselines[scenario]), rival].filter(present);
  const columns: Column<Metric>[] = [
    {
      title: "metric",
      isWide: true,
      show: (metric) => metricLink(capitalised(withUnit(metric.words, metric.units)), metric),
    },
    ...sides.map(([title, cell]) => ({
      title,
      isNumber: true,
      show: ({ mean, units }: Metric) => (mean[cell] ? amount(mean[cell][0], units) : "–"),
    })),
  ];
  if (rival) {
    const [, cell] = rival;
    columns.push(
      { title: "change", isNumber: true, show: (metric) => changeOf(metric, cell) },
      { title: "verdict", show: (metric) => pill(metric.verdict[cell]) },
    );
  }
  return card(
    "The amounts",
    note(
      `${study.where()}Means over the runs.`,
      rival && cells.length > 2 && ` By ${first.words}, ${rival[0]} is the best of the baseline's rivals.`,
      rival && howToRead(metrics, [rival[1]]),
    ),
    table(metrics, columns, { classOf: () => "amounts" }),
  );
}
