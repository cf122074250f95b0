import { oneOf, remembered } from "../address";
import type { Key } from "../chart";
import { button, changing, type Child, div, dropDown, fill, h, live, note, switcher } from "../dom";
import { distinct, largest, smallest } from "../lists";
import type { Study } from "../study/study";
import { grey } from "../theme";
import { type Coloring, coloringBy, colorings } from "./job_colors";
import { jobStory } from "./job_story";
import { loadFigures } from "./load_charts";
import { NodeMap } from "./node_map";
import type { Run } from "./run";
import { usualView, Viewport } from "./viewport";
import { waitAccount, waitFigures } from "./wait_account";

/** `left` and `right` are the runs' numbers. */
const state = remembered({ left: NaN, right: NaN, colour: oneOf(colorings) }, "map.");
/** Where the address keeps the view and the job: of both runs, or of each if their jobs differ. */
const prefixes = ["map.", "map2."];

function keysOf(study: Study, runs: Run[]): Key[] {
  const colors = runs.map(({ about }) => study.keyOf(about.label).color);
  return runs.map(({ label }, side) => ({
    name: label,
    color: side > 0 && colors[0] === colors[1] ? grey : colors[side],
  }));
}

function zoomControls(view: Viewport, [from, to]: [number, number]): Child {
  const action = (text: string, title: string, act: () => void): HTMLElement =>
    button(
      text,
      () => {
        act();
        view.moved();
      },
      { "aria-label": title, title, "data-control": title },
    );
  const group = (name: string, ...buttons: Child[]): Child => div("field", h("span", {}, name), div("switch", buttons));
  const { time, rows } = view;
  const fit = (start: number, end: number) => (): void => {
    time.show(start, end - start);
    rows.showAll();
  };
  return [
    group(
      "Time",
      action("−", "Zoom out of time", () => time.zoom(2)),
      action("+", "Zoom into time", () => time.zoom(0.5)),
    ),
    group(
      "Nodes",
      action("−", "Zoom out of nodes", () => rows.zoom(2)),
      action("+", "Zoom into nodes", () => rows.zoom(0.5)),
    ),
    group(
      "Show",
      action("Window", "Show the measured window", fit(from, to)),
      action("All", "Show the whole run", fit(time.start, time.end)),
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
  const length = largest(times) - smallest(times);
  view.time.show(smallest(times) - length / 4, 1.5 * length);
  view.rows.showAll();
  view.moved();
}

/** Runs that met the same jobs. They share their zoom and their chosen job. */
function sameJobsView(study: Study, runs: Run[], coloring: Coloring, prefix: string, controls?: Child): Child {
  const [view, chosen] = [new Viewport(runs, prefix), remembered({ job: "" }, prefix)];
  const [stories, range] = [div("grid"), h("span", { class: "range" })];
  const showRange = (): void => fill(range, `Showing ${runs[0].clock.period(view.time.from, view.time.to)}. `);
  view.listeners.push(showRange);
  const tell = (id: string): void => {
    search.value = chosen.job = id;
    maps.forEach((map) => map.highlight(id));
    fill(stories, id && runs.map((run) => jobStory(run, id, goTo)));
    view.redraw();
  };
  const open = (id: string): void => {
    tell(id);
    stories.scrollIntoView({ block: "nearest" });
  };
  const goTo = (id: string): void => {
    showJob(view, runs, id);
    open(id);
  };
  const change = (): void => (search.value.trim() ? goTo(search.value.trim()) : tell(""));
  const search = h("input", { type: "search", placeholder: "id", size: 8, "data-control": "Job", change });
  const maps = runs.map((run) => new NodeMap(run, view, coloring, open));
  tell(chosen.job);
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
  ];
}

export function runView(study: Study, all: Run[]): Child {
  return live((refresh) => {
    const set = changing(state, refresh);
    const numbered = (number: number): Run | undefined => all.find(({ about }) => about.run === number);
    const sides = { left: numbered(state.left) ?? all[0], right: numbered(state.right) ?? all[1] ?? all[0] };
    const picker = (title: string, side: keyof typeof sides): Child =>
      all.length > 2 &&
      dropDown(
        title,
        all.map(({ name }) => name),
        all.indexOf(sides[side]),
        (place) => {
          // The zoom and the job mean nothing among other jobs.
          if (!all[place].hasJobsOf(sides[side])) {
            for (const prefix of prefixes)
              Object.assign(remembered({ ...usualView, job: "" }, prefix), usualView, { job: "" });
          }
          set({ [side]: all[place].about.run });
        },
      );
    const controls = [
      picker("Left", "left"),
      picker("Right", "right"),
      switcher("Colour by", [...colorings], state.colour, (colour) => set({ colour })),
    ];
    const runs = distinct([sides.left, sides.right]);
    const coloring = coloringBy(state.colour, runs);
    const apart = (): Child => [
      div("controls", controls),
      h(
        "p",
        { class: "summary" },
        h("b", {}, "The jobs of these runs are not paired. "),
        "They differ in replication or workload, so each run has its own zoom and story.",
      ),
      div(
        "grid",
        runs.map((run, side) => div("stack", sameJobsView(study, [run], coloring, prefixes[side]))),
      ),
    ];
    return [
      sides.left.hasJobsOf(sides.right) ? sameJobsView(study, runs, coloring, prefixes[0], controls) : apart(),
      div("grid", waitFigures(runs)),
    ];
  });
}
