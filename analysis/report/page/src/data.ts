// The JSON that study_json.cpp and schedule_json.cpp write.

/** A value with its 95% interval, if it has one. */
export type Estimate = [value: number, low: number | null, high: number | null];

export interface Quantity {
  name: string;
  units: string;
  description: string;
  better: string;
  /** The group of charts that it belongs to, or empty. */
  topic: "" | "energy" | "grid" | "failures" | "wait by class" | "wait by project" | "idle cause";
  /** What tells it from the others of its topic. */
  label: string;
}

export interface Finding {
  fact: string;
  advice: string;
  command: string;
}

/** Each list but `leaders` and `baselines` has a value for each cell. */
export interface Metric extends Quantity {
  /** Its name as a noun, such as "mean wait". */
  words: string;
  /** The heading that it is listed under. */
  group: string;
  mean: (Estimate | null)[];
  change: (Estimate | null)[];
  isRatio: boolean[];
  /** Only where the change is a difference, and the baseline's mean is not 0. */
  ratioOfMeans: (number | null)[];
  verdict: string[];
  couldBeBest: boolean[];
  /** A cell for each scenario. */
  leaders: (number | null)[];
  /** A label for each scenario: the study's baseline, or where that did not run, another. */
  baselines: string[];
  /** conclusions.hpp says what each part means. */
  conclusions: {
    headline: string;
    detail: string;
    prices: string[];
    entries: { label: string; amount: string; text: string }[];
  };
  findings: Finding[];
}

/** A series or a histogram, as the mean over a cell's runs. A large study has it for some cells only. */
export interface Curve extends Quantity {
  edges: number[];
  edgeUnits: string;
  cells: Record<number, (number | null)[] | undefined>;
}

export interface StudyData {
  provenance: {
    name: string;
    file: string;
    version: string;
    commit: string;
    rules: number;
    command: string;
    shard: number;
    /** 0 unless the file is a shard. */
    shards: number;
    seeds: string[];
    spec: string;
    resolved: string;
    inputs: [name: string, hash: string][];
  };
  mode: string;
  runs: number;
  along: string;
  baseline: string;
  /** A key that is a number has one for each scenario, in its stored unit. */
  keys: { name: string; units: string; numbers: (number | null)[] }[];
  /** A value for each key. */
  scenarios: string[][];
  cells: { scenario: number; label: string; finished: number; failed: number; saturated: boolean }[];
  parts: [policy: string, parts: string][];
  metrics: Metric[];
  metricsLeftOut: number;
  findings: Finding[];
  series: Curve[];
  histograms: Curve[];
  curveRuns: number;
  replays: { run: number; label: string; title: string }[];
  replayNotes: string[];
  check?: ModelCheck;
}

/** Mean waits in seconds, of some of a log's jobs. */
export interface ModelCheckRow {
  by: string;
  group: string;
  jobs: number;
  recorded: number;
  simulated: number;
  low: number | null;
  high: number | null;
  verdict: string;
  isOff: boolean;
  cause: string;
}

export interface ModelCheck {
  subject: string;
  verdict: string;
  notes: string[];
  rows: ModelCheckRow[];
}

export type Kind = "GPU" | "NPU";

export interface Nodes {
  first: number;
  count: number;
  devices: number;
  cpus: number;
  migSlices: number;
  isNpu: boolean;
  model: string;
  cluster: string;
  pools: string[];
}

export interface WaitTotals {
  name: string;
  jobs: number;
  seconds: number;
  byCause: number[];
}

export interface JobSeconds {
  job: number;
  seconds: number;
}

export interface Trend {
  name: string;
  capacity: number;
  held: number[];
  forecast: [value: number, low: number, high: number][];
}

/** A list of differences, each from the value before. */
type Steps = number[];

/** Times are microseconds on the run's clock. schedule.hpp says what each part means. */
export interface ScheduleData {
  replication: number;
  hasOwners: boolean;
  workloadHash: string;
  origin: number | null;
  start: number;
  end: number;
  window: [number, number];
  nodes: Nodes[];
  jobs: {
    id: string[];
    project: string[];
    pool: string[];
    type: string[];
    outcome: string[];
    request: string[];
    rejection: string[];
    devices: number[];
    isNpu: boolean[];
    measured: boolean[];
    arrival: Steps;
  };
  attempts: { job: Steps; from: Steps; length: number[]; outage: number[]; story: string[] };
  holds: {
    attempt: Steps;
    node: number[];
    nodes: number[];
    device: number[];
    devices: number[];
    share: number[];
    cpus: number[];
  };
  waits: { job: Steps; subqueue: number[]; sinceArrival: number[]; to: Steps };
  causes: { name: string; meaning: string; beforeOther: string }[];
  subqueues: { time: Steps; cause: number[]; other: number[] }[];
  account: { summary: string; all: WaitTotals; bySize: WaitTotals[]; longest: JobSeconds[]; blockers: JobSeconds[] };
  forecastBlocks: number;
  trends: Record<Kind, { total: Trend; projects: Trend[]; models: Trend[] }>;
}

/** One of these in a name would turn round the rest of its sentence, digits and all. */
const directionControls = /[\u202a-\u202e\u2066-\u2069]/g;

export async function unpack<Data>(id: string): Promise<Data> {
  const text = atob(document.getElementById(id)?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const json = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
  return JSON.parse(json.replace(directionControls, ""));
}
