import { type Key, legend, picture, type Plot } from "../chart";
import { type Child, div, note } from "../dom";

/** A chart whose saved form also says what the page around it does: which runs, and what time. */
export function runFigure(plot: Plot, keys: Key[], context: () => string, caption = "", controls?: Child): HTMLElement {
  return picture(
    plot.title,
    () => plot.svg(keys, `${context()}. ${caption}`.trim()),
    caption && note(caption),
    controls && div("controls", controls),
    plot.element,
    legend(keys, plot.hasSeriesFor(keys) ? plot : undefined),
  );
}
