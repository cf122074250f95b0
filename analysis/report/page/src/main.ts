import { followAddress, oneOf, remembered, tab } from "./address";
import { dashboardView } from "./dashboard/dashboard_view";
import { type StudyData, unpack } from "./data";
import { button, card, type Child, div, fill, h, note } from "./dom";
import { counted } from "./format";
import { openRuns, type Run } from "./run/run";
import { runView } from "./run/run_view";
import { compareView } from "./study/compare_view";
import { findingsView } from "./study/findings_view";
import { modelCheckView } from "./study/model_check_view";
import { Study } from "./study/study";
import { fillView, fragmentationView, topics, topicView } from "./study/topic_views";
import { isDark, setDark } from "./theme";

interface View {
  id: string;
  title: string;
  /** `path` is what follows the view's id in the address. */
  build: (path: string[]) => Child | Promise<Child>;
}

function viewsOf(study: Study): View[] {
  const { metrics, replays, replayNotes, mode, check } = study.data;
  const views: View[] = [{ id: "findings", title: "Findings", build: () => findingsView(study) }];
  if (metrics.length === 0) return views;
  views.push(
    { id: "compare", title: "Compare", build: () => compareView(study) },
    { id: "fragmentation", title: "Fragmentation", build: () => fragmentationView(study) },
    ...topics
      .filter(({ sign }) => study.metric(sign))
      .map((topic) => ({ id: topic.id, title: topic.title, build: () => topicView(study, topic) })),
  );
  if (check) views.push({ id: "check", title: "Model check", build: () => modelCheckView(check) });
  if (mode === "fill") return [...views, { id: "fill", title: "Fill", build: () => fillView(study) }];
  const replayed =
    (build: (runs: Run[], path: string[]) => Child) =>
    async (path: string[]): Promise<Child> => [
      replayNotes.length > 0 &&
        card(
          "Not replayed",
          replayNotes.map((text) => h("p", {}, text)),
        ),
      replays.length > 0 && build(await openRuns(study.data), path),
    ];
  return [
    ...views,
    { id: "run", title: "Inside a run", build: replayed((runs) => runView(study, runs)) },
    { id: "dashboard", title: "Dashboard", build: replayed(dashboardView) },
  ];
}

function shardWarning({ shard, shards }: StudyData["provenance"]): Child {
  const text = `It is shard ${shard} of ${shards}, counted from 0. Join the shards with farm merge, and report on that.`;
  return shards > 1 && card("This file holds only part of its study", h("p", {}, text));
}

async function start(): Promise<void> {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  setDark(prefersDark.matches);
  const study = new Study(await unpack<StudyData>("study"));
  const { provenance, runs, cells, mode } = study.data;
  const views = viewsOf(study);
  const [tabs, main] = [h("nav", { class: "tabs" }), h("main", { class: "stack" })];
  const look = remembered({ theme: oneOf(["system", "light", "dark"]) });
  const show = followAddress(async ([id, ...path]) => {
    const view = views.find((candidate) => candidate.id === id) ?? views[0];
    setDark(look.theme === "system" ? prefersDark.matches : look.theme === "dark");
    fill(
      tabs,
      views.map((one) => tab(one.title, [one.id], one === view)),
    );
    const content = await view.build(path);
    return () => fill(main, shardWarning(provenance), content);
  });
  const switchTheme = (): Promise<void> => {
    look.theme = isDark() !== prefersDark.matches ? "system" : isDark() ? "light" : "dark";
    return show();
  };
  document.title = `${provenance.name} · farm report`;
  document.body.append(
    h(
      "header",
      { class: "top" },
      div(
        "title",
        h("h1", {}, provenance.name),
        note(`${counted(runs, "simulated run")} in ${counted(cells.length, "cell")} · ${mode} mode`),
        button("◐", switchTheme, { class: "theme", "aria-label": "Switch between light and dark" }),
      ),
      tabs,
    ),
    main,
  );
  prefersDark.addEventListener("change", show);
  await show();
}

start().catch((error: unknown) => {
  document.body.append(
    h(
      "main",
      {},
      card(
        "This report could not be opened",
        note(`The file may be damaged, or the browser too old (${String(error)}).`),
      ),
    ),
  );
});
