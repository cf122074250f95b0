import { type Axis, axisTooltip, categoryAxis, figure, type Key, markedAxis, Plot, upTo, valueAxis } from "../chart";
import type { Curve } from "../data";
import { card, type Child, div, h, note } from "../dom";
import { amount, counted, percent, plain, gistOf, roundDuration, type Unit, unitFor } from "../format";
import { largest, present, sum } from "../lists";
import { logTitle } from "./estimate_chart";
import type { Study } from "./study";

interface Row {
  label: string;
  cell: number;
  values: (number | null)[];
}

/** The chosen scenario's cells that have any of the curve. */
function rowsOf(study: Study, curve: Curve): Row[] {
  return [...study.cellsOf(study.scenario())]
    .map(([label, cell]) => ({ label, cell, values: curve.cells[cell] ?? [] }))
    .filter(({ values }) => values.some(present));
}

function basis(study: Study, rows: Row[]): string {
  const most = largest(rows.map(({ cell }) => study.data.cells[cell].finished));
  const { curveRuns } = study.data;
  if (most === 1) return `${study.where()}One run.`;
  return `${study.where()}Mean of ${most > curveRuns ? "the first " : ""}${counted(Math.min(most, curveRuns), "run")}.`;
}

const absent = (title: string, controls?: Child): HTMLElement =>
  card(
    title,
    div("controls", controls),
    note(
      "Nothing to draw for this choice: it did not run, has no such values, or was left out to keep the page small.",
    ),
  );

/** Runs open their windows at different moments, so a mean curve cannot keep the clock of one. */
const elapsed = "time since measuring began";

/** What a series runs along: time, or in a fill the capacity asked for. */
function progressOf(study: Study, cell: number): { name: string; unit: Unit; at: (point: number) => number } {
  const times = study.data.series.find(({ name }) => name === "time")?.cells[cell]?.filter(present);
  if (!times?.length) return { name: "GPU capacity requested", unit: unitFor(1, "share"), at: (point) => point / 100 };
  return { name: elapsed, unit: unitFor(largest(times), "s"), at: (point) => times[point] };
}

/** Puts a series' symbol, if it has one, on every tenth point of its line. */
const sparseMarks = (symbol?: string): object => ({
  symbol: symbol ?? "circle",
  showSymbol: present(symbol),
  emphasis: { focus: symbol ? "series" : "none" },
  ...(symbol && { symbolSize: (_: unknown, { dataIndex }: { dataIndex: number }) => (dataIndex % 10 === 0 ? 7 : 0) }),
});

interface Course {
  /** The title of the y axis. */
  words: string;
  units: string;
  /** Stacks the rows, on an axis that reaches this. */
  stackedUpTo?: number;
  /** The share of the course to leave out at its start. */
  skip?: number;
}

/** Lines over a run's course. */
export function courseFigure(
  study: Study,
  title: string,
  rows: (Row & Omit<Key, "name">)[],
  { words, units, stackedUpTo, skip = 0 }: Course,
): HTMLElement {
  const { name, unit: xUnit } = progressOf(study, rows[0].cell);
  const unit = unitFor(largest(rows.flatMap(({ values }) => values.filter(present))), units);
  const isDashed = (cell: number): boolean => !stackedUpTo && study.data.cells[cell].saturated;
  const series = rows.map(({ label, cell, values, color, symbol }) => {
    const { at } = progressOf(study, cell);
    const look = stackedUpTo
      ? { stack: "all", areaStyle: { opacity: 0.85 }, lineStyle: { width: 0 } }
      : { lineStyle: { width: 1.75, type: isDashed(cell) ? ("dashed" as const) : ("solid" as const) } };
    const data = values
      .map((value, point) => [at(point) / xUnit.size, value === null ? null : value / unit.size])
      .slice(Math.round((skip * (values.filter(present).length - 1)) / 10) * 10)
      .filter(([, value]) => stackedUpTo || value !== null);
    return { type: "line" as const, name: label, color, ...sparseMarks(symbol), data, ...look };
  });
  const xAxis = valueAxis("x", name, xUnit, { min: skip > 0 ? "dataMin" : 0, max: "dataMax" });
  const plot = new Plot(
    {
      xAxis: { ...xAxis, axisLabel: { ...xAxis.axisLabel, showMaxLabel: name !== elapsed } } as Axis,
      yAxis: valueAxis("y", words, unit, stackedUpTo ? upTo(stackedUpTo / unit.size) : { scale: skip > 0 }),
      tooltip: axisTooltip(
        (x) => amount(x, "") + xUnit.suffix,
        (y) => amount(y * unit.size, units),
      ),
      series,
    },
    title,
    260,
  );
  return figure(
    plot,
    rows.map(({ label, color, symbol }) => ({ name: label, color, symbol })),
    basis(study, rows) + (rows.some(({ cell }) => isDashed(cell)) ? " Dashed lines are saturated." : ""),
  );
}

/** A chart's title, and that of its y axis. */
const seriesTitles = new Map([
  ["gpu_utilization", ["Allocation curves", "GPU capacity held"]],
  ["fragmentation", ["Fragmentation", "free capacity of no use"]],
  ["stranded", ["Course of the stranded capacity", "stranded capacity"]],
  ["queue_length", ["Queue length", "waiting jobs"]],
  ["idle_no_host_memory", ["Idle for lack of host memory", "GPU capacity"]],
  ["power", ["Power", "power"]],
]);

export function seriesFigure(study: Study, curve: Curve, ownTitle?: string, skip = 0): HTMLElement {
  const { name, units } = curve;
  const [usual, words] = seriesTitles.get(name) ?? [
    gistOf(curve),
    study.metric(name)?.words ?? name.replace(/_/g, " "),
  ];
  const title = ownTitle ?? usual;
  const rows = rowsOf(study, curve).map((row) => ({ ...row, ...study.keyOf(row.label) }));
  return rows.length > 0 ? courseFigure(study, title, rows, { words, units, skip }) : absent(title);
}

/** Placements part only as the cluster fills, so this shows the last part of their curves. */
export const fillingFigure = (study: Study, allocation: Curve): HTMLElement =>
  seriesFigure(study, allocation, "Allocation as the cluster fills", 0.65);

export const isAllZero = ({ cells }: Curve): boolean => !Object.values(cells).some((values) => values?.some(Boolean));

function binNames({ edges, edgeUnits }: Curve): string[] {
  const isCount = edges.slice(1).every((edge, bin) => edge - edges[bin] === 1);
  const show = (edge: number): string => (edgeUnits === "share" ? percent(edge, 1) : plain(edge));
  // A bin of one thousandth holds one value of a share: none of a GPU, or all of it.
  const isExact = (bin: number): boolean => edgeUnits === "share" && edges[bin + 1] - edges[bin] < 0.0015;
  const range = (bin: number): string => `${show(edges[bin]).replace("%", "")}–${show(edges[bin + 1])}`;
  return edges
    .slice(0, -1)
    .map((edge, bin) => (isCount ? plain(Math.ceil(edge)) : isExact(bin) ? show(edge) : range(bin)));
}

/** A chart's title, that of its x axis, and what it counts if that is not the run's course. */
const histogramNames = new Map([
  ["free_gpus_per_node", ["Free GPUs per node", "free GPUs on a node", "nodes"]],
  ["free_share_per_gpu", ["Free share per GPU", "free share of a GPU", "GPUs"]],
  ["fragmentation", ["Distribution of fragmentation", "share of the free capacity that is of no use"]],
]);

export function histogramFigure(study: Study, curve: Curve): HTMLElement {
  const [title, xName, things] = histogramNames.get(curve.name) ?? [gistOf(curve), curve.edgeUnits];
  const rows = rowsOf(study, curve);
  if (rows.length === 0) return absent(title);
  const bins = binNames(curve);
  const series = rows.map(({ label, values }) => {
    const total = sum(values.filter(present));
    const data = values.map((count, bin) => ({
      value: (100 * (count ?? 0)) / total,
      tip: () => [h("b", {}, label), `${bins[bin]}: ${percent(count ?? 0, total)}`],
    }));
    return { type: "bar" as const, name: label, color: study.keyOf(label).color, barGap: 0, data };
  });
  const course = study.data.mode === "fill" ? "arrivals" : "time";
  const yAxis = valueAxis("y", `share of the ${things || course}`, unitFor(1, "share"));
  const option = { xAxis: categoryAxis("x", xName, bins), yAxis, series };
  return figure(
    new Plot(option, title, 260),
    rows.map(({ label }) => study.keyOf(label)),
    basis(study, rows) + (things ? ` Averaged over the ${course}.` : ""),
  );
}

const waitMarks = [1, 60, 3600, 86400, 30 * 86400];

/** The share of jobs beyond each edge of a histogram of waits. Saturated cells have no lasting distribution. */
export function waitTailFigure(study: Study, curve: Curve, controls: Child): HTMLElement {
  const title = "Jobs that waited at least so long";
  const all = rowsOf(study, curve).filter(({ values }) => values.some(Boolean));
  const rows = all.filter(({ cell }) => !study.data.cells[cell].saturated);
  if (rows.length === 0) return absent(title, controls);
  if (rows.every(({ values }) => !values.slice(1).some(Boolean)))
    return card(title, div("controls", controls), note("None of these jobs waited as long as a second."));
  const series = rows.map(({ label, values }) => {
    const counts = values.map((count) => count ?? 0);
    const data = counts
      .slice(1)
      .map((_, bin) => [Math.log10(curve.edges[bin + 1]), (100 * sum(counts.slice(bin + 1))) / sum(counts)]);
    const { color, symbol } = study.keyOf(label);
    return { type: "line" as const, name: label, color, ...sparseMarks(symbol), data };
  });
  const marks = new Map(waitMarks.map((seconds) => [Math.log10(seconds), roundDuration(seconds)]));
  const last = largest([2, ...series.flatMap(({ data }) => data.filter(([, y]) => y > 0).map(([x]) => x))]);
  const plot = new Plot(
    {
      xAxis: markedAxis("x", logTitle("wait"), [...marks.keys()], (x) => marks.get(x) ?? "", {
        min: 0,
        max: last + 0.3,
      }),
      yAxis: valueAxis("y", "share of jobs", unitFor(1, "share")),
      tooltip: axisTooltip(
        (x) => `At least ${amount(10 ** x, "s")}`,
        (y) => amount(y / 100, "share"),
      ),
      series,
    },
    title,
  );
  const caption = `Jobs: ${curve.label}. ${basis(study, rows)}${rows.length < all.length ? " Saturated cells are left out." : ""}`;
  return figure(
    plot,
    rows.map(({ label }) => study.keyOf(label)),
    caption,
    controls,
  );
}
