import { button, card, type Child, div, h, note, swatch } from "../dom";
import { amount, duration, moment, second } from "../format";
import { add, placesWhere } from "../lists";
import { table } from "../table";
import { colorAt, grey } from "../theme";
import { nobody, type Run, type Span } from "./run";

export type OpenJob = (id: string) => void;

/** Places in the palette. Causes that share one seldom meet in a run; any other cause is grey. */
const causeColors = new Map(
  Object.entries({
    "failed devices": 5,
    owners: 5,
    "too few GPUs": 4,
    "too few NPUs": 0,
    memory: 7,
    CPUs: 6,
    fragmented: 1,
    quota: 3,
    drain: 3,
    reservation: 8,
    behind: 9,
    qos: 11,
    power: 10,
    headroom: 10,
    outranked: 10,
    round: 11,
  }),
);

export function causeColor(run: Run, cause: number): string {
  const place = causeColors.get(run.data.causes[cause].name);
  return place === undefined ? grey : colorAt(place);
}

const causeTag = (run: Run, cause: number): Child => [swatch(causeColor(run, cause)), run.data.causes[cause].name];

export function jobLink(run: Run, job: number, open: OpenJob): HTMLElement {
  const id = run.data.jobs.id[job];
  return button(id, () => open(id), { class: "link" });
}

export function reasonOf(run: Run, { cause, other }: Span, open: OpenJob): Child {
  const joint = run.data.causes[cause].beforeOther;
  return [causeTag(run, cause), other !== nobody && [joint, jobLink(run, other, open)]];
}

export function causeTable(run: Run, seconds: Map<number, number>, title: string, whole: number): HTMLElement {
  const rows = [...seconds].filter(([, time]) => time > 0).sort((a, b) => b[1] - a[1]);
  return table(
    rows,
    [
      {
        title: "Cause",
        show: ([cause]) => [
          causeTag(run, cause),
          h("span", { class: "muted meaning" }, run.data.causes[cause].meaning),
        ],
      },
      { title, show: ([, time]) => amount(time, "s"), isNumber: true },
      { title: "Share", show: ([, time]) => amount(time / whole, "share"), isNumber: true },
    ],
    { empty: "No job waited." },
  );
}

function attemptsOf(run: Run, job: number): { from: number; to: number; story: Child }[] {
  const { attempts, data } = run;
  return placesWhere(attempts.job.length, (attempt) => attempts.job[attempt] === job).map((attempt) => ({
    from: attempts.from[attempt],
    to: attempts.to[attempt],
    story: data.attempts.story[attempt],
  }));
}

/** A job's wait from left to right, coloured by cause. */
function waitStrip(run: Run, spans: Span[]): HTMLElement {
  const parts: { cause: number; length: number }[] = [];
  for (const { cause, from, to } of spans) {
    if (parts.at(-1)?.cause !== cause) parts.push({ cause, length: 0 });
    parts[parts.length - 1].length += to - from;
  }
  return div(
    "strip",
    parts.map(({ cause, length }) =>
      h("i", {
        style: `flex:${length};background:${causeColor(run, cause)}`,
        title: `${run.data.causes[cause].name}: ${duration(length)}`,
      }),
    ),
  );
}

export function jobStory(run: Run, id: string, open: OpenJob): HTMLElement {
  const { jobs } = run.data;
  const job = jobs.id.indexOf(id);
  const title = `Job ${id} under ${run.about.label}`;
  if (job < 0) return card(title, note("This run has no such job."));
  const [arrival, waited] = [run.arrivals[job], run.waited[job]];
  const opening =
    `This ${jobs.type[job]} job${jobs.project[job] && ` of ${jobs.project[job]}`} asked for ` +
    `${jobs.request[job]} at ${moment(arrival)}, and `;
  if (jobs.rejection[job]) return card(title, h("p", {}, `${opening}${jobs.rejection[job]}.`));
  const spans = run.spansOf(job);
  const totals = new Map<number, number>();
  for (const { cause, from, to } of spans) add(totals, cause, (to - from) / second);
  const episodes = [...attemptsOf(run, job), ...spans].sort((a, b) => a.from - b.from);
  return card(
    title,
    h("p", {}, opening, h("b", {}, waited > 0 ? `waited ${duration(waited)}` : "never waited"), "."),
    waited > 0 && [waitStrip(run, spans), causeTable(run, totals, "Time", waited / second)],
    table(
      episodes,
      [
        { title: "Since arrival", show: ({ from }) => duration(from - arrival), isNumber: true },
        { title: "For", show: ({ from, to }) => duration(to - from), isNumber: true },
        {
          title: "Waits, or runs",
          show: (episode) => ("story" in episode ? episode.story : reasonOf(run, episode, open)),
        },
      ],
      { pageRows: 8 },
    ),
  );
}
