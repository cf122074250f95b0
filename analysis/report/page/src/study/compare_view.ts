import { oneOf, remembered } from "../address";
import { changing, type Child, div, dropDown, live, note, switcher } from "../dom";
import { counted } from "../format";
import { metricPicker, scenarioControls, summaryOf } from "./controls";
import { isAllZero, seriesFigure, waitTailFigure } from "./curve_charts";
import { cautions } from "./findings_view";
import { changesFigure, familyFigure, meansFigure, tradeOffFigure } from "./metric_charts";
import { cellTable } from "./metric_tables";
import type { Study } from "./study";
import { winnerMap } from "./winner_map";

const scales = { Auto: undefined, Linear: false, Log: true };

export function compareView(study: Study): Child {
  const { metrics, histograms, metricsLeftOut } = study.data;
  const names = metrics.map(({ name }) => name);
  const waits = histograms.filter(({ topic }) => topic === "wait by class");
  const queue = study.data.series.find((curve) => curve.name === "queue_length" && !isAllZero(curve));
  const classes = waits.map(({ label }) => label);
  const state = remembered({
    metric: oneOf(names),
    versus: oneOf(["", ...names]),
    jobs: oneOf(classes),
    scale: oneOf(["Auto", "Linear", "Log"]),
  });
  return live((refresh) => {
    const set = changing(state, refresh);
    const metric = metrics[names.indexOf(state.metric)];
    const others = metrics.filter((one) => one !== metric);
    const versus = state.versus || metric.conclusions.prices.at(0);
    const other = others.find(({ name }) => name === versus) ?? others.at(0);
    const [log, jobs] = [scales[state.scale], classes.indexOf(state.jobs)];
    return [
      div(
        "controls",
        metricPicker("Metric", metrics, metric.name, (name) => set({ metric: name })),
        scenarioControls(study, refresh),
        switcher("Scale", ["Auto", "Linear", "Log"], state.scale, (scale) => set({ scale })),
      ),
      summaryOf(metric),
      metricsLeftOut > 0 &&
        note(`To keep the page small, it leaves out ${counted(metricsLeftOut, "metric")}; farm compare has them all.`),
      div(
        "grid",
        meansFigure(study, metric, log),
        changesFigure(study, metric, log),
        winnerMap(study, metric),
        other &&
          tradeOffFigure(study, other, metric, {
            log,
            controls: metricPicker("Trade off with", others, other.name, (name) => set({ versus: name })),
          }),
        waits.length > 0 &&
          waitTailFigure(
            study,
            waits[jobs],
            dropDown("Jobs", classes, jobs, (place) => set({ jobs: classes[place] })),
          ),
        queue && seriesFigure(study, queue),
        familyFigure(study, "wait by class", "job type and size", log),
        familyFigure(study, "wait by project", "project", log),
      ),
      cautions(metric.findings),
      cellTable(study, metric),
    ];
  });
}
