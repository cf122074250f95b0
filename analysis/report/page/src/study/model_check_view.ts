import type { ModelCheck, ModelCheckRow } from "../data";
import { card, type Child, h, note } from "../dom";
import { unitFor, withDecimals } from "../format";
import { type Column, numberColumn, table, textColumn } from "../table";

const titles = { all: "All jobs", partition: "By partition", account: "By account", qos: "By QOS", size: "By size" };

function wait(seconds: number): string {
  const { suffix, size } = unitFor(seconds, "s");
  return withDecimals(seconds / size, seconds / size < 100 ? 1 : 0) + suffix;
}

const columns: Column<ModelCheckRow>[] = [
  textColumn("Group", (row) => row.group),
  numberColumn("Jobs", (row) => row.jobs),
  numberColumn("Recorded", (row) => row.recorded, wait),
  numberColumn("Simulated", (row) => row.simulated, wait),
  {
    title: "Noise band",
    show: ({ low, high }) => (low === null || high === null ? "" : `${wait(low)} to ${wait(high)}`),
    isNumber: true,
  },
  {
    title: "Verdict",
    show: (row) => (row.isOff ? [h("strong", {}, row.verdict), `: ${row.cause}`] : row.verdict),
    sortBy: (row) => row.verdict,
    isWide: true,
  },
];

export function modelCheckView({ subject, verdict, notes, rows }: ModelCheck): Child {
  return [
    card(
      "Does the model match the log?",
      h("p", {}, h("strong", {}, verdict)),
      h(
        "ul",
        {},
        notes.map((text) => h("li", {}, text)),
      ),
      note(`Mean waits of ${subject}.`),
    ),
    Object.entries(titles).map(([by, title]) => {
      const some = rows.filter((row) => row.by === by);
      return some.length > 0 && card(title, table(some, columns));
    }),
  ];
}
