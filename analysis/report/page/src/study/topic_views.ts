import { oneOf, remembered } from "../address";
import type { Metric, Quantity } from "../data";
import { changing, type Child, div, h, live, note, switcher } from "../dom";
import { present } from "../lists";
import { scenarioControls, summaryOf } from "./controls";
import { fillingFigure, histogramFigure, isAllZero, seriesFigure } from "./curve_charts";
import { changesFigure, meansFigure, tradeOffFigure } from "./metric_charts";
import { amountsCard } from "./metric_tables";
import { hostMemory, strandedByCause } from "./stranded";
import { isAlwaysZero, type Study } from "./study";

/** Metrics and curves that get a view of their own. */
export interface Topic {
  title: string;
  /** A study has the topic if it has this metric. */
  sign: string;
  /** The view speaks first of the study's main metric if that is of its topic, or else of this, or else of `sign`. */
  lead: string;
  id: Quantity["topic"];
}

export const topics: Topic[] = [
  { id: "energy", title: "Energy", sign: "power_mean", lead: "energy" },
  { id: "grid", title: "Grid", sign: "owner_changes", lead: "guest_throughput" },
  { id: "failures", title: "Failures", sign: "faults", lead: "goodput" },
];

const state = remembered({ show: oneOf(["Means", "Changes"]) });

const isEverNonZero = (metric: Metric): boolean => !isAlwaysZero(metric);

export function topicView(study: Study, { id, sign, lead }: Topic): Child {
  const has = ({ topic }: Quantity): boolean => topic === id;
  const { metrics, series, histograms } = study.data;
  const own = metrics.filter(has);
  const first = own.find((metric) => metric === metrics[0]) ?? study.metric(lead) ?? study.metric(sign) ?? own[0];
  const price = metrics.find((metric) => !has(metric));
  const rest = own.filter((metric) => metric !== first && isEverNonZero(metric));
  const zeros = own.filter((metric) => !isEverNonZero(metric)).map(({ words }) => words);
  return live((refresh) => [
    div(
      "controls",
      scenarioControls(study, refresh),
      study.labels.length > 1 &&
        switcher("Other metrics as", ["Means", "Changes"], state.show, (show) => changing(state, refresh)({ show })),
    ),
    summaryOf(first),
    amountsCard(study, [first, ...rest]),
    div(
      "grid",
      changesFigure(study, first),
      meansFigure(study, first),
      price && tradeOffFigure(study, first, price),
      series.filter(has).map((curve) => seriesFigure(study, curve)),
      rest.map((metric) => (state.show === "Changes" && changesFigure(study, metric)) || meansFigure(study, metric)),
      histograms.filter(has).map((curve) => histogramFigure(study, curve)),
    ),
    zeros.length > 0 && note(`Zero in every run: ${zeros.join("; ")}.`),
  ]);
}

export function fragmentationView(study: Study): Child {
  const { series, histograms } = study.data;
  const isOwn = ({ topic, name }: Quantity): boolean =>
    name === hostMemory || (!topic && name !== "time" && name !== "queue_length");
  const metrics = ["stranded_mean", "fragmentation_mean"]
    .map((name) => study.metric(name))
    .filter(present)
    .filter(isEverNonZero);
  const meaning =
    "Capacity is stranded when it is free but of no use to the workload's typical request. " +
    "Fragmentation is the same amount as a share of what is free.";
  return live((refresh) => [
    div("controls", scenarioControls(study, refresh)),
    metrics.length > 0
      ? summaryOf(metrics[0])
      : h("p", { class: "summary" }, h("b", {}, "No run stranded any capacity.")),
    note(meaning),
    div(
      "grid",
      metrics.map((metric) => meansFigure(study, metric)),
    ),
    strandedByCause(study),
    div(
      "grid",
      series.filter((curve) => isOwn(curve) && !isAllZero(curve)).map((curve) => seriesFigure(study, curve)),
      histograms
        .filter((curve) => isOwn(curve) && (metrics.length > 0 || curve.name !== "fragmentation"))
        .map((curve) => histogramFigure(study, curve)),
    ),
  ]);
}

/** Stands in for the views of a run, which a fill cannot have. */
export function fillView(study: Study): Child {
  const allocation = study.data.series.find(({ name }) => name === "gpu_utilization");
  const metrics = ["gpu_utilization", "jobs_dropped", "gpu_idle"].map((name) => study.metric(name)).filter(present);
  return live((refresh) => [
    div("controls", scenarioControls(study, refresh)),
    metrics.slice(0, 1).map(summaryOf),
    note(
      "A fill has no clock, so it has no waits, timeline or dashboard. Requests come one by one and never leave, and " +
        "one that fits nowhere is dropped. The amounts are those at the end of the fill.",
    ),
    amountsCard(study, metrics),
    div(
      "grid",
      allocation && [seriesFigure(study, allocation), fillingFigure(study, allocation)],
      metrics
        .slice(0, 2)
        .filter(isEverNonZero)
        .map((metric) => meansFigure(study, metric)),
    ),
  ]);
}
