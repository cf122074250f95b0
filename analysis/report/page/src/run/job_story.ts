import { link, remembered } from "../address";
import { button, card, type Child, div, h, live, muted, note, swatch } from "../dom";
import { amount, duration, plain, second } from "../format";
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
    downtime: 2,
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

/** A moment that leads to the dashboard at that moment. With a `job`, its story goes along. */
export function dashboardLink(run: Run, time: number, isNpu: boolean, job?: string, page?: string): HTMLElement {
  const settings = { run: run.about.run, time: time / second, devices: isNpu ? "NPU" : "GPU", job };
  const anchor = link(run.clock.show(time), page ? ["dashboard", page] : ["dashboard"], settings);
  anchor.title = "Open the dashboard at this moment";
  return anchor;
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

/** A long story shows its two ends, until the reader asks for all of it. */
function episodeTable(run: Run, job: number, spans: Span[], open: OpenJob): HTMLElement {
  const atEachEnd = 5;
  const { id, isNpu } = run.data.jobs;
  const episodes = [...attemptsOf(run, job), ...spans].sort((a, b) => a.from - b.from);
  const isLong = episodes.length > 3 * atEachEnd;
  const state = remembered({ whole: false }, "story.");
  return live((refresh) => {
    const toggle = (): void => {
      state.whole = !state.whole;
      refresh();
    };
    const rows =
      isLong && !state.whole ? [...episodes.slice(0, atEachEnd), undefined, ...episodes.slice(-atEachEnd)] : episodes;
    return [
      isLong &&
        note(
          `Its story has ${plain(episodes.length)} steps. `,
          button(state.whole ? "Show only its ends" : "Show all", toggle, {
            class: "link",
            "data-control": "Whole story",
          }),
        ),
      table(
        rows,
        [
          {
            title: "From",
            show: (row) => row && dashboardLink(run, row.from, isNpu[job], id[job], "story" in row ? "" : "pending"),
          },
          { title: "For", show: (row) => row && duration(row.to - row.from), isNumber: true },
          {
            title: "Waits, or runs",
            show: (row) => {
              if (!row) return muted(`${plain(episodes.length - 2 * atEachEnd)} more steps`);
              return "story" in row ? row.story : reasonOf(run, row, open);
            },
          },
        ],
        { pageRows: rows.length },
      ),
    ];
  });
}

export function jobStory(run: Run, id: string, open: OpenJob): HTMLElement {
  const { jobs } = run.data;
  const job = jobs.id.indexOf(id);
  const title = `Job ${id} under ${run.label}`;
  if (job < 0) return card(title, note("This run has no such job."));
  const [arrival, waited] = [run.arrivals[job], run.waited[job]];
  const opening =
    `This ${jobs.type[job]} job${jobs.project[job] && ` of ${jobs.project[job]}`} asked for ` +
    `${jobs.request[job]} at ${run.clock.show(arrival)} (${Math.floor(arrival / second)} s), and `;
  if (jobs.rejection[job]) return card(title, h("p", {}, `${opening}${jobs.rejection[job]}.`));
  const spans = run.spansOf(job);
  const totals = new Map<number, number>();
  for (const { cause, from, to } of spans) add(totals, cause, (to - from) / second);
  return card(
    title,
    h(
      "p",
      {},
      opening,
      h("b", {}, waited > 0 ? `waited ${duration(waited)}` : "never waited"),
      ".",
      !jobs.measured[job] && " It is not measured, so no metric counts its wait.",
    ),
    waited > 0 && [waitStrip(run, spans), causeTable(run, totals, "Time", waited / second)],
    episodeTable(run, job, spans, open),
  );
}
