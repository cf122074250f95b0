import { type Nodes, type ScheduleData, type StudyData, unpack } from "../data";
import { lastAtMost, placesWhere } from "../lists";

export const nobody = -1;
export const wholeDevice = 1000;
/** As `Schedule::own_turn`. */
const ownTurn = 0;

export interface Span {
  from: number;
  to: number;
  cause: number;
  other: number;
}

function summed(steps: number[]): Float64Array {
  let total = 0;
  return Float64Array.from(steps, (step) => (total += step));
}

/** A replayed run, with its lists unpacked. */
export class Run {
  readonly arrivals: Float64Array;
  readonly attempts: { job: Float64Array; from: Float64Array; to: Float64Array };
  readonly waits: { job: Float64Array; from: Float64Array; to: Float64Array };
  readonly attemptOfHold: Float64Array;
  /** By job. */
  readonly waited: Float64Array;
  /** The window of time averages, or the whole run if that is empty. */
  readonly window: [number, number];
  private readonly subqueueTimes: Float64Array[];
  private readonly firstNodes: number[];

  constructor(
    readonly about: StudyData["replays"][number],
    readonly data: ScheduleData,
  ) {
    this.arrivals = summed(data.jobs.arrival);
    const from = summed(data.attempts.from);
    this.attempts = {
      job: summed(data.attempts.job),
      from,
      to: from.map((time, attempt) => time + data.attempts.length[attempt]),
    };
    const job = summed(data.waits.job);
    const since = job.map((owner, wait) => this.arrivals[owner] + data.waits.sinceArrival[wait]);
    this.waits = { job, from: since, to: summed(data.waits.to) };
    this.attemptOfHold = summed(data.holds.attempt);
    this.waited = new Float64Array(this.arrivals.length);
    job.forEach((owner, wait) => (this.waited[owner] += this.waits.to[wait] - since[wait]));
    this.window = data.window[1] > data.window[0] ? data.window : [0, Math.max(data.end, 1)];
    this.subqueueTimes = data.subqueues.map(({ time }) => summed(time));
    this.firstNodes = data.nodes.map(({ first }) => first);
  }

  /** What the page calls a device that no job can have. */
  get withdrawn(): string {
    return this.data.hasOwners ? "Kept by owner" : "Down";
  }

  /** A place in `data.nodes`. */
  groupOf(node: number): number {
    return lastAtMost(this.firstNodes, node);
  }

  nodesOf(hold: number): Nodes {
    return this.data.nodes[this.groupOf(this.data.holds.node[hold])];
  }

  jobOf(hold: number): number {
    return this.attempts.job[this.attemptOfHold[hold]];
  }

  holdsAt(time: number): number[] {
    const { from, to } = this.attempts;
    const attempt = this.attemptOfHold;
    return placesWhere(attempt.length, (hold) => from[attempt[hold]] <= time && time < to[attempt[hold]]);
  }

  waitsAt(time: number): number[] {
    const { from, to } = this.waits;
    return placesWhere(from.length, (wait) => from[wait] <= time && time < to[wait]);
  }

  /** The part of a wait that holds a moment. */
  spanAt(wait: number, time: number): Span {
    const subqueue = this.data.waits.subqueue[wait];
    const times = this.subqueueTimes[subqueue];
    const change = lastAtMost(times, time);
    const { cause, other } = this.data.subqueues[subqueue];
    const isOwn = other[change] === this.waits.job[wait];
    return {
      from: Math.max(times[change], this.waits.from[wait]),
      to: Math.min(times[change + 1] ?? Infinity, this.waits.to[wait]),
      cause: isOwn ? ownTurn : cause[change],
      other: isOwn ? nobody : other[change],
    };
  }

  spansOf(job: number): Span[] {
    const spans = [];
    for (const wait of placesWhere(this.waits.job.length, (place) => this.waits.job[place] === job)) {
      for (let time = this.waits.from[wait]; time < this.waits.to[wait]; time = spans[spans.length - 1].to) {
        spans.push(this.spanAt(wait, time));
      }
    }
    return spans;
  }
}

const opened = new Map<number, Promise<Run>>();

export function openRuns(study: StudyData): Promise<Run[]> {
  return Promise.all(
    study.replays.map((about, place) => {
      const run = opened.get(place) ?? unpack<ScheduleData>(`schedule-${place}`).then((data) => new Run(about, data));
      opened.set(place, run);
      return run;
    }),
  );
}

export const nameOfRun = ({ about }: Run): string => `${about.title} (run ${about.run})`;
/** A project that is called Other must not pass for the slice of all others. */
export const projectName = (project: string): string => (project === "Other" ? "“Other”" : project || "No project");
