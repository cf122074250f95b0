import type { Key } from "../chart";
import { second } from "../format";
import { add } from "../lists";
import { colorAt, grey } from "../theme";
import { projectName, type Run } from "./run";

export const colorings = ["Wait", "Size", "Type", "Project"] as const;

interface Scale {
  keys: Key[];
  /** A place in `keys`. */
  of: (run: Run, job: number) => number;
}

export interface Coloring extends Scale {
  /** What the colours stand for, such as "wait". */
  by: string;
}

function graded(names: string[], colors: string[], value: (run: Run, job: number) => number, limits: number[]): Scale {
  return {
    keys: names.map((name, place) => ({ name, color: colors[place] })),
    of: (run, job) => limits.filter((limit) => value(run, job) > limit).length,
  };
}

function byName(runs: Run[], nameOf: (run: Run, job: number) => string): Scale {
  const counts = new Map<string, number>();
  for (const run of runs) run.arrivals.forEach((_, job) => add(counts, nameOf(run, job), 1));
  const names = [...counts]
    .sort((a, b) => b[1] - a[1])
    .slice(0, 8)
    .map(([name]) => name);
  const keys = names.map((name, place) => ({ name, color: colorAt(place) }));
  return {
    keys: counts.size > names.length ? [...keys, { name: "Other", color: grey }] : keys,
    of: (run, job) => (names.includes(nameOf(run, job)) ? names.indexOf(nameOf(run, job)) : names.length),
  };
}

function bySize(runs: Run[]): Scale {
  const first = runs.some(({ data }) => data.jobs.devices.includes(0)) ? 0 : 1;
  return graded(
    ["CPUs only", "under 1", "1", "2 to 8", "9 to 64", "over 64 devices"].slice(first),
    ["#d9a27a", "#d8d75c", "#7cc87a", "#2fa18c", "#31739b", "#5b4a9b"].slice(first),
    (run, job) => run.data.jobs.devices[job],
    [0, 0.9999, 1, 8, 64].slice(first),
  );
}

function scaleOf(name: (typeof colorings)[number], runs: Run[]): Scale {
  switch (name) {
    case "Wait":
      return graded(
        ["no wait", "up to 10 min", "up to 1 h", "up to 1 d", "longer"],
        ["#86b3d1", "#f3d98b", "#eeab4b", "#d9692f", "#9c2f55"],
        (run, job) => run.waited[job] / second,
        [0, 600, 3600, 86400],
      );
    case "Size":
      return bySize(runs);
    case "Type":
      return byName(runs, (run, job) => run.data.jobs.type[job]);
    case "Project":
      return byName(runs, (run, job) => projectName(run.data.jobs.project[job]));
  }
}

export const coloringBy = (name: (typeof colorings)[number], runs: Run[]): Coloring => ({
  ...scaleOf(name, runs),
  by: name.toLowerCase(),
});
