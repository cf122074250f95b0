import { type Nodes, type ScheduleData, type StudyData, unpack } from "../data";
import { lastAtMost, placesWhere } from "../lists";
import { Clock } from "./clock";

export const nobody = -1;
export const wholeDevice = 1000;
/** As `Schedule::own_turn`. */
const ownTurn = 0;

/** Why no job can have a device. `reason` is a `Schedule::Outage`. */
export interface Outage {
  reason: number;
  name: string;
}
export const [fault, downtime, owner] = ["Failed", "In downtime", "Kept by owners"].map((name, reason): Outage => ({
  reason,
  name,
}));
const outages = [fault, downtime, owner];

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
  readonly clock: Clock;
  /** The kinds that happen in this run. */
  readonly outages: Outage[];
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
    /** Short, but unlike that of any other run of the page. */
    readonly label: string,
  ) {
    this.clock = new Clock(data.origin);
    this.arrivals = summed(data.jobs.arrival);
    const from = summed(data.attempts.from);
    this.attempts = {
      job: summed(data.attempts.job),
      from,
      to: from.map((time, attempt) => time + data.attempts.length[attempt]),
    };
    this.outages = outages.filter(({ reason }) =>
      this.attempts.job.some((job, attempt) => job === nobody && data.attempts.outage[attempt] === reason),
    );
    const job = summed(data.waits.job);
    const since = job.map((owner, wait) => this.arrivals[owner] + data.waits.sinceArrival[wait]);
    this.waits = { job, from: since, to: summed(data.waits.to) };
    this.attemptOfHold = summed(data.holds.attempt);
    this.waited = new Float64Array(this.arrivals.length);
    job.forEach((owner, wait) => (this.waited[owner] += this.waits.to[wait] - since[wait]));
    this.window = data.window[1] > data.window[0] ? data.window : [data.start, Math.max(data.end, data.start + 1)];
    this.subqueueTimes = data.subqueues.map(({ time }) => summed(time));
    this.firstNodes = data.nodes.map(({ first }) => first);
  }

  get name(): string {
    return `${this.about.title}, replication ${this.data.replication} (run ${this.about.run})`;
  }

  /** Whether an id means the same job in both runs. */
  hasJobsOf(other: Run): boolean {
    return this.data.workloadHash === other.data.workloadHash;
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

  /** For a hold of nobody. */
  outageOf(hold: number): Outage {
    return outages[this.data.attempts.outage[this.attemptOfHold[hold]]];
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
      const isShared = study.replays.some((other) => other !== about && other.label === about.label);
      const label = isShared ? `${about.label} (run ${about.run})` : about.label;
      const run =
        opened.get(place) ?? unpack<ScheduleData>(`schedule-${place}`).then((data) => new Run(about, data, label));
      opened.set(place, run);
      return run;
    }),
  );
}

export const nodeRange = (first: number, count: number): string =>
  count > 1 ? `${first}–${first + count - 1}` : `${first}`;
/** A project that is called Other must not pass for the slice of all others. */
export const projectName = (project: string): string => (project === "Other" ? "“Other”" : project || "No project");
