import type { Curve } from "../data";
import { card, type Child, div, note } from "../dom";
import { amount } from "../format";
import { largest, sum } from "../lists";
import { type Column, numberColumn, table } from "../table";
import { colorAt, grey } from "../theme";
import { courseFigure } from "./curve_charts";
import type { Study } from "./study";

/** Stranded capacity takes no account of host memory, so what is idle for lack of that is not a part of it. */
export const hostMemory = "idle_no_host_memory";

/** A part of one cell's stranded capacity. */
interface Part {
  label: string;
  color: string;
  cell: number;
  values: (number | null)[];
  /** The mean over the window, or in a fill the last value. */
  amount: number;
}

const jobsWithoutGpus = "jobs without GPUs";
const mostCharts = 12;

/** The parts add up to the whole. In a fill that needs one more, since requests for no GPU have no cause. */
function partsOf(study: Study, cell: number): Part[] {
  const { series, mode } = study.data;
  const isCause = ({ topic, name }: Curve): boolean =>
    topic === "idle cause" && ![hostMemory, "idle_usable"].includes(name);
  const curves = series
    .filter(isCause)
    .map(({ name, label, cells }, place) => ({ name, label, color: colorAt(place + 3), values: cells[cell] ?? [] }));
  if (mode !== "fill") {
    return curves.map((curve) => ({ ...curve, cell, amount: study.metric(curve.name)?.mean[cell]?.[0] ?? 0 }));
  }
  const whole = series.find(({ name }) => name === "stranded")?.cells[cell] ?? [];
  const rest = whole.map((all, point) => {
    const left = (all ?? 0) - sum(curves.map(({ values }) => values[point] ?? 0));
    return all === null ? null : left > 1e-5 ? left : 0; // Less is rounding.
  });
  const last = whole.map((all) => all !== null).lastIndexOf(true);
  return [...curves, { label: jobsWithoutGpus, color: grey, values: rest }].map((curve) => ({
    ...curve,
    cell,
    amount: curve.values[last] ?? 0,
  }));
}

type Split = { label: string; parts: Part[] };

function causesCard(study: Study, splits: Split[]): HTMLElement {
  const share = (value: number): string => amount(value, "share");
  const occurs = (place: number): boolean => splits.some(({ parts }) => parts[place].amount > 0);
  const causes = splits[0].parts.flatMap(({ label }, place) =>
    occurs(place) ? [numberColumn(label, ({ parts }: Split) => parts[place].amount, share)] : [],
  );
  const columns: Column<Split>[] = [
    { title: study.data.along, show: ({ label }) => study.tag(label), isWide: true },
    numberColumn("stranded", ({ parts }) => sum(parts.map((part) => part.amount)), share),
    ...causes,
  ];
  const hasRest = splits.some(({ parts }) => parts.some((part) => part.label === jobsWithoutGpus && part.amount > 0));
  return card(
    "Why capacity is stranded",
    note(
      `${study.where()}Shares of all GPU capacity`,
      study.data.mode === "fill"
        ? " when the fill ends. The means above are over all arrivals, from the empty cluster on."
        : ", as means over the runs.",
      hasRest && " To a request for no GPU, every free GPU counts as stranded: that part is “jobs without GPUs”.",
      splits.length > mostCharts && ` The charts below show the first ${mostCharts}.`,
    ),
    table(splits, columns, { name: "causes" }),
  );
}

/** A table of the causes, and a chart for each label, all on one scale. */
export function strandedByCause(study: Study): Child {
  const isDrawn = ({ values }: Part): boolean => values.some(Boolean);
  const splits = [...study.cellsOf(study.scenario())]
    .map(([label, cell]) => ({ label, parts: partsOf(study, cell) }))
    .filter(({ parts }) => parts.some(({ values }) => values.length > 0));
  const drawn = splits.filter(({ parts }) => parts.some(isDrawn)).slice(0, mostCharts);
  if (drawn.length === 0) return false;
  const totals = ({ parts }: Split): number[] =>
    parts[0].values.map((_, point) => sum(parts.map(({ values }) => values[point] ?? 0)));
  const course = { words: "stranded capacity", units: "share", stackedUpTo: largest(drawn.flatMap(totals)) };
  const figures = drawn.map(({ label, parts }) =>
    courseFigure(study, `Stranded capacity by cause: ${label}`, parts.filter(isDrawn), course),
  );
  return [causesCard(study, splits), div(figures.length === 3 ? "grid thirds" : "grid", figures)];
}
