import type { EChartsOption, LineSeriesOption } from "echarts";
import { remembered } from "../address";
import { axisTooltip, band, Plot, valueAxis } from "../chart";
import type { Trend } from "../data";
import { card, type Child, div, dropDown, muted, note } from "../dom";
import { amount, duration, plain, withDecimals } from "../format";
import { projectName } from "../run/run";
import { runFigure } from "../run/run_figure";
import { type Column, table } from "../table";
import { colorAt, ink } from "../theme";
import { type Inventory, modelName } from "./inventory";

const state = remembered({ forecast: 0 }, "capacity.");

/** The trends by project and by model, under the names that the page shows. */
export function namedTrends({ run, kind }: Inventory): { projects: Trend[]; models: Trend[] } {
  const { projects, models } = run.data.trends[kind];
  return {
    projects: projects.map((trend) => ({ ...trend, name: projectName(trend.name) })),
    models: models.map((trend) => ({ ...trend, name: modelName(trend.name, kind) })),
  };
}

function lineOf({ run }: Inventory, { name, held }: Trend, color: string): LineSeriesOption {
  const [from, to] = run.window;
  const data = held.map((devices, point) => [from + ((point + 0.5) / held.length) * (to - from), devices]);
  return { type: "line", name, color, showSymbol: false, data };
}

function marks(data: object[]): LineSeriesOption {
  const label = { formatter: "{b}", color: ink("muted"), textBorderWidth: 0 };
  const lineStyle = { color: ink("muted"), type: "dotted" } as const;
  return { type: "line", markLine: { silent: true, symbol: "none", label, lineStyle, data } };
}

const tooltipOf = ({ run }: Inventory): EChartsOption["tooltip"] =>
  axisTooltip(
    (time) => run.clock.show(time),
    (devices) => amount(devices, ""),
  );

function stackFigure(inventory: Inventory, title: string, trends: Trend[]): HTMLElement {
  const keys = trends.map(({ name }, place) => ({ name, color: colorAt(place) }));
  const areas = trends.map((trend, place) => ({
    ...lineOf(inventory, trend, keys[place].color),
    stack: "all",
    areaStyle: { opacity: 0.85 },
    lineStyle: { width: 0 },
  }));
  const series = [...areas, marks([{ name: "moment", xAxis: inventory.time }])];
  const { clock, window } = inventory.run;
  const option = { xAxis: clock.axis(...window), yAxis: valueAxis("y", ""), tooltip: tooltipOf(inventory), series };
  return runFigure(
    new Plot(option, title, 260),
    keys,
    () => inventory.caption,
    `${inventory.kind}s held. A shared device counts by its shares.`,
  );
}

function forecastFigure(inventory: Inventory, trend: Trend, picker: Child): HTMLElement {
  const { run, kind, time } = inventory;
  const [from, to] = run.window;
  const block = (to - from) / run.data.forecastBlocks;
  const ahead = trend.forecast.map((values, step) => [to + (step - 0.5) * block, ...values]);
  const [held, forecast] = [
    { name: trend.name, color: colorAt(0) },
    { name: "forecast", color: colorAt(1) },
  ];
  const series = [
    lineOf(inventory, trend, held.color),
    band(
      forecast,
      ahead.map(([at, , low, high]) => [at, low, high]),
    ),
    {
      type: "line",
      ...forecast,
      showSymbol: false,
      lineStyle: { type: "dashed" },
      data: ahead.map((at) => at.slice(0, 2)),
    } satisfies LineSeriesOption,
    marks([{ name: "moment", xAxis: time }]),
  ];
  const yAxis = valueAxis("y", "", undefined, { min: 0, max: trend.capacity, interval: trend.capacity / 4 });
  const xAxis = run.clock.axis(from, ahead[ahead.length - 1][0]);
  return runFigure(
    new Plot({ xAxis, yAxis, tooltip: tooltipOf(inventory), series }, "Trend and forecast"),
    [held, forecast],
    () => `${trend.name}. ${inventory.caption}`,
    `${kind}s held, of ${plain(trend.capacity)}. The forecast is a straight line through the means of the whole run's ` +
      `${run.data.forecastBlocks} periods of ${duration(block)}, with a 95% band for one more such mean.`,
    picker,
  );
}

function outlook({ run, kind }: Inventory, by: string, trends: Trend[], ...more: Column<Trend>[]): HTMLElement {
  const [from, to] = run.window;
  const block = (to - from) / run.data.forecastBlocks;
  const forecastOf = ({ forecast }: Trend): Child => {
    const [value, low, high] = forecast[forecast.length - 1].map((devices) => withDecimals(devices ?? 0, 1));
    return [value, " ", muted(`[${low}, ${high}]`)];
  };
  const then = to + (run.data.trends[kind].total.forecast.length - 1.5) * block;
  return card(
    `Outlook by ${by.toLowerCase()}`,
    note(`${kind}s held around ${run.clock.show(then)}, if the trend goes on.`),
    table(trends, [
      { title: by, show: ({ name }) => name },
      { title: "Forecast", show: forecastOf, isNumber: true },
      ...more,
    ]),
  );
}

export function capacityPage(inventory: Inventory, refresh: () => void): Child {
  const { run, kind } = inventory;
  if (inventory.stocks.length === 0) return card("Capacity", note(`This cluster has no ${kind}s.`));
  const { projects, models } = namedTrends(inventory);
  const total = { ...run.data.trends[kind].total, name: `All ${kind}s` };
  const trends = [total, ...projects, ...models];
  const trend = trends[state.forecast] ?? total;
  const picker = dropDown(
    "Forecast for",
    trends.map(({ name }) => name),
    trends.indexOf(trend),
    (place) => {
      state.forecast = place;
      refresh();
    },
  );
  const capacity = { title: "Capacity", show: (one: Trend) => plain(one.capacity), isNumber: true };
  return [
    forecastFigure(inventory, trend, picker),
    projects.length > 0 &&
      div("grid", stackFigure(inventory, "By project", projects), stackFigure(inventory, "By model", models)),
    div(
      "grid",
      projects.length > 0 && outlook(inventory, "Project", projects),
      outlook(inventory, "Model", [total, ...models], capacity),
    ),
  ];
}
