import { oneOf, remembered } from "../address";
import type { Key } from "../chart";
import type { Metric, StudyData } from "../data";
import { h } from "../dom";
import { distinct, placesWhere } from "../lists";
import { colorAt, hues, symbolAt } from "../theme";

export const isAlwaysZero = ({ mean }: Metric): boolean => mean.every((one) => one?.[0] === 0);

/** A study's cells, and which of them the reader has chosen to look at. The choice holds across views. */
export class Study {
  readonly labels: string[];
  /** The distinct values of each key. */
  readonly values: string[][];
  /** The keys that have several values. */
  readonly varied: number[];
  private readonly axis: { across: string };
  /** A value for each key, by its name. */
  private readonly at: Record<string, string>;
  private readonly numbers: Map<string, number>[];
  private readonly scenarioPlaces: Map<string, number>;
  private readonly cellsByScenario: Map<string, number>[];

  constructor(readonly data: StudyData) {
    this.labels = distinct(data.cells.map((cell) => cell.label));
    this.numbers = data.keys.map(
      ({ numbers }, key) => new Map(numbers.map((number, at) => [data.scenarios[at][key], number ?? 0])),
    );
    this.values = data.keys.map((_, place) => {
      const values = distinct(data.scenarios.map((scenario) => scenario[place]));
      return values.sort((a, b) => this.numberOf(place, a) - this.numberOf(place, b));
    });
    this.scenarioPlaces = new Map(data.scenarios.map((values, place) => [JSON.stringify(values), place]));
    this.cellsByScenario = data.scenarios.map(() => new Map());
    data.cells.forEach((cell, place) => this.cellsByScenario[cell.scenario].set(cell.label, place));
    const rank = (key: number): number => 2 * Number(data.keys[key].name === "load") + Number(this.isNumber(key));
    this.varied = placesWhere(data.keys.length, (key) => this.values[key].length > 1);
    const ranked = [...this.varied].sort((a, b) => rank(b) - rank(a));
    this.axis = remembered({ across: oneOf(ranked.map((key) => data.keys[key].name)) });
    const first = data.scenarios[this.firstToShow(ranked[0])];
    const choices = data.keys.map(({ name }, key) => [name, oneOf([first[key], ...this.values[key]])] as const);
    this.at = remembered(Object.fromEntries(choices), "at.");
  }

  /** The key along the x axis; -1 if there is one scenario. */
  get across(): number {
    return this.data.keys.findIndex(({ name }) => name === this.axis.across);
  }

  set across(key: number) {
    this.axis.across = this.data.keys[key].name;
  }

  /** A value for each key. */
  get chosen(): string[] {
    return this.data.keys.map(({ name }) => this.at[name]);
  }

  /** The first of the scenarios with the most cells that have curves, and among those the furthest along the x axis. */
  private firstToShow(across: number): number {
    const { series, keys } = this.data;
    const sizes = this.cellsByScenario.map((cells) => [...cells.values()].filter((at) => series[0]?.cells[at]).length);
    const x = (place: number): number => keys[across]?.numbers[place] ?? 0;
    return sizes.reduce((best, size, place) => ((size - sizes[best] || x(place) - x(best)) > 0 ? place : best), 0);
  }

  choose(key: number, value: string): void {
    this.at[this.data.keys[key].name] = value;
  }

  isNumber(key: number): boolean {
    return this.numbers[key].size > 0;
  }

  /** In the stored unit: 1800 for "30min". A name counts as 0. */
  numberOf(key: number, value: string): number {
    return this.numbers[key].get(value) ?? 0;
  }

  keyOf(label: string): Key {
    const place = Math.max(this.labels.indexOf(label), 0);
    return { name: label, color: colorAt(place), ...(this.labels.length > hues && { symbol: symbolAt(place) }) };
  }

  metric(name: string): Metric | undefined {
    return this.data.metrics.find((metric) => metric.name === name);
  }

  /** What a cell was compared with, if that is not the study's baseline. */
  standInFor(metric: Metric, cell: number): string | undefined {
    const label = metric.baselines[this.data.cells[cell].scenario];
    return label === this.data.baseline ? undefined : label;
  }

  /** The chosen scenario, but for the keys given other values. */
  scenario(...others: [key: number, value: string][]): number | undefined {
    const changed = new Map(others);
    return this.scenarioPlaces.get(JSON.stringify(this.chosen.map((value, key) => changed.get(key) ?? value)));
  }

  /** By label. */
  cellsOf(scenario: number | undefined): Map<string, number> {
    return scenario === undefined ? new Map() : this.cellsByScenario[scenario];
  }

  /** "At load 0.9, mix serving. ", without the keys given. */
  where(...without: number[]): string {
    const parts = this.varied
      .filter((key) => !without.includes(key))
      .map((key) => `${this.data.keys[key].name} ${this.chosen[key]}`);
    return parts.length > 0 ? `At ${parts.join(", ")}. ` : "";
  }

  tag(label: string): HTMLElement {
    return h("span", { class: "label", style: `--key:${this.keyOf(label).color}` }, label);
  }
}
