import type { Key } from "../chart";
import { button, changing, type Child, div, dropDown, fill, h, live, note, switcher } from "../dom";
import { duration, moment } from "../format";
import { distinct, largest } from "../lists";
import type { Study } from "../study/study";
import { grey } from "../theme";
import { coloringBy, colorings } from "./job_colors";
import { jobStory } from "./job_story";
import { loadFigures } from "./load_charts";
import { NodeMap } from "./node_map";
import { nameOfRun, type Run } from "./run";
import { Viewport } from "./viewport";
import { waitAccount, waitFigures } from "./wait_account";

const state = {
  left: 0,
  right: 1,
  coloring: "Wait" as (typeof colorings)[number],
  job: undefined as string | undefined,
  view: undefined as Viewport | undefined,
};

function keysOf(study: Study, runs: Run[]): Key[] {
  const keys = runs.map(({ about }) => study.keyOf(about.label));
  if (keys[0].name !== keys[1]?.name) return keys.map(({ name, color }) => ({ name, color }));
  return runs.map(({ about }, side) => ({ name: `run ${about.run}`, color: side === 0 ? keys[0].color : grey }));
}

function zoomControls(view: Viewport, [from, to]: [number, number]): Child {
  const action = (text: string, title: string, act: () => void): HTMLElement =>
    button(
      text,
      () => {
        act();
        view.changed();
      },
      { "aria-label": title, title, "data-control": title },
    );
  const group = (name: string, ...buttons: Child[]): Child => div("field", h("span", {}, name), div("switch", buttons));
  const { time, devices } = view;
  const fit = (start: number, end: number) => (): void => {
    time.show(start, end - start);
    devices.show(0, 1);
  };
  return [
    group(
      "Time",
      action("−", "Zoom out of time", () => time.zoom(2)),
      action("+", "Zoom into time", () => time.zoom(0.5)),
    ),
    group(
      "Nodes",
      action("−", "Zoom out of nodes", () => devices.zoom(2)),
      action("+", "Zoom into nodes", () => devices.zoom(0.5)),
    ),
    group(
      "Show",
      action("Window", "Show the measured window", fit(from, to)),
      action("All", "Show the whole run", fit(0, time.limit)),
    ),
  ];
}

/** Brings into view a job's life, from its arrival to its end in any of the runs. */
function showJob(view: Viewport, runs: Run[], id: string): void {
  const times = runs.flatMap((run) => {
    const job = run.data.jobs.id.indexOf(id);
    return job < 0 ? [] : [run.arrivals[job], run.attempts.to[run.attempts.job.lastIndexOf(job)] ?? run.arrivals[job]];
  });
  if (times.length === 0) return;
  const length = largest(times) - times[0];
  view.time.show(times[0] - length / 4, 1.5 * length);
  view.devices.show(0, 1);
}

function pairView(study: Study, runs: Run[], controls: Child): Child {
  const view = (state.view ??= new Viewport(runs[0].window, largest(runs.map(({ data }) => data.end))));
  const [stories, range] = [div("grid"), h("span", { id: "range" })];
  const showRange = (): void => fill(range, `Showing ${duration(view.time.length)} from ${moment(view.time.from)}. `);
  view.listeners = [showRange];
  const tell = (id: string | undefined): void => {
    state.job = id;
    search.value = id ?? "";
    maps.forEach((map) => map.highlight(id));
    fill(stories, id !== undefined && runs.map((run) => jobStory(run, id, goTo)));
    view.changed();
  };
  const open = (id: string): void => {
    tell(id);
    stories.scrollIntoView({ block: "nearest" });
  };
  const goTo = (id: string): void => {
    showJob(view, runs, id);
    open(id);
  };
  const change = (): void => (search.value.trim() ? goTo(search.value.trim()) : tell(undefined));
  const search = h("input", { type: "search", placeholder: "id", size: 8, "data-control": "Job", change });
  const coloring = coloringBy(state.coloring, runs);
  const maps = runs.map((run) => new NodeMap(run, view, coloring, open));
  tell(state.job);
  showRange();
  return [
    div(
      "controls",
      controls,
      zoomControls(view, runs[0].window),
      h("label", { class: "field" }, h("span", {}, "Find a job"), search),
    ),
    note(
      range,
      "Drag a map to pan. Ctrl and the wheel zoom time, Shift and the wheel nodes. Click a job for its story.",
    ),
    div("grid thirds", loadFigures(runs, keysOf(study, runs), view)),
    div(
      "grid",
      maps.map((map) => map.element),
    ),
    stories,
    div(
      "grid",
      runs.map((run) => waitAccount(run, goTo)),
    ),
    div("grid", waitFigures(runs)),
  ];
}

export function runView(study: Study, all: Run[]): Child {
  const names = all.map(nameOfRun);
  return live((refresh) => {
    const set = changing(state, refresh);
    const runs = distinct([state.left, state.right])
      .filter((place) => place < all.length)
      .map((place) => all[place]);
    return pairView(study, runs, [
      all.length > 2 && dropDown("Left", names, state.left, (left) => set({ left, view: undefined })),
      all.length > 2 && dropDown("Right", names, state.right, (right) => set({ right, view: undefined })),
      switcher("Colour by", [...colorings], state.coloring, (coloring) => set({ coloring })),
    ]);
  });
}
