import { oneOf, remembered } from "../address";
import type { Estimate, Metric } from "../data";
import { card, changing, type Child, div, dropDown, h, live, muted, note, switcher } from "../dom";
import { counted, estimateParts } from "../format";
import { present } from "../lists";
import { type Column, table, textColumn } from "../table";
import { isAllZero, seriesFigure, waitTailFigure } from "./curve_charts";
import { cautions } from "./findings_view";
import { changesFigure, changeUnits, familyFigure, meansFigure, tradeOffFigure } from "./metric_charts";
import type { Study } from "./study";
import { winnerMap } from "./winner_map";

const scales = { Auto: undefined, Linear: false, Log: true };

function shown(value: Estimate | null, units: string): Child {
  const [text, interval] = value ? estimateParts(value, units) : ["–", ""];
  return [text, " ", muted(interval)];
}

function cellTable(study: Study, metric: Metric): HTMLElement {
  const { cells, keys, scenarios, along, baseline } = study.data;
  const columns: Column<number>[] = [
    ...study.varied.map((key) => {
      const { name, isNumber } = keys[key];
      const text = (cell: number): string => scenarios[cells[cell].scenario][key];
      return { title: name, show: text, sortBy: (cell: number) => (isNumber ? Number(text(cell)) : text(cell)) };
    }),
    {
      title: along,
      show: (cell) => study.tag(cells[cell].label),
      sortBy: (cell) => cells[cell].label,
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
      title: metric.name,
      isWide: true,
      isNumber: true,
      sortBy: (cell) => metric.mean[cell]?.[0],
      show: (cell) => shown(metric.mean[cell], metric.units),
    },
    {
      title: `against ${baseline}`,
      isWide: true,
      isNumber: true,
      sortBy: (cell) => metric.change[cell]?.[0],
      show: (cell) => {
        const standIn = metric.change[cell] && study.standInFor(metric, cell);
        const change = shown(metric.change[cell], changeUnits(metric, metric.isRatio[cell]));
        return [change, standIn && div("note", `against ${standIn}`)];
      },
    },
    {
      ...textColumn("verdict", (cell: number) => metric.verdict[cell]),
      isWide: true,
      show: (cell) => [
        h("span", { class: `pill ${metric.verdict[cell]}` }, metric.verdict[cell]),
        metric.couldBeBest[cell] && " ★",
      ],
    },
  ];
  const classOf = (cell: number): string => (cells[cell].saturated ? "hatched" : "");
  return card(
    "Every cell",
    note(
      metric.mean.some((mean) => present(mean?.[1])) ? "Means with 95% intervals." : "Means.",
      metric.couldBeBest.includes(true) && " ★ could be the best in its scenario.",
      cells.some(({ saturated }) => saturated) && " Hatched is saturated.",
    ),
    table([...cells.keys()], study.labels.length > 1 ? columns : columns.slice(0, -2), { name: "cells", classOf }),
  );
}

/** The choice of the x axis, and of each key's value. Only curves need a value of the key along that axis. */
export function scenarioControls(study: Study, refresh: () => void, hasCurves = true): Child {
  const { varied, across, data } = study;
  const names = varied.map((key) => data.keys[key].name);
  const set = changing(study, refresh);
  return [
    names.length > 1 && dropDown("Against", names, varied.indexOf(across), (place) => set({ across: varied[place] })),
    study.pickers(refresh, hasCurves ? undefined : across),
  ];
}

export const summaryOf = ({ conclusions: { headline, detail } }: Metric, more = ""): HTMLElement =>
  h("p", { class: "summary" }, h("b", {}, `${headline}. `), `${detail} ${more}`);

export function compareView(study: Study): Child {
  const { metrics, histograms, metricsLeftOut } = study.data;
  const names = metrics.map(({ name }) => name);
  const waits = histograms.filter(({ topic }) => topic === "wait by class");
  const queue = study.data.series.find((curve) => curve.name === "queue_length" && !isAllZero(curve));
  const classes = waits.map(({ label }) => label);
  const state = remembered({
    metric: oneOf(names),
    versus: oneOf([...names.slice(1), names[0]]),
    jobs: oneOf(classes),
    scale: oneOf(["Auto", "Linear", "Log"]),
  });
  return live((refresh) => {
    const set = changing(state, refresh);
    const metric = metrics[names.indexOf(state.metric)];
    const other = metrics[names.indexOf(state.versus)];
    return [
      div(
        "controls",
        dropDown("Metric", names, names.indexOf(state.metric), (place) => set({ metric: names[place] })),
        scenarioControls(study, refresh),
        switcher("Scale", ["Auto", "Linear", "Log"], state.scale, (scale) => set({ scale })),
      ),
      summaryOf(metric),
      metricsLeftOut > 0 &&
        note(`To keep the page small, it leaves out ${counted(metricsLeftOut, "metric")}; farm compare has them all.`),
      div(
        "grid",
        meansFigure(study, metric, scales[state.scale]),
        changesFigure(study, metric),
        winnerMap(study, metric),
        other &&
          tradeOffFigure(
            study,
            other,
            metric,
            dropDown("Trade off with", names, names.indexOf(state.versus), (place) => set({ versus: names[place] })),
          ),
        waits.length > 0 &&
          waitTailFigure(
            study,
            waits[classes.indexOf(state.jobs)],
            dropDown("Jobs", classes, classes.indexOf(state.jobs), (place) => set({ jobs: classes[place] })),
          ),
        queue && seriesFigure(study, queue),
        familyFigure(study, "Mean wait by job type and size", "wait by class"),
        familyFigure(study, "Mean wait by project", "wait by project"),
      ),
      cautions(metric.findings),
      cellTable(study, metric),
    ];
  });
}
