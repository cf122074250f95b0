import { remembered } from "./address";
import { button, type Child, div, h, live, note } from "./dom";
import { compareText, plain, slug } from "./format";

export interface Column<Row> {
  title: string;
  show: (row: Row) => Child;
  /** Makes the column sortable. Rows without a value go last. */
  sortBy?: (row: Row) => string | number | undefined;
  isNumber?: boolean;
  /** Gets two fields where the table folds. */
  isWide?: boolean;
}

interface Sorting {
  /** A column's title. */
  sort: string;
  falling: boolean;
}

interface TableOptions<Row> {
  /** Its order and length are kept in the address under this name. By default, its first column's title. */
  name?: string;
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

function sorted<Row>(rows: Row[], columns: Column<Row>[], { sort, falling }: Sorting): Row[] {
  const sortBy = columns.find((column) => column.title === sort)?.sortBy;
  if (!sortBy) return rows;
  return [...rows].sort((one, other) => {
    const [a, b] = [sortBy(one), sortBy(other)];
    if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
    const order = typeof a === "number" && typeof b === "number" ? a - b : compareText(String(a), String(b));
    return falling ? -order : order;
  });
}

function heading<Row>({ title, sortBy, isNumber }: Column<Row>, sorting: Sorting, refresh: () => void): HTMLElement {
  const isSorted = sorting.sort === title;
  const sort = (): void => {
    Object.assign(sorting, { sort: title, falling: isSorted && !sorting.falling });
    refresh();
  };
  const order = isSorted && (sorting.falling ? "descending" : "ascending");
  return h("th", { class: isNumber ? "number" : "", "aria-sort": order }, sortBy ? button(title, sort) : title);
}

export function table<Row>(rows: Row[], columns: Column<Row>[], options: TableOptions<Row> = {}): HTMLElement {
  const { name = columns[0].title, pageRows = 50, empty = "None.", classOf } = options;
  if (rows.length === 0) return note(empty);
  const state = remembered({ sort: "", falling: false, rows: pageRows }, `${slug(name)}.`);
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
            columns.map((column) => heading(column, state, refresh)),
          ),
        ),
        h("tbody", {}, sorted(rows, columns, state).slice(0, state.rows).map(line)),
      ),
    ),
    rows.length > state.rows &&
      note(
        `${plain(state.rows)} of ${plain(rows.length)} rows. `,
        button(
          "Show more",
          () => {
            state.rows += 4 * pageRows;
            refresh();
          },
          { class: "link" },
        ),
      ),
  ]);
}
