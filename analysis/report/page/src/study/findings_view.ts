import type { Finding } from "../data";
import { card, type Child, div, facts, h, note } from "../dom";
import { counted } from "../format";
import { fillingFigure } from "./curve_charts";
import { changesFigure, meansFigure } from "./metric_charts";
import type { Study } from "./study";
import { winnerMap } from "./winner_map";

export function cautions(findings: Finding[]): HTMLElement | false {
  return (
    findings.length > 0 &&
    card(
      "Before you rely on this",
      h(
        "ul",
        {},
        findings.map(({ fact, advice, command }) => h("li", {}, `${fact} ${advice}`, command && h("pre", {}, command))),
      ),
    )
  );
}

function reproduction({ data }: Study): HTMLElement {
  const { command, seeds, version, commit, rules, inputs, spec, resolved, file } = data.provenance;
  const pairs = (rows: [string, string][]): Child =>
    rows.slice(0, 40).map(([name, value]) => div("", `${name}: `, h("code", {}, value)));
  const folded = (title: string, text: string, open: boolean): Child =>
    h("details", { open }, h("summary", {}, title), h("pre", {}, text));
  const rows: [string, Child][] = [
    ["Command", h("code", {}, command)],
    ["Seed", seeds.join(", ")],
    ["Version", `farm ${version}, commit ${commit}, rules ${rules}`],
    ["Results", file],
    ["Policies", pairs(data.parts)],
  ];
  if (inputs.length > 0) rows.push(["Inputs", pairs(inputs)]);
  return card(
    "Reproduce it",
    facts(rows),
    folded("The spec as written", spec, spec.split("\n").length <= 40),
    folded("The spec as resolved, with every default", resolved, false),
  );
}

export function findingsView(study: Study): Child {
  const { data } = study;
  const metric = data.metrics.at(0);
  if (!metric) return [div("lead", h("h2", {}, "No run finished")), cautions(data.findings), reproduction(study)];
  const { headline, detail, entries } = metric.conclusions;
  const allocation = data.mode === "fill" && data.series.find(({ name }) => name === "gpu_utilization");
  const charts =
    data.cells.length === 1
      ? data.metrics.slice(0, 4).map((one) => meansFigure(study, one))
      : [
          allocation ? fillingFigure(study, allocation) : meansFigure(study, metric),
          (study.varied.length < 2 && changesFigure(study, metric)) || winnerMap(study, metric),
        ];
  return [
    div("lead", h("h2", {}, headline), detail && h("p", {}, detail)),
    entries.length > 0 &&
      div(
        "verdicts",
        entries.slice(0, 24).map(({ label, text }) => [h("div", {}, study.tag(label)), h("p", {}, text)]),
      ),
    entries.length > 24 && note(`The table under Compare has the other ${counted(entries.length - 24, "verdict")}.`),
    metric.verdict.includes("undecided") &&
      note("Verdicts allow for the number of comparisons made, so they are more careful than any one interval."),
    div("grid", charts),
    cautions(data.findings),
    reproduction(study),
  ];
}
