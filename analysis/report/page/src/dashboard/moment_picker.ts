import { type Child, fill, h } from "../dom";
import { second } from "../format";
import { clamp } from "../lists";
import type { Run } from "../run/run";

/** A field and a slider that both choose a moment of a run. They stay in place as it changes. */
export function momentPicker({ clock, data }: Run, first: number, choose: (time: number) => void): Child {
  const [min, max] = [Math.floor(data.start / second), Math.ceil(data.end / second)];
  const problem = h("p", { class: "problem", role: "alert" });
  const show = (time: number): void => {
    field.value = clock.show(time);
    slider.valueAsNumber = Math.floor(time / second);
    fill(problem);
  };
  const goTo = (time: number): void => {
    const within = clamp(time, data.start, data.end);
    show(within);
    choose(within);
  };
  const change = (): void => {
    const time = clock.read(field.value);
    if (time >= min * second && time <= max * second) return goTo(time);
    fill(
      problem,
      `Give a moment ${clock.period(data.start, data.end)}, or in seconds from ${min} to ${max}. `,
      `The dashboard still shows ${clock.show(slider.valueAsNumber * second)}.`,
    );
  };
  const input = (): void => goTo(slider.valueAsNumber * second);
  const field = h("input", { type: "text", size: 18, spellcheck: "false", "data-control": "Moment", change });
  const slider = h("input", { type: "range", min, max, "aria-label": "Moment", "data-control": "Time", input });
  show(first);
  return [
    h("label", { class: "field" }, h("span", {}, "Moment"), field),
    h("div", { class: "field wide" }, slider),
    problem,
  ];
}
