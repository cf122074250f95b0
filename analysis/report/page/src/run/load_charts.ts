import type { EChartsOption } from "echarts";
import { axisTooltip, type Key, Plot, valueAxis } from "../chart";
import { amount, unitFor } from "../format";
import { sum } from "../lists";
import { isNarrow } from "../theme";
import { nobody, type Run, wholeDevice } from "./run";
import { runFigure } from "./run_figure";
import type { Stretch, Viewport } from "./viewport";

const points = 240;

/** Intervals, each of which adds its weight to a level while it lasts. */
interface Level {
  from: Float64Array;
  to: Float64Array;
  weight: Float64Array;
}

/** The level's exact mean in each equal part of a stretch. */
function meansOf({ from, to, weight }: Level, stretch: Stretch): number[][] {
  const steps = new Float64Array(points + 2);
  const [origin, scale] = [stretch.from, points / stretch.length];
  const change = (time: number, by: number): void => {
    const place = Math.min(Math.max((time - origin) * scale, 0), points);
    const point = Math.floor(place);
    steps[point] += by * (point + 1 - place);
    steps[point + 1] += by * (place - point);
  };
  for (let at = 0; at < from.length; at++) {
    if (to[at] <= origin || from[at] >= stretch.to) continue;
    change(from[at], weight[at]);
    change(to[at], -weight[at]);
  }
  let level = 0;
  return Array.from({ length: points }, (_, point) => [
    origin + (point + 0.5) / scale,
    Math.max(Math.round((level += steps[point]) * 1e6) / 1e6, 0),
  ]);
}

/** What all the charts of some runs have in common. */
interface Subject {
  runs: Run[];
  keys: Key[];
  view: Viewport;
}

function levelFigure(
  { runs, keys, view }: Subject,
  title: string,
  units: string,
  levelOf: (run: Run) => Level,
): HTMLElement {
  const [{ clock }, levels] = [runs[0], runs.map(levelOf)];
  const unit = unitFor(1, units);
  const option = (): EChartsOption => ({
    xAxis: clock.axis(view.time.from, view.time.to, isNarrow() ? 4 : 5),
    yAxis: valueAxis(
      "y",
      units === "share" ? "capacity held" : "waiting jobs",
      unit,
      units === "share" ? { min: 0, max: 100, interval: 25 } : { minInterval: 1, splitNumber: 4 },
    ),
    tooltip: axisTooltip(
      (time) => clock.show(time),
      (value) => amount(value * unit.size, units),
    ),
    series: levels.map((level, place) => ({
      type: "line",
      ...keys[place],
      showSymbol: false,
      lineStyle: { width: 1.5 },
      data: meansOf(level, view.time),
    })),
  });
  const plot = new Plot(option(), title, 170);
  // The maps follow every frame of a drag; these charts follow a few times a second.
  let timer: number | undefined;
  view.listeners.push(() => {
    timer ??= setTimeout(() => {
      timer = undefined;
      if (plot.element.isConnected) plot.show(option());
    }, 120);
  });
  const names = runs.map(({ name }) => name).join(" and ");
  return runFigure(plot, keys, () => `${names}, ${clock.period(view.time.from, view.time.to)}`);
}

/** By what jobs hold, which with MIG is more than they asked for. */
function loadOf(run: Run, npus: boolean): Level {
  const { attempts, attemptOfHold, data } = run;
  const { nodes, devices, share } = data.holds;
  const capacity = sum(data.nodes.filter(({ isNpu }) => isNpu === npus).map((group) => group.count * group.devices));
  const weight = new Float64Array(attempts.job.length);
  attemptOfHold.forEach((attempt, hold) => {
    if (attempts.job[attempt] === nobody || devices[hold] === 0 || run.nodesOf(hold).isNpu !== npus) return;
    weight[attempt] += (100 * nodes[hold] * devices[hold] * share[hold]) / wholeDevice / capacity;
  });
  return { ...attempts, weight };
}

export function loadFigures(runs: Run[], keys: Key[], view: Viewport): HTMLElement[] {
  const subject = { runs, keys, view };
  const kinds = [false, true].filter((npus) => runs.some(({ data }) => data.nodes.some(({ isNpu }) => isNpu === npus)));
  return [
    levelFigure(subject, "Queue length", "jobs", ({ waits }) => ({ ...waits, weight: waits.job.map(() => 1) })),
    ...kinds.map((npus) => levelFigure(subject, npus ? "NPU load" : "GPU load", "share", (run) => loadOf(run, npus))),
  ];
}
