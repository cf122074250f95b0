import type { Key } from "../chart";
import type { Kind, Nodes } from "../data";
import { compareText } from "../format";
import { add, distinct, sum } from "../lists";
import { nobody, projectName, type Run, wholeDevice } from "../run/run";
import { grey, ink } from "../theme";

/** The devices of some equal nodes at one moment. Each is failed, used or idle. */
export interface Stock {
  nodes: Nodes;
  total: number;
  used: number;
  failed: number;
}

export interface Pool {
  name: string;
  /** Set if all jobs that ask for the pool belong to one project. */
  project?: string;
  stocks: Stock[];
  total: number;
  used: number;
}

export const totalOf = (stocks: Stock[], count: "total" | "used" | "failed"): number =>
  sum(stocks.map((stock) => stock[count]));
export const usageOf = ({ used, total }: Pool): number => used / total;
export const modelName = (model: string, kind: Kind): string => model || kind;
export const clusterName = ({ cluster }: Nodes): string => cluster || "Cluster";

const owners = new WeakMap<Run, Map<string, string>>();

/** By pool: its one project, or "" if it has none or several. */
function ownersIn(run: Run): Map<string, string> {
  let found = owners.get(run);
  if (found) return found;
  owners.set(run, (found = new Map()));
  const { pool, project } = run.data.jobs;
  for (let job = 0; job < pool.length; job++) {
    found.set(pool[job], (found.get(pool[job]) ?? project[job]) === project[job] ? project[job] : "");
  }
  return found;
}

/** The GPUs or the NPUs of a run at one moment. A shared device counts once, for the job with its largest share. */
export class Inventory {
  readonly stocks: Stock[];
  readonly usedByProject = new Map<string, number>();
  /** The busiest first. */
  readonly pools: Pool[];
  readonly holds: number[];

  constructor(
    readonly run: Run,
    readonly kind: Kind,
    readonly time: number,
  ) {
    const all = run.data.nodes.map((nodes) => ({ nodes, total: nodes.count * nodes.devices, used: 0, failed: 0 }));
    const isOfKind = (nodes: Nodes): boolean => nodes.isNpu === (kind === "NPU") && nodes.devices > 0;
    const { node, nodes, devices } = run.data.holds;
    this.holds = run.holdsAt(time).filter((hold) => devices[hold] > 0 && isOfKind(run.nodesOf(hold)));
    for (const hold of this.oneHoldPerDevice()) {
      const [job, count] = [run.jobOf(hold), nodes[hold] * devices[hold]];
      all[run.groupOf(node[hold])][job === nobody ? "failed" : "used"] += count;
      if (job !== nobody) add(this.usedByProject, projectName(run.data.jobs.project[job]), count);
    }
    this.stocks = all.filter((stock) => isOfKind(stock.nodes));
    this.pools = distinct(this.stocks.flatMap((stock) => stock.nodes.pools))
      .map((name) => this.pool(name))
      .sort((a, b) => usageOf(b) - usageOf(a) || compareText(a.name, b.name));
  }

  /** What a stock's `failed` devices are: on a desktop grid, they work, and their owners have them. */
  get unready(): Key {
    return this.run.data.hasOwners ? { name: "Kept by owners", color: grey } : { name: "Failed", color: ink("bad") };
  }

  byModel(stocks: Stock[], count: (stock: Stock) => number): Map<string, number> {
    const counts = new Map<string, number>();
    for (const stock of stocks) add(counts, modelName(stock.nodes.model, this.kind), count(stock));
    return counts;
  }

  /** Waits, oldest first. */
  pending(): number[] {
    const { waits, data } = this.run;
    return this.run
      .waitsAt(this.time)
      .filter((wait) => data.jobs.isNpu[waits.job[wait]] === (this.kind === "NPU"))
      .sort((a, b) => waits.from[a] - waits.from[b]);
  }

  private oneHoldPerDevice(): number[] {
    const { node, device, share } = this.run.data.holds;
    const weight = (hold: number): number => (this.run.jobOf(hold) === nobody ? 0 : share[hold]);
    const chosen = new Map<number | string, number>();
    for (const hold of this.holds) {
      const place = share[hold] === wholeDevice ? hold : `${node[hold]} ${device[hold]}`;
      const rival = chosen.get(place);
      if (rival === undefined || weight(hold) > weight(rival)) chosen.set(place, hold);
    }
    return [...chosen.values()];
  }

  private pool(name: string): Pool {
    const stocks = this.stocks.filter((stock) => stock.nodes.pools.includes(name));
    const project = ownersIn(this.run).get(name) || undefined;
    return { name, project, stocks, total: totalOf(stocks, "total"), used: totalOf(stocks, "used") };
  }
}
