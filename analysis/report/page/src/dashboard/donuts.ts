import type { PieSeriesOption } from "echarts";
import { remembered } from "../address";
import { type Key, picture, Plot, type Tipped } from "../chart";
import { button, type Child, div, dropDown, h, swatch } from "../dom";
import { compareText, percent, plain } from "../format";
import { distinct, placesWhere, sum } from "../lists";
import { blend, colorAt, grey, ink } from "../theme";
import { clusterName, type Inventory, outageKey, outIn, type Stock, totalOf } from "./inventory";

interface Slice extends Key, Tipped {
  value: number;
}

const state = remembered({ cluster: "", rings: true, hide: [] }, "donuts.");

function ring(slices: Slice[], radius: [string, string]): PieSeriesOption {
  return {
    type: "pie",
    radius,
    label: { show: false },
    emphasis: { scale: false },
    itemStyle: { borderColor: ink("card"), borderWidth: 2 },
    emptyCircleStyle: { color: ink("well") },
    data: slices
      .filter(({ value }) => value > 0)
      .map(({ name, value, color, tip }) => ({ name, value, tip, itemStyle: { color } })),
  };
}

const plainRadius: [string, string] = ["62%", "94%"];
const row = ({ name, color, value }: Slice): Child => [swatch(color), h("span", {}, name), h("b", {}, plain(value))];
const rowsOf = (slices: Slice[]): Child =>
  div(
    "rows",
    slices.map((slice) => div("row", row(slice))),
  );

/** The `caption` of the saved picture follows the count. */
function donut(
  { title, caption }: { title: string; caption: string },
  series: PieSeriesOption[],
  slices: Slice[],
  noun: string,
  rest: Child,
  click?: () => void,
): HTMLElement {
  const plot = new Plot({ series }, title, 200);
  const count = sum(slices.map(({ value }) => value));
  const total = div(count < 10_000 ? "centre" : "centre long", h("b", {}, plain(count)), noun);
  const holder = click
    ? button([plot.element, total], click, {
        class: "holder",
        "data-control": "Rings",
        "aria-label": "Show or hide the ring of models",
      })
    : div("holder", plot.element, total);
  const keys = slices.map(({ name, color, value }) => ({ name: `${name}: ${plain(value)}`, color }));
  return picture(title, () => plot.svg(keys, `${plain(count)} ${caption}.`), holder, rest);
}

type State = [name: string, color: string, count: (stock: Stock) => number];

function statesOf({ outages }: Inventory): State[] {
  return [
    ["Used", colorAt(0), (stock) => stock.used],
    ["Allocated", colorAt(1), (stock) => (stock.nodes.pools.length > 0 ? stock.idle : 0)],
    ["Available", colorAt(2), (stock) => (stock.nodes.pools.length > 0 ? 0 : stock.idle)],
    ...outages.map((outage): State => [outage.name, outageKey(outage).color, (stock) => outIn([stock], outage)]),
  ];
}

export function clusterDonut(inventory: Inventory, refresh: () => void): HTMLElement {
  const clusters = distinct(inventory.stocks.map(({ nodes }) => clusterName(nodes)));
  const chosen = clusters.indexOf(state.cluster);
  const stocks = inventory.stocks.filter(({ nodes }) => chosen < 0 || clusterName(nodes) === state.cluster);
  const total = totalOf(stocks, "total");
  const states = statesOf(inventory).map(([name, color, count]) => {
    const models = [...inventory.byModel(stocks, count)].filter(([, value]) => value > 0);
    const inState = sum(models.map(([, value]) => value));
    const slice = (value: number, model: string, shade: number): Slice => ({
      name,
      value,
      color: blend(color, "#ffffff", shade),
      tip: () => [
        h("b", {}, `${name}: ${plain(value)} (${percent(value, total)})`),
        `Model: ${model}`,
        `All ${name.toLowerCase()}: ${plain(inState)}, ${percent(inState, total)} of the cluster`,
      ],
    });
    return {
      whole: slice(inState, models.map(([model]) => model).join(", "), 0),
      parts: models.map(([model, value], place) => slice(value, model, 0.25 + 0.17 * (place % 3))),
    };
  });
  const slices = states.map(({ whole }) => whole);
  const series = state.rings
    ? [
        ring(slices, ["54%", "77%"]),
        ring(
          states.flatMap(({ parts }) => parts),
          ["78%", "94%"],
        ),
      ]
    : [ring(slices, plainRadius)];
  const picker = dropDown("Cluster", ["All clusters", ...clusters], chosen + 1, (place) => {
    state.cluster = clusters[place - 1] ?? "";
    refresh();
  });
  const caption = `${inventory.kind}s in ${chosen < 0 ? "all clusters" : state.cluster}. ${inventory.caption}`;
  return donut({ title: "By cluster", caption }, series, slices, `${inventory.kind}s`, [rowsOf(slices), picker], () => {
    state.rings = !state.rings;
    refresh();
  });
}

/** The five largest, and the rest as Other. The names in `order` keep their colours as time moves. */
function topSlices(counts: Map<string, number>, order: string[]): Slice[] {
  const ranked = [...counts].filter(([, value]) => value > 0).sort((a, b) => b[1] - a[1] || compareText(a[0], b[0]));
  const slice = (name: string, value: number, color: string): Slice => ({
    name,
    value,
    color,
    tip: () => [h("b", {}, `${name}: ${plain(value)}`)],
  });
  const top = ranked.slice(0, 5);
  const spare = placesWhere(order.length + top.length, (place) => !top.some(([name]) => name === order[place]));
  const slices = top.map(([name, value], rank) =>
    slice(name, value, colorAt(order.includes(name) ? order.indexOf(name) : spare[rank])),
  );
  if (ranked.length > 5) slices.push(slice("Other", sum(ranked.slice(5).map(([, value]) => value)), grey));
  return slices;
}

const inUse = ({ kind, caption }: Inventory): string => `${kind}s in use. ${caption}`;

export function projectDonut(inventory: Inventory, order: string[], refresh: () => void): HTMLElement {
  const slices = topSlices(inventory.usedByProject, order);
  const hidden = new Set(state.hide);
  const rows = slices.map((slice) =>
    button(
      row(slice),
      () => {
        if (!hidden.delete(slice.name)) hidden.add(slice.name);
        state.hide = [...hidden];
        refresh();
      },
      { class: "row", "aria-pressed": String(!hidden.has(slice.name)), "data-control": `Project ${slice.name}` },
    ),
  );
  const shown = slices.filter(({ name }) => !hidden.has(name));
  const leftOut = slices.filter(({ name }) => hidden.has(name)).map(({ name }) => name);
  const caption = inUse(inventory) + (leftOut.length > 0 ? `. Not drawn: ${leftOut.join(", ")}` : "");
  return donut({ title: "By project", caption }, [ring(shown, plainRadius)], slices, "in use", div("rows", rows));
}

export function typeDonut(inventory: Inventory, order: string[]): HTMLElement {
  const counts = inventory.byModel(inventory.stocks, ({ used }) => used);
  const slices = topSlices(counts, order);
  return donut(
    { title: "By type", caption: inUse(inventory) },
    [ring(slices, plainRadius)],
    slices,
    "in use",
    rowsOf(slices),
  );
}
