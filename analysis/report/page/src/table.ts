import { button, type Child, div, h, live, note } from "./dom";
import { compareText, plain } from "./format";

export interface Column<Row> {
  title: string;
  show: (row: Row) => Child;
  /** Makes the column sortable. Rows without a value go last. */
  sortBy?: (row: Row) => string | number | undefined;
  isNumber?: boolean;
  /** Gets two fields where the table folds. */
  isWide?: boolean;
}

/** Kept by a caller whose table is built anew, so that it keeps its order. */
export interface Sorting {
  title?: string;
  falling?: boolean;
}

interface TableOptions<Row> {
  sorting?: Sorting;
  pageRows?: number;
  empty?: string;
  classOf?: (row: Row) => string;
}

export function textColumn<Row>(title: string, text: (row: Row) => string): Column<Row> {
  return { title, show: text, sortBy: text };
}

export function numberColumn<Row>(title: string, value: (row: Row) => number, show = plain): Column<Row> {
  return { title, show: (row) => show(value(row)), sortBy: value, isNumber: true };
}

function sorted<Row>(rows: Row[], columns: Column<Row>[], { title, falling }: Sorting): Row[] {
  const sortBy = columns.find((column) => column.title === title)?.sortBy;
  if (!sortBy) return rows;
  return [...rows].sort((one, other) => {
    const [a, b] = [sortBy(one), sortBy(other)];
    if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
    const order = typeof a === "number" && typeof b === "number" ? a - b : compareText(String(a), String(b));
    return falling ? -order : order;
  });
}

function heading<Row>({ title, sortBy, isNumber }: Column<Row>, sorting: Sorting, refresh: () => void): HTMLElement {
  const isSorted = sorting.title === title;
  const sort = (): void => {
    Object.assign(sorting, { title, falling: isSorted && !sorting.falling });
    refresh();
  };
  const order = isSorted && (sorting.falling ? "descending" : "ascending");
  return h("th", { class: isNumber ? "number" : "", "aria-sort": order }, sortBy ? button(title, sort) : title);
}

export function table<Row>(rows: Row[], columns: Column<Row>[], options: TableOptions<Row> = {}): HTMLElement {
  const { sorting = {}, pageRows = 50, empty = "None.", classOf } = options;
  if (rows.length === 0) return note(empty);
  let shown = pageRows;
  const line = (row: Row): HTMLElement =>
    h(
      "tr",
      { class: classOf?.(row) ?? "" },
      columns.map((column) =>
        h(
          "td",
          { class: column.isNumber ? "number" : "", "data-title": column.title, "data-wide": column.isWide ?? false },
          column.show(row),
        ),
      ),
    );
  return live((refresh) => [
    div(
      "scroll",
      h(
        "table",
        { class: columns.length > 4 && "folds", style: `--fields:${columns.length > 6 ? 4 : 3}` },
        h(
          "thead",
          {},
          h(
            "tr",
            {},
            columns.map((column) => heading(column, sorting, refresh)),
          ),
        ),
        h("tbody", {}, sorted(rows, columns, sorting).slice(0, shown).map(line)),
      ),
    ),
    rows.length > shown &&
      note(
        `${plain(shown)} of ${plain(rows.length)} rows. `,
        button(
          "Show more",
          () => {
            shown += 4 * pageRows;
            refresh();
          },
          { class: "link" },
        ),
      ),
  ]);
}
