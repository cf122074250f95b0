import { link } from "../address";
import { figure, Plot } from "../chart";
import type { Estimate, ModelCheck, ModelCheckRow } from "../data";
import { card, type Child, h, note } from "../dom";
import { unitFor, withDecimals } from "../format";
import { present } from "../lists";
import { type Column, numberColumn, table, textColumn } from "../table";
import { colorAt } from "../theme";
import { type EstimateChart, estimateOption, heightOf, remarksOn } from "./estimate_chart";

const question = "Does the model match the log?";
const [mostDrawn, mostTold] = [16, 8];

const nameOf = ({ by, group }: ModelCheckRow): string =>
  by === "all" || by === "size" ? group : `${by === "qos" ? "QOS" : by} ${group}`;

/** Some of a row's waits, in one unit for the whole row. */
function waits({ recorded, simulated }: ModelCheckRow, ...seconds: number[]): string {
  const { suffix, size } = unitFor(Math.max(recorded, simulated), "s");
  return seconds.map((one) => withDecimals(one / size, size > 1 ? 2 : 1)).join("–") + suffix;
}

const waitColumn = (title: string, side: "recorded" | "simulated"): Column<ModelCheckRow> => ({
  ...numberColumn(title, (row: ModelCheckRow) => row[side]),
  show: (row) => waits(row, row[side]),
});

const columns: Column<ModelCheckRow>[] = [
  textColumn("Group", nameOf),
  numberColumn("Jobs", (row) => row.jobs),
  {
    ...textColumn("Verdict", (row: ModelCheckRow) => row.verdict),
    show: ({ verdict, isOff, cause }) => h("span", { class: isOff ? "pill worse" : "pill", title: cause }, verdict),
  },
  waitColumn("Recorded", "recorded"),
  waitColumn("Simulated", "simulated"),
  {
    title: "Noise band",
    show: (row) => (present(row.low) && present(row.high) ? waits(row, row.low, row.high) : "–"),
    isNumber: true,
  },
];

function waitsFigure(all: ModelCheckRow[], subject: string): HTMLElement {
  const rows = all.slice(0, mostDrawn);
  const line = (name: string, place: number, of: (row: ModelCheckRow) => Estimate): EstimateChart["lines"][0] => ({
    key: { name, color: colorAt(place), symbol: place ? "diamond" : "circle" },
    points: rows.map((row) => ({ estimate: of(row), saturated: false })),
  });
  const lines = [
    line("simulated", 0, ({ simulated, low, high }) => [simulated, low, high]),
    line("recorded", 1, ({ recorded }) => [recorded, null, null]),
  ];
  const chart = { xName: "group", xs: rows.map(nameOf), lines, words: "mean wait", units: "s" };
  const caption =
    `Simulated as ${subject}.` +
    (present(rows[0].low) ? " Whiskers are the noise bands." : "") +
    (all.length > rows.length ? ` These are the first ${rows.length} of ${all.length} rows.` : "");
  return figure(
    new Plot(estimateOption(chart), "Recorded and simulated waits", heightOf(chart)),
    lines.map(({ key }) => key),
    caption + remarksOn(chart),
  );
}

/** For the findings, which are only as good as the model. */
export const modelCheckCard = ({ verdict }: ModelCheck): HTMLElement =>
  card(question, h("p", {}, `${verdict} `, link("Open the model check ›", ["check"])));

export function modelCheckView({ subject, verdict, notes, rows: [all, ...groups] }: ModelCheck): Child {
  const off = groups.filter(({ isOff }) => isOff);
  const rows = [all, ...off, ...groups.filter(({ isOff }) => !isOff)];
  const faults = off
    .slice(0, mostTold)
    .map((row) => `Waits are ${row.verdict} for ${nameOf(row)}. Likely cause: ${row.cause}.`);
  return [
    card(
      question,
      note(`The model is ${subject}. As the study's first cell, it is taken for the real cluster.`),
      h("p", {}, h("strong", {}, verdict)),
      h(
        "ul",
        {},
        [...faults, ...notes].map((text) => h("li", {}, text)),
      ),
    ),
    waitsFigure(rows, subject),
    card("Mean wait by group", note("From being eligible to the first start."), table(rows, columns)),
  ];
}
