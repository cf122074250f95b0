import type { CustomSeriesRenderItem } from "echarts";
import { categoryAxis, figure, Plot } from "../chart";
import type { Metric } from "../data";
import { type Child, h } from "../dom";
import { estimate } from "../format";
import { clamp } from "../lists";
import { blend, font, grey, ink, isNarrow } from "../theme";
import { wrapped } from "../wrap";
import { isAlwaysZero, type Study } from "./study";

interface Tile {
  value: [column: number, row: number];
  text: string;
  leader: string | null;
  color: string;
  isClear: boolean;
  hasSaturated: boolean;
  tip: () => Child[];
}

function tileOf(study: Study, metric: Metric, scenario: number): Omit<Tile, "value"> {
  const cells = [...study.cellsOf(scenario)];
  const leader = metric.leaders[scenario];
  const contenders = cells.filter(([, cell]) => metric.couldBeBest[cell]).length;
  const isSaturated = (cell: number): boolean => study.data.cells[cell].saturated;
  const allTie = contenders > 1 && contenders === cells.length;
  const label = leader === null || allTie ? null : study.data.cells[leader].label;
  const nobody = allTie ? "all tie" : cells.every(([, cell]) => isSaturated(cell)) ? "all saturated" : "none";
  const doubt = contenders === 0 ? " ?" : contenders > 1 ? ` (+${contenders - 1})` : "";
  return {
    text: label === null ? nobody : label + doubt,
    leader: label,
    color: label === null ? grey : study.keyOf(label).color,
    isClear: contenders === 1,
    hasSaturated: cells.some(([, cell]) => isSaturated(cell)),
    tip: () => [
      h(
        "b",
        {},
        study.varied.map((key) => `${study.data.keys[key].name} ${study.data.scenarios[scenario][key]}`).join(", "),
      ),
      ...cells.map(([name, cell]) => {
        const mean = metric.mean[cell];
        return [
          study.tag(name),
          " ",
          mean ? estimate(mean, metric.units) : "",
          isSaturated(cell) && " saturated",
          metric.couldBeBest[cell] && " ★",
        ];
      }),
    ],
  };
}

function tileRenderer(tiles: Tile[]): CustomSeriesRenderItem {
  const [card, text] = [ink("card"), ink("text")];
  return ({ dataIndex }, api) => {
    const tile = tiles[dataIndex];
    const [x, y] = api.coord(tile.value);
    const [width, height] = (api.size?.([1, 1]) as number[]).map((size) => size - Math.min(4, size / 8));
    const style = {
      fill: blend(card, tile.color, tile.isClear ? 0.5 : 0.16),
      ...(tile.hasSaturated && { stroke: text, lineWidth: 1, lineDash: [3, 3] }),
    };
    const lines = Math.min(Math.floor(height / 16), 3);
    const label = { text: width < 36 || lines < 1 ? "" : wrapped(tile.text, width, lines), x, y, fill: text };
    return {
      type: "group",
      children: [
        { type: "rect", shape: { x: x - width / 2, y: y - height / 2, width, height, r: 4 }, style },
        {
          type: "text",
          style: { ...label, font: `500 12px ${font}`, lineHeight: 14, align: "center", verticalAlign: "middle" },
        },
      ],
    };
  };
}

/** The keys along the map's two sides, or -1. Numbers run across, and names, which need width, down. */
function sidesOf(study: Study): [number, number] {
  const { across, varied } = study;
  const other = varied.find((key) => key !== across) ?? -1;
  return study.isNumber(across) ? [across, other] : [other, across];
}

export function winnerMap(study: Study, metric: Metric): HTMLElement | false {
  const { values, data } = study;
  if (study.across < 0 || study.labels.length < 2 || metric.better === "neither" || isAlwaysZero(metric)) return false;
  const [across, down] = sidesOf(study);
  const [columns, rows] = [values[across] ?? [""], values[down] ?? [""]];
  const tiles = rows.flatMap((rowValue, row) =>
    columns.flatMap((value, column): Tile[] => {
      const scenario = study.scenario([across, value], [down, rowValue]);
      return scenario === undefined ? [] : [{ value: [column, row], ...tileOf(study, metric, scenario) }];
    }),
  );
  const columnWidth = Math.max((isNarrow() ? 240 : 380) / columns.length, 48);
  const plot = new Plot(
    {
      xAxis: categoryAxis("x", data.keys[across]?.name ?? "", columns, columnWidth),
      yAxis: categoryAxis("y", data.keys[down]?.name ?? "", rows, isNarrow() ? 84 : 130),
      series: {
        type: "custom",
        renderItem: tileRenderer(tiles),
        data: tiles.map(({ value, tip }) => ({ value, tip })),
      },
    },
    `The best ${data.along} by ${metric.words}`,
    clamp(22 * rows.length, Math.min(80 * rows.length, 260), 560) + 40,
  );
  const marks = [
    tiles.some(({ isClear, leader }) => !isClear && leader !== null) &&
      " A pale tile has no clear winner: (+2) means that two others could be best.",
    tiles.some(({ hasSaturated }) => hasSaturated) && " A dashed one has saturated cells.",
  ];
  const leaders = new Set(tiles.map(({ leader }) => leader));
  const keys = study.labels.filter((label) => leaders.has(label)).map((label) => study.keyOf(label));
  return figure(plot, keys, `${study.where(across, down)}A tile for each scenario.${marks.filter(Boolean).join("")}`);
}
