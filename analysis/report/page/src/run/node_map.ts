import { legend, picture, tip } from "../chart";
import { type Child, div, fill, h, note, whenSized } from "../dom";
import { capitalised, duration, plain } from "../format";
import { clamp } from "../lists";
import type { Coloring } from "./job_colors";
import { dashboardLink, type OpenJob } from "./job_story";
import { frame, MapDrawing } from "./map_drawing";
import { listenToGestures } from "./map_gestures";
import { nobody, type Run } from "./run";
import type { Viewport } from "./viewport";

/** A card with a run's nodes against time. A click on a job opens it, and one on an outage opens the dashboard. */
export class NodeMap {
  readonly element: HTMLElement;
  private readonly canvas = h("canvas", {
    class: "map",
    tabindex: 0,
    style: `height:${frame.height + frame.bottom}px`,
  });
  private readonly hint = div("hint");
  private readonly drawing: MapDrawing;
  private chosen = nobody;

  constructor(
    private readonly run: Run,
    private readonly view: Viewport,
    private readonly coloring: Coloring,
    private readonly open: OpenJob,
  ) {
    const { canvas } = this;
    this.drawing = new MapDrawing(run, view, coloring);
    const title = `Nodes against time: ${run.label}`;
    canvas.setAttribute("aria-label", `Jobs on nodes over time under ${run.label}`);
    this.element = picture(
      title,
      () => this.drawing.svg(title, this.caption()),
      note(`${run.name}.${this.cpuRemark}`),
      div("holder", canvas, this.hint),
      legend(this.drawing.keys),
    );
    const paint = (): void => this.drawing.paint(canvas, this.chosen);
    whenSized(canvas, paint);
    view.listeners.push(paint);
    const area = (): typeof frame & { width: number } => ({ ...frame, width: this.width });
    listenToGestures({ canvas, area, hover: (at) => this.showHint(at), click: (at) => this.click(at) }, view);
  }

  /** An empty id stands for no job. */
  highlight(id: string): void {
    this.chosen = id ? this.run.data.jobs.id.indexOf(id) : nobody;
  }

  private get width(): number {
    return this.canvas.clientWidth - frame.left;
  }

  private get cpuRemark(): string {
    return this.drawing.layout.bands.some(({ isCpus }) => isCpus) ? " The rows marked CPU show those nodes' CPUs." : "";
  }

  private caption(): string {
    const { time, rows } = this.view;
    const part = rows.isWhole ? "" : " Only some of the nodes are shown.";
    return `${this.run.name}, ${this.run.clock.period(time.from, time.to)}. Coloured by ${this.coloring.by}.${this.cpuRemark}${part}`;
  }

  private holdAt({ offsetX, offsetY }: MouseEvent): number | undefined {
    const [x, y] = [offsetX - frame.left, offsetY];
    let found: number | undefined;
    this.drawing.forEachBox(this.width, frame.height, (hold, left, top, right, bottom) => {
      if (left <= x && x < right + 1 && top <= y && y < bottom + 1) found = hold;
    });
    return found;
  }

  private click(event: MouseEvent): void {
    const { run, view } = this;
    const hold = this.holdAt(event);
    if (hold === undefined) return;
    if (run.jobOf(hold) !== nobody) return this.open(run.data.jobs.id[run.jobOf(hold)]);
    const attempt = run.attemptOfHold[hold];
    const pointed = Math.round(view.time.from + ((event.offsetX - frame.left) / this.width) * view.time.length);
    const time = clamp(pointed, run.attempts.from[attempt], run.attempts.to[attempt] - 1);
    dashboardLink(run, time, run.nodesOf(hold).isNpu).click();
  }

  private linesOn(hold: number): Child[] {
    const { run } = this;
    const [job, attempt] = [run.jobOf(hold), run.attemptOfHold[hold]];
    const { model, cluster } = run.nodesOf(hold);
    const { node, devices, cpus } = run.data.holds;
    const joined = (...parts: (string | false)[]): string => parts.filter(Boolean).join(" · ");
    const when = `From ${run.clock.show(run.attempts.from[attempt])} for ${duration(run.data.attempts.length[attempt])}`;
    const where = joined(`Node ${node[hold]}`, model, cluster);
    if (job === nobody) return [h("b", {}, run.outageOf(hold).name), when, where, "Click for the dashboard"];
    const { id, project, type, request, measured } = run.data.jobs;
    const held = devices[hold] > 0 && cpus[hold] > 0 && `${plain(cpus[hold])} CPUs a node`;
    return [
      h("b", {}, `Job ${id[job]}`),
      joined(request[job], held, type[job], project[job]),
      joined(`Waited ${duration(run.waited[job])}`, !measured[job] && "not measured"),
      when,
      joined(capitalised(run.data.attempts.story[attempt]), model, cluster),
    ];
  }

  private showHint(event?: MouseEvent): void {
    const hold = event && this.holdAt(event);
    if (!event || hold === undefined) return fill(this.hint);
    fill(this.hint, tip(this.linesOn(hold)));
    const isLeft = event.offsetX < this.canvas.clientWidth / 2;
    this.hint.style.cssText =
      `top:${event.offsetY + 14}px;` +
      (isLeft ? `left:${event.offsetX + 12}px` : `right:${this.canvas.clientWidth - event.offsetX + 12}px`);
  }
}
