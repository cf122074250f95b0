import type { Key } from "../chart";
import type { Kind, Nodes } from "../data";
import { compareText } from "../format";
import { add, distinct, sum } from "../lists";
import { downtime, fault, nobody, type Outage, owner, projectName, type Run, wholeDevice } from "../run/run";
import { grey, ink } from "../theme";

/** The devices of some equal nodes at one moment. Each is used, idle, or out for some reason. */
export interface Stock {
  nodes: Nodes;
  total: number;
  used: number;
  idle: number;
  out: Map<Outage, number>;
}

export interface Pool {
  name: string;
  /** Set if all jobs that ask for the pool belong to one project. */
  project?: string;
  stocks: Stock[];
  total: number;
  used: number;
  idle: number;
  /** The waits of the jobs that ask for it. */
  pending: number[];
}

export const totalOf = (stocks: Stock[], count: "total" | "used" | "idle"): number =>
  sum(stocks.map((stock) => stock[count]));
export const outIn = (stocks: Stock[], outage: Outage): number => sum(stocks.map(({ out }) => out.get(outage) ?? 0));
/** The share that no further job can have. */
export const fullnessOf = ({ idle, total }: Pool): number => 1 - idle / total;
export const outageKey = (outage: Outage): Key => ({ name: outage.name, color: outage === fault ? ink("bad") : grey });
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
  /** Those with the least share left come first. */
  readonly pools: Pool[];
  readonly holds: number[];
  /** Waits, oldest first. */
  readonly pending: number[];
  /** The kinds to give a count of, even where that is 0. */
  readonly outages: Outage[];

  constructor(
    readonly run: Run,
    readonly kind: Kind,
    readonly time: number,
  ) {
    const all = run.data.nodes.map((nodes) => ({
      nodes,
      total: nodes.count * nodes.devices,
      used: 0,
      out: new Map<Outage, number>(),
    }));
    const isOfKind = (nodes: Nodes): boolean => nodes.isNpu === (kind === "NPU") && nodes.devices > 0;
    const { node, nodes, devices } = run.data.holds;
    this.holds = run.holdsAt(time).filter((hold) => devices[hold] > 0 && isOfKind(run.nodesOf(hold)));
    for (const hold of this.oneHoldPerDevice()) {
      const [job, count] = [run.jobOf(hold), nodes[hold] * devices[hold]];
      const stock = all[run.groupOf(node[hold])];
      if (job === nobody) {
        add(stock.out, run.outageOf(hold), count);
      } else {
        stock.used += count;
        add(this.usedByProject, projectName(run.data.jobs.project[job]), count);
      }
    }
    this.stocks = all
      .filter((stock) => isOfKind(stock.nodes))
      .map((stock) => ({ ...stock, idle: stock.total - stock.used - sum([...stock.out.values()]) }));
    this.outages = run.data.hasOwners ? [owner] : run.outages.includes(downtime) ? [fault, downtime] : [fault];
    this.pending = run
      .waitsAt(time)
      .filter((wait) => run.data.jobs.isNpu[run.waits.job[wait]] === (kind === "NPU"))
      .sort((a, b) => run.waits.from[a] - run.waits.from[b]);
    this.pools = distinct(this.stocks.flatMap((stock) => stock.nodes.pools))
      .map((name) => this.pool(name))
      .sort(
        (a, b) => fullnessOf(b) - fullnessOf(a) || b.pending.length - a.pending.length || compareText(a.name, b.name),
      );
  }

  /** For a saved picture. */
  get caption(): string {
    return `${this.run.name}, at ${this.run.clock.show(this.time)}`;
  }

  byModel(stocks: Stock[], count: (stock: Stock) => number): Map<string, number> {
    const counts = new Map<string, number>();
    for (const stock of stocks) add(counts, modelName(stock.nodes.model, this.kind), count(stock));
    return counts;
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
    const { waits, data } = this.run;
    const pending = this.pending.filter((wait) => `,${data.jobs.pool[waits.job[wait]]},`.includes(`,${name},`));
    const [total, used, idle] = [totalOf(stocks, "total"), totalOf(stocks, "used"), totalOf(stocks, "idle")];
    return { name, project, stocks, total, used, idle, pending };
  }
}
