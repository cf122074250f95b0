import { card, type Child, note } from "../dom";
import { duration } from "../format";
import { distinct, placesWhere, sum } from "../lists";
import { dashboardLink } from "../run/job_story";
import { nobody, nodeRange } from "../run/run";
import { numberColumn, table, textColumn } from "../table";
import type { Inventory } from "./inventory";

/** The holds of each outage. Those that begin and end together for one reason are one. */
function outagesOf({ run, kind }: Inventory): number[][] {
  const { attempts, attemptOfHold, data } = run;
  const isOutage = (hold: number): boolean =>
    run.jobOf(hold) === nobody && run.nodesOf(hold).isNpu === (kind === "NPU");
  const outages = new Map<string, number[]>();
  for (const hold of placesWhere(attemptOfHold.length, isOutage)) {
    const attempt = attemptOfHold[hold];
    if (data.attempts.length[attempt] === 0) continue;
    const key = `${attempts.from[attempt]} ${attempts.to[attempt]} ${data.attempts.outage[attempt]}`;
    if (!outages.get(key)?.push(hold)) outages.set(key, [hold]);
  }
  return [...outages.values()];
}

function nodesText(numbers: number[]): string {
  const nodes = distinct(numbers).sort((a, b) => a - b);
  const isRange = nodes[nodes.length - 1] - nodes[0] + 1 === nodes.length;
  if (isRange) return nodeRange(nodes[0], nodes.length);
  return nodes.slice(0, 3).join(", ") + (nodes.length > 3 ? ` and ${nodes.length - 3} more` : "");
}

export function outagesPage(inventory: Inventory): Child {
  const { run, kind } = inventory;
  const { node, nodes, devices } = run.data.holds;
  const fromOf = ([hold]: number[]): number => run.attempts.from[run.attemptOfHold[hold]];
  return card(
    "Outages",
    note("All faults and planned downtimes of the run. Each leads to the overview at its start."),
    table<number[]>(
      outagesOf(inventory),
      [
        { title: "From", show: (holds) => dashboardLink(run, fromOf(holds), kind === "NPU"), sortBy: fromOf },
        numberColumn("For", ([hold]) => run.data.attempts.length[run.attemptOfHold[hold]], duration),
        textColumn("State", ([hold]) => run.outageOf(hold).name),
        textColumn("Nodes", (holds) => nodesText(holds.map((hold) => node[hold]))),
        textColumn("Pools", (holds) => distinct(holds.flatMap((hold) => run.nodesOf(hold).pools)).join(", ") || "–"),
        numberColumn(`${kind}s`, (holds) => sum(holds.map((hold) => nodes[hold] * devices[hold]))),
      ],
      { name: "outages", empty: `No ${kind} was ever down.` },
    ),
  );
}
