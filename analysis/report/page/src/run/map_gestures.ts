import type { Viewport } from "./viewport";

/** The canvas of a map, as its gestures see it. */
export interface Surface {
  canvas: HTMLCanvasElement;
  /** The part of the canvas that holds the boxes. */
  area: () => { left: number; width: number; height: number };
  /** Without an event, the pointer has left or begun to drag. */
  hover: (event?: MouseEvent) => void;
  click: (event: MouseEvent) => void;
}

function listenToPointer({ canvas, area, hover, click }: Surface, view: Viewport): void {
  let drag: { x: number; y: number; moved: number } | undefined;
  canvas.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    drag = { x: event.clientX, y: event.clientY, moved: 0 };
    canvas.setPointerCapture(event.pointerId);
    hover();
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!event.isPrimary) return;
    if (!drag) return hover(event);
    const [dx, dy] = [drag.x - event.clientX, drag.y - event.clientY];
    drag = { x: event.clientX, y: event.clientY, moved: drag.moved + Math.hypot(dx, dy) };
    view.time.pan(dx / area().width);
    view.rows.pan(dy / area().height);
    view.moved();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!event.isPrimary) return;
    if (drag && drag.moved < 4) click(event);
    drag = undefined;
  });
  canvas.addEventListener("pointercancel", () => (drag = undefined));
  canvas.addEventListener("pointerleave", () => hover());
  // While all nodes are in view, a finger that moves up or down scrolls the page.
  const claimTouches = (): void => void canvas.classList.toggle("zoomed", !view.rows.isWhole);
  view.listeners.push(claimTouches);
  claimTouches();
}

function listenToWheelAndKeys({ canvas, area }: Surface, view: Viewport): void {
  const { time, rows } = view;
  const keys = new Map([
    ["ArrowLeft", () => time.pan(-0.1)],
    ["ArrowRight", () => time.pan(0.1)],
    ["ArrowUp", () => rows.pan(-0.1)],
    ["ArrowDown", () => rows.pan(0.1)],
    ["+", () => time.zoom(0.5)],
    ["-", () => time.zoom(2)],
  ]);
  const act = (event: Event, action: (() => void) | undefined): void => {
    if (!action) return;
    event.preventDefault();
    action();
    view.moved();
  };
  const wheel = (event: WheelEvent): void => {
    const factor = Math.exp((event.deltaY || event.deltaX) / 300);
    const { left, width, height } = area();
    if (event.shiftKey) act(event, () => rows.zoom(factor, event.offsetY / height));
    else if (event.ctrlKey || event.metaKey) act(event, () => time.zoom(factor, (event.offsetX - left) / width));
  };
  canvas.addEventListener("keydown", (event) => act(event, keys.get(event.key)));
  canvas.addEventListener("wheel", wheel, { passive: false });
}

export function listenToGestures(surface: Surface, view: Viewport): void {
  listenToPointer(surface, view);
  listenToWheelAndKeys(surface, view);
}
