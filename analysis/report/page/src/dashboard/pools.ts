import { link } from "../address";
import { card, type Child, div, facts, h, muted, note } from "../dom";
import { duration, percent, plain } from "../format";
import { distinct } from "../lists";
import { jobLink, type OpenJob, reasonOf } from "../run/job_story";
import { nobody, nodeRange, projectName } from "../run/run";
import { type Column, numberColumn, table, textColumn } from "../table";
import { clusterName, fullnessOf, type Inventory, modelName, outIn, type Pool, type Stock } from "./inventory";

/** The bar's colour goes by all that is not idle, in whole numbers, so that no rounding moves it across a threshold. */
function usageBar({ outages }: Inventory, { used, idle, total, stocks, pending }: Pool): Child {
  const taken = 100 * (total - idle);
  const level = taken < 33 * total ? "green" : taken <= 66 * total ? "yellow" : "red";
  const part = (count: number, classes = ""): Child =>
    h("i", { class: classes, style: `width:${(100 * count) / total}%` });
  const remarks = [
    ...outages.map((outage): [number, string] => [outIn(stocks, outage), outage.name.toLowerCase()]),
    [pending.length, "waiting"] as const,
  ].flatMap(([count, word]) => (count > 0 ? [`${plain(count)} ${word}`] : []));
  return div(
    "usage",
    h("span", { class: `meter ${level}` }, part(used), used + idle < total && part(total - used - idle, "out")),
    `${plain(used)}/${plain(total)}`,
    idle === 0 && (used < total || pending.length > 0) && [" ", h("span", { class: "pill exhausted" }, "Exhausted")],
    remarks.length > 0 && [" ", muted(remarks.join(", "))],
  );
}

const status = ({ project }: Pool): Child =>
  h("span", { class: project ? "pill yellow" : "pill green" }, project ? "Assigned" : "Unassigned");

const typesOf = (inventory: Inventory, pool: Pool): Child =>
  [...inventory.byModel(pool.stocks, ({ total }) => total)].map(([model, count], place, all) => [
    place > 0 && " ",
    h("span", { class: "together" }, `${model} ×${plain(count)}`, place + 1 < all.length && ","),
  ]);

export function poolTable(inventory: Inventory, pools: Pool[]): HTMLElement {
  return table(
    pools,
    [
      { title: "Pool", show: ({ name }) => link(name, ["dashboard", "pools", name]), sortBy: ({ name }) => name },
      { title: "Project", show: ({ project }) => project ?? "Unassigned" },
      { title: "Type", show: (pool) => typesOf(inventory, pool) },
      { title: "Usage", show: (pool) => usageBar(inventory, pool), sortBy: fullnessOf, isWide: true },
      { title: "Status", show: status },
    ],
    { name: "pools", empty: `No ${inventory.kind} is in a pool. A node group joins one by its key "pools".` },
  );
}

function nodeTable(inventory: Inventory, stocks: Stock[]): HTMLElement {
  return table<Stock>(
    stocks,
    [
      textColumn("Nodes", ({ nodes }) => nodeRange(nodes.first, nodes.count)),
      textColumn("Cluster", ({ nodes }) => clusterName(nodes)),
      textColumn("Type", ({ nodes }) => modelName(nodes.model, inventory.kind)),
      textColumn("Pools", ({ nodes }) => nodes.pools.join(", ") || "–"),
      numberColumn("Devices", ({ total }) => total),
      numberColumn("In use", ({ used }) => used),
      ...inventory.outages.map((outage) => numberColumn<Stock>(outage.name, (stock) => outIn([stock], outage))),
    ],
    { name: "nodes" },
  );
}

export function poolsPage(inventory: Inventory): Child {
  return [
    card(
      "All pools",
      note("A pool is assigned if every job that asks for it belongs to one project."),
      poolTable(inventory, inventory.pools),
    ),
    inventory.stocks.length > 0 && card("All nodes", nodeTable(inventory, inventory.stocks)),
  ];
}

function jobColumns({ run, kind }: Inventory, jobOf: (row: number) => number, open: OpenJob): Column<number>[] {
  const { id, project, devices } = run.data.jobs;
  return [
    { title: "Job", show: (row) => jobLink(run, jobOf(row), open), sortBy: (row) => id[jobOf(row)] },
    textColumn("Project", (row) => projectName(project[jobOf(row)])),
    numberColumn(`${kind}s`, (row) => devices[jobOf(row)]),
  ];
}

export function pendingTable(inventory: Inventory, waits: number[], open: OpenJob): HTMLElement {
  const { run, time } = inventory;
  const jobOf = (wait: number): number => run.waits.job[wait];
  return card(
    "Pending requests",
    table(
      waits,
      [
        ...jobColumns(inventory, jobOf, open),
        textColumn("Pool", (wait) => run.data.jobs.pool[jobOf(wait)] || "any"),
        numberColumn("Waiting for", (wait) => time - run.waits.from[wait], duration),
        { title: "Why", show: (wait) => reasonOf(run, run.spanAt(wait, time), open), isWide: true },
      ],
      { name: "pending", pageRows: 25, empty: "No request is waiting at this moment." },
    ),
  );
}

export function poolPage(inventory: Inventory, name: string, open: OpenJob): Child {
  const { run, holds, kind } = inventory;
  const pool = inventory.pools.find((candidate) => candidate.name === name);
  if (!pool) return card(`Pool ${name}`, note(`It has no ${kind}s.`));
  const running = distinct(
    holds.filter((hold) => run.nodesOf(hold).pools.includes(name)).map((hold) => run.jobOf(hold)),
  );
  return [
    card(
      `Pool ${name}`,
      facts([
        ["Project", pool.project ?? "Unassigned"],
        ["Status", status(pool)],
        ["Type", typesOf(inventory, pool)],
        ["Usage", usageBar(inventory, pool)],
        ["Idle", `${plain(pool.idle)} (${percent(pool.idle, pool.total)})`],
      ]),
      nodeTable(inventory, pool.stocks),
    ),
    card(
      "Running jobs",
      table(
        running.filter((job) => job !== nobody),
        [...jobColumns(inventory, (job) => job, open), numberColumn("Total wait", (job) => run.waited[job], duration)],
        { name: "running", pageRows: 15, empty: "No job runs here at this moment." },
      ),
    ),
    pendingTable(inventory, pool.pending, open),
  ];
}
