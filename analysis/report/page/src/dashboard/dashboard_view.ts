import type { Kind } from "../data";
import { changing, type Child, div, dropDown, fill, h, live, note, swatch, switcher } from "../dom";
import { counted, moment, percent, plain, second } from "../format";
import { clamp } from "../lists";
import { jobStory } from "../run/job_story";
import { nameOfRun, type Run } from "../run/run";
import { colorAt } from "../theme";
import { capacityPage, namedTrends } from "./capacity";
import { clusterDonut, projectDonut, typeDonut } from "./donuts";
import { Inventory, totalOf } from "./inventory";
import { pendingTable, poolPage, poolsPage, poolTable } from "./pools";

const state = { run: 1, kind: undefined as Kind | undefined, time: undefined as number | undefined };
const pages = [
  ["", "Overview"],
  ["pools", "Pools"],
  ["pending", "Pending requests"],
  ["capacity", "Capacity"],
];

function statCard(label: string, page: string, value: string, parts: [string, number, string][]): HTMLElement {
  return h(
    "section",
    { class: "card stat", "aria-label": label },
    h("a", { href: `#dashboard/${page}` }, label),
    h("strong", {}, value),
    div(
      "parts",
      parts.map(([name, count, color]) => h("span", {}, swatch(color), `${name} `, h("b", {}, plain(count)))),
    ),
  );
}

function overview(inventory: Inventory, refresh: () => void): Child {
  const { stocks, kind, run } = inventory;
  const [total, used, failed] = [totalOf(stocks, "total"), totalOf(stocks, "used"), totalOf(stocks, "failed")];
  const pending = inventory.pending();
  const asked = pending.reduce((devices, wait) => devices + run.data.jobs.devices[run.waits.job[wait]], 0);
  const { projects, models } = namedTrends(inventory);
  return [
    div(
      "grid thirds",
      statCard(`Total ${kind}s`, "pools", plain(total), [
        ["Ready", total - failed, colorAt(2)],
        [inventory.unready.name, failed, inventory.unready.color],
      ]),
      statCard(`${kind} utilisation`, "capacity", percent(used, total), [
        ["Available", total - failed - used, colorAt(2)],
        ["In use", used, colorAt(0)],
      ]),
      statCard("Pending requests", "pending", plain(pending.length), [[`${kind}s asked for`, asked, colorAt(1)]]),
    ),
    div(
      "grid thirds",
      clusterDonut(inventory, refresh),
      projectDonut(
        inventory,
        projects.map(({ name }) => name),
        refresh,
      ),
      typeDonut(
        inventory,
        models.map(({ name }) => name),
      ),
    ),
    h(
      "section",
      { class: "card", "aria-label": "Top pools" },
      h("header", {}, h("h3", {}, "Top pools"), h("a", { href: "#dashboard/pools" }, "View All")),
      poolTable(inventory, inventory.pools.slice(0, 5)),
    ),
  ];
}

function pageOf(inventory: Inventory, [page, pool]: string[], refresh: () => void): Child {
  const story = div("stack");
  const open = (id: string): void => {
    fill(story, jobStory(inventory.run, id, open));
    story.scrollIntoView({ block: "nearest" });
  };
  if (page === "pools") return pool === undefined ? poolsPage(inventory) : [poolPage(inventory, pool, open), story];
  if (page === "pending") return [pendingTable(inventory, inventory.pending(), open), story];
  return page === "capacity" ? capacityPage(inventory, refresh) : overview(inventory, refresh);
}

/** The slider stays in place while what is below it is built anew. */
function momentView(run: Run, kind: Kind, path: string[], controls: Child): Child {
  const [body, clock] = [div("stack"), h("output")];
  const last = Math.ceil(run.data.end / second);
  const start = clamp(state.time ?? Math.round((run.window[0] + run.window[1]) / 2 / second), 0, last);
  const refresh = (): void => {
    const time = slider.valueAsNumber * second;
    fill(clock, moment(time));
    fill(body, pageOf(new Inventory(run, kind, time), path, refresh));
  };
  const input = (): void => {
    state.time = slider.valueAsNumber;
    refresh();
  };
  const slider = h("input", { type: "range", min: 0, max: last, value: start, "data-control": "Time", input });
  refresh();
  return [
    div("controls", controls, h("label", { class: "field wide" }, h("span", {}, "Time ", clock), slider)),
    h(
      "nav",
      { class: "pages" },
      pages.map(([page, title]) =>
        h("a", { href: `#dashboard/${page}`, "aria-current": page === (path[0] ?? "") && "page" }, title),
      ),
    ),
    body,
    note(
      `Replication ${run.data.replication}, with ${counted(run.arrivals.length, "job")}. Allocated means idle in a ` +
        "pool. Available means ready and idle on the card, and idle in no pool on the donut. A partly held device counts as one in use.",
    ),
  ];
}

export function dashboardView(runs: Run[], path: string[]): Child {
  return live((refresh) => {
    const set = changing(state, refresh);
    const run = runs[state.run] ?? runs[0];
    const kind = state.kind ?? (run.data.nodes.every(({ isNpu }) => isNpu) ? "NPU" : "GPU");
    return [
      h(
        "p",
        { class: "summary" },
        h("b", {}, "This is a simulation, "),
        "not a live cluster. Used means held by a job, however busy the job keeps the device.",
      ),
      momentView(run, kind, path, [
        switcher<Kind>("Devices", ["GPU", "NPU"], kind, (chosen) => set({ kind: chosen })),
        dropDown("Run", runs.map(nameOfRun), runs.indexOf(run), (place) => set({ run: place })),
      ]),
    ];
  });
}
