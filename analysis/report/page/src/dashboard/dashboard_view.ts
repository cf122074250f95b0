import { link, oneOf, remembered, tab } from "../address";
import type { Kind, Nodes } from "../data";
import { button, changing, type Child, div, dropDown, fill, h, live, note, swatch, switcher } from "../dom";
import { counted, percent, plain, second } from "../format";
import { clamp } from "../lists";
import { jobStory, type OpenJob } from "../run/job_story";
import type { Run } from "../run/run";
import { colorAt } from "../theme";
import { capacityPage, namedTrends } from "./capacity";
import { clusterDonut, projectDonut, typeDonut } from "./donuts";
import { Inventory, outageKey, outIn, totalOf } from "./inventory";
import { momentPicker } from "./moment_picker";
import { outagesPage } from "./outages";
import { pendingTable, poolPage, poolsPage, poolTable } from "./pools";

/** `run` is a run's number, and `time` is in seconds. `dashboardLink` sets these too. */
const state = remembered({ run: NaN, devices: oneOf(["", "GPU", "NPU"]), time: NaN, job: "" });

type Part = [name: string, count: number, color: string];

function statCard(label: string, page: string, value: string, parts: Part[]): HTMLElement {
  return h(
    "section",
    { class: "card stat", "aria-label": label },
    link(label, ["dashboard", page]),
    h("strong", {}, value),
    div(
      "parts",
      parts.map(([name, count, color]) => h("span", {}, swatch(color), `${name} `, h("b", {}, plain(count)))),
    ),
  );
}

function overview(inventory: Inventory, refresh: () => void): Child {
  const { stocks, kind, run, pending, outages } = inventory;
  const [total, used, idle] = [totalOf(stocks, "total"), totalOf(stocks, "used"), totalOf(stocks, "idle")];
  const asked = pending.reduce((devices, wait) => devices + run.data.jobs.devices[run.waits.job[wait]], 0);
  const { projects, models } = namedTrends(inventory);
  return [
    div(
      "grid thirds",
      statCard(`Total ${kind}s`, "pools", plain(total), [
        ["Ready", used + idle, colorAt(2)],
        ...outages.map((outage): Part => [outage.name, outIn(stocks, outage), outageKey(outage).color]),
      ]),
      statCard(`${kind} utilisation`, "capacity", percent(used, total), [
        ["Available", idle, colorAt(2)],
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
      h("header", {}, h("h3", {}, "Top pools"), link("View All", ["dashboard", "pools"])),
      poolTable(inventory, inventory.pools.slice(0, 5)),
    ),
  ];
}

function pageOf(inventory: Inventory, [page, pool]: string[], refresh: () => void, open: OpenJob): Child {
  if (page === "pools") return pool === undefined ? poolsPage(inventory) : poolPage(inventory, pool, open);
  if (page === "pending") return pendingTable(inventory, inventory.pending, open);
  if (page === "outages") return outagesPage(inventory);
  return page === "capacity" ? capacityPage(inventory, refresh) : overview(inventory, refresh);
}

function pageTabs({ outages, data }: Run, current = ""): HTMLElement {
  const pages = { "": "Overview", pools: "Pools", pending: "Pending", capacity: "Capacity" };
  const more = outages.length > 0 && !data.hasOwners ? { outages: "Outages" } : {};
  return h(
    "nav",
    { class: "pages" },
    Object.entries({ ...pages, ...more }).map(([page, title]) =>
      tab(title, page ? ["dashboard", page] : ["dashboard"], page === current),
    ),
  );
}

/** The controls stay in place while what is below them is built anew. */
function momentView(run: Run, kind: Kind, path: string[], controls: Child): Child {
  const [body, story] = [div("stack"), div("stack")];
  const middle = Math.round((run.window[0] + run.window[1]) / 2 / second);
  const now = (): number =>
    clamp(Math.round((Number.isNaN(state.time) ? middle : state.time) * second), run.data.start, run.data.end);
  const tell = (id: string): void => {
    state.job = id;
    fill(story, id && [jobStory(run, id, open), note(button("Close the story", () => tell(""), { class: "link" }))]);
  };
  const open = (id: string): void => {
    tell(id);
    story.scrollIntoView({ block: "nearest" });
  };
  const refresh = (): void => fill(body, pageOf(new Inventory(run, kind, now()), path, refresh, open));
  const picker = momentPicker(run, now(), (time) => {
    state.time = time / second;
    refresh();
  });
  refresh();
  tell(state.job);
  return [
    div("controls", controls, picker),
    pageTabs(run, path[0]),
    body,
    story,
    note(
      `The run has ${counted(run.arrivals.length, "job")}. Allocated means idle in a pool. Available means ready and ` +
        "idle on the card, and idle in no pool on the donut. A partly held device counts as one in use.",
    ),
  ];
}

/** GPUs, unless the cluster, or the pool that is open, has only NPUs. */
function usualKind({ data }: Run, [page, pool]: string[]): Kind {
  const isShown = ({ devices, pools }: Nodes): boolean =>
    devices > 0 && (page !== "pools" || pool === undefined || pools.includes(pool));
  const nodes = data.nodes.filter(isShown);
  return nodes.length > 0 && nodes.every(({ isNpu }) => isNpu) ? "NPU" : "GPU";
}

export function dashboardView(runs: Run[], path: string[]): Child {
  return live((refresh) => {
    const set = changing(state, refresh);
    const run = runs.find(({ about }) => about.run === state.run) ?? runs[1] ?? runs[0];
    const kind = state.devices || usualKind(run, path);
    const chooseRun = (place: number): void =>
      set({ run: runs[place].about.run, ...(runs[place].hasJobsOf(run) ? {} : { job: "" }) });
    return [
      h(
        "p",
        { class: "summary" },
        h("b", {}, "This is a simulation, "),
        "not a live cluster. Used means held by a job, however busy the job keeps the device.",
      ),
      momentView(run, kind, path, [
        switcher<Kind>("Devices", ["GPU", "NPU"], kind, (devices) => set({ devices })),
        dropDown(
          "Run",
          runs.map(({ name }) => name),
          runs.indexOf(run),
          chooseRun,
        ),
      ]),
    ];
  });
}
