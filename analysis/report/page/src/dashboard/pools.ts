import { card, type Child, div, facts, h, note } from "../dom";
import { duration, percent, plain } from "../format";
import { distinct } from "../lists";
import { jobLink, type OpenJob, reasonOf } from "../run/job_story";
import { nobody, projectName } from "../run/run";
import { type Column, numberColumn, table, textColumn } from "../table";
import { clusterName, type Inventory, modelName, type Pool, type Stock, totalOf, usageOf } from "./inventory";

/** In whole numbers, so that no rounding moves a pool across a threshold. */
function usageBar({ used, total }: Pool): Child {
  const level = 100 * used < 33 * total ? "green" : 100 * used <= 66 * total ? "yellow" : "red";
  return div(
    "usage",
    h("span", { class: `meter ${level}` }, h("i", { style: `width:${(100 * used) / total}%` })),
    `${plain(used)}/${plain(total)}`,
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
  const link = ({ name }: Pool): Child => h("a", { href: `#dashboard/pools/${encodeURIComponent(name)}` }, name);
  return table(
    pools,
    [
      { title: "Pool", show: link, sortBy: ({ name }) => name },
      { title: "Project", show: ({ project }) => project ?? "Unassigned" },
      { title: "Type", show: (pool) => typesOf(inventory, pool) },
      { title: "Usage", show: usageBar, sortBy: usageOf, isWide: true },
      { title: "Status", show: status },
    ],
    { name: "pools", empty: `No ${inventory.kind} is in a pool. A node group joins one by its key "pools".` },
  );
}

function nodeTable(inventory: Inventory, stocks: Stock[]): HTMLElement {
  const range = ({ nodes: { first, count } }: Stock): string =>
    count > 1 ? `${first}–${first + count - 1}` : `${first}`;
  return table<Stock>(
    stocks,
    [
      textColumn("Nodes", range),
      textColumn("Cluster", ({ nodes }) => clusterName(nodes)),
      textColumn("Type", ({ nodes }) => modelName(nodes.model, inventory.kind)),
      textColumn("Pools", ({ nodes }) => nodes.pools.join(", ") || "–"),
      numberColumn("Devices", ({ total }) => total),
      numberColumn("In use", ({ used }) => used),
      numberColumn(inventory.unready.name, ({ failed }) => failed),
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
        ["Usage", div("usage", usageBar(pool), `(${percent(pool.used, pool.total)})`)],
        [inventory.unready.name, plain(totalOf(pool.stocks, "failed"))],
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
    pendingTable(
      inventory,
      inventory.pending().filter((wait) => run.data.jobs.pool[run.waits.job[wait]] === name),
      open,
    ),
  ];
}
