import { remembered } from "../address";
import type { Finding, Metric } from "../data";
import { card, type Child, div, facts, h, note } from "../dom";
import { capitalised, counted } from "../format";
import { distinct, present } from "../lists";
import { metricLink } from "./controls";
import { fillingFigure } from "./curve_charts";
import { changesFigure, meansFigure } from "./metric_charts";
import { carefulVerdicts } from "./metric_tables";
import { modelCheckCard } from "./model_check_view";
import { isAlwaysZero, type Study } from "./study";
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
  const opened = remembered({ spec: spec.split("\n").length <= 40, resolved: false });
  const folded = (title: string, text: string, name: keyof typeof opened): Child => {
    const toggle = (): void => void (opened[name] = fold.open);
    const fold = h("details", { open: opened[name], toggle }, h("summary", {}, title), h("pre", {}, text));
    return fold;
  };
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
    folded("The spec as written", spec, "spec"),
    folded("The spec as resolved, with every default", resolved, "resolved"),
  );
}

/** Each value of the compared key, with its amounts and its verdicts. */
function verdicts(study: Study, metric: Metric): Child {
  const most = 24;
  const { entries } = metric.conclusions;
  return (
    entries.length > 0 &&
    card(
      `${capitalised(metric.words)} by ${study.data.along}`,
      div(
        "verdicts",
        entries
          .slice(0, most)
          .map(({ label, amount, text }) => [
            h("div", {}, study.tag(label)),
            h("div", { class: "amount" }, amount),
            h("p", {}, text),
          ]),
      ),
      entries.length > most &&
        note(metricLink(`Compare has the other ${counted(entries.length - most, "verdict")}.`, metric)),
      metric.verdict.includes("undecided") && note(carefulVerdicts),
    )
  );
}

/** A chart of a metric, with the way to more of it. */
function linked(chart: HTMLElement | false, metric: Metric): Child {
  if (chart) chart.append(note(metricLink(`Open ${metric.words} in Compare ›`, metric)));
  return chart;
}

/** The metric, where each wins, and then what the winners pay. */
function charts(study: Study, metric: Metric, prices: Metric[]): Child {
  const { cells, metrics, mode, series } = study.data;
  if (cells.length === 1) return metrics.slice(0, 4).map((one) => linked(meansFigure(study, one), one));
  const allocation =
    mode === "fill" && metric.name === "gpu_utilization" && series.find(({ name }) => name === metric.name);
  return [
    linked(allocation ? fillingFigure(study, allocation) : meansFigure(study, metric), metric),
    linked((study.varied.length < 2 && changesFigure(study, metric)) || winnerMap(study, metric), metric),
    prices.slice(0, 2).map((price) => linked(changesFigure(study, price), price)),
  ];
}

function otherMetrics(study: Study, prices: Metric[]): Child {
  const [first, ...rest] = study.data.metrics;
  const others = distinct([...prices, ...rest.slice(0, 3)]).filter((one) => one !== first && !isAlwaysZero(one));
  const line = (metric: Metric): Child => h("li", {}, metricLink(metric.conclusions.headline, metric));
  return study.labels.length > 1 && others.length > 0 && card("By other metrics", h("ul", {}, others.map(line)));
}

export function findingsView(study: Study): Child {
  const { metrics, findings, check } = study.data;
  const metric = metrics.at(0);
  if (!metric) return [div("lead", h("h2", {}, "No run finished")), cautions(findings), reproduction(study)];
  const { headline, detail } = metric.conclusions;
  const prices = metric.conclusions.prices.map((name) => study.metric(name)).filter(present);
  return [
    div("lead", h("h2", {}, headline), detail && h("p", {}, detail)),
    check && modelCheckCard(check),
    verdicts(study, metric),
    div("grid", charts(study, metric, prices)),
    otherMetrics(study, prices),
    cautions(findings),
    reproduction(study),
  ];
}
