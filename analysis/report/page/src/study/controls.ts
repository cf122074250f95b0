import { link } from "../address";
import type { Metric } from "../data";
import { changing, type Child, dropDown, h } from "../dom";
import { capitalised } from "../format";
import { distinct } from "../lists";
import { isAlwaysZero, type Study } from "./study";

/** The choice of the x axis, and of each key's value. */
export function scenarioControls(study: Study, refresh: () => void): Child {
  const { varied, across, values, chosen, data } = study;
  const names = varied.map((key) => data.keys[key].name);
  const set = changing(study, refresh);
  return [
    names.length > 1 && dropDown("Against", names, varied.indexOf(across), (place) => set({ across: varied[place] })),
    varied.map((key, at) =>
      dropDown(names[at], values[key], values[key].indexOf(chosen[key]), (place) => {
        study.choose(key, values[key][place]);
        refresh();
      }),
    ),
  ];
}

const zeroGroup = "Zero in every run";
const topicGroups = new Map([
  ["wait by class", "Waits by job type and size"],
  ["idle cause", "Idle capacity by cause"],
]);

const groupOf = (metric: Metric): string =>
  isAlwaysZero(metric) ? zeroGroup : (topicGroups.get(metric.topic) ?? metric.group);

/** Metrics in words, under headings. */
export function metricPicker(label: string, metrics: Metric[], chosen: string, choose: (name: string) => void): Child {
  const option = ({ name, words, description }: Metric): HTMLElement =>
    h("option", { value: name, selected: name === chosen, title: description }, capitalised(words));
  const groups = distinct(metrics.map(groupOf))
    .sort((a, b) => Number(a === zeroGroup) - Number(b === zeroGroup))
    .map((group) => h("optgroup", { label: group }, metrics.filter((one) => groupOf(one) === group).map(option)));
  const list = h("select", { "data-control": label, change: () => choose(list.value) }, groups);
  return h("label", { class: "field" }, h("span", {}, label), list);
}

/** Opens Compare on a metric. */
export const metricLink = (text: Child, { name }: Metric): HTMLElement => link(text, ["compare"], { metric: name });

export const summaryOf = ({ conclusions: { headline, detail } }: Metric): HTMLElement =>
  h("p", { class: "summary" }, h("b", {}, `${headline}. `), detail);
