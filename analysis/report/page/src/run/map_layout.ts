import type { Nodes } from "../data";
import { clamp, sum } from "../lists";
import { nobody, type Run, wholeDevice } from "./run";

/** The part of the map that shows the devices, or the CPUs, of some equal nodes. */
export interface Band {
  nodes: Nodes;
  isCpus: boolean;
  top: number;
  rowsPerNode: number;
}

type Slot = [from: number, to: number];

/** Shares out one device, or one node's CPUs, among holds that come in the order of their starts. */
class Lane {
  /** The end of the furthest slot so far, or the capacity if that is more. */
  reach: number;
  private taken: { slot: Slot; until: number }[] = [];

  constructor(private readonly capacity: number) {
    this.reach = capacity;
  }

  /** The first gap that is wide enough, or else as many of the first gaps as it takes. */
  take(size: number, from: number, until: number): Slot[] {
    this.taken = this.taken.filter((other) => other.until > from).sort((a, b) => a.slot[0] - b.slot[0]);
    const edges = [0, ...this.taken.flatMap(({ slot }) => slot), Infinity];
    const gaps: Slot[] = [];
    for (let at = 0; at < edges.length; at += 2) if (edges[at] < edges[at + 1]) gaps.push([edges[at], edges[at + 1]]);
    const wide = gaps.find(([start, end]) => start + size <= Math.min(end, this.capacity));
    const slots: Slot[] = [];
    for (const [start, end] of wide ? [wide] : gaps) {
      if (size === 0) break;
      const slot: Slot = [start, Math.min(start + size, end)];
      size -= slot[1] - start;
      this.reach = Math.max(this.reach, slot[1]);
      this.taken.push({ slot, until });
      slots.push(slot);
    }
    return slots;
  }
}

/**
 * A run's holds as boxes that never overlap: time across, and down a row for every device of the cluster. Below those
 * come the CPUs of the nodes that have no devices, or that run jobs which need none.
 */
export class MapLayout {
  readonly bands: Band[] = [];
  readonly deviceRows: number;
  readonly rows: number;
  /** In the order of the holds. A hold can have several. */
  readonly boxes = { hold: [] as number[], top: [] as number[], bottom: [] as number[] };
  private readonly deviceBands = new Map<Nodes, Band>();
  private readonly cpuBands = new Map<Nodes, Band>();
  /** By their top row. */
  private readonly lanes = new Map<number, Lane>();

  constructor(private readonly run: Run) {
    const { nodes, holds } = run.data;
    const servesCpuJobs = new Set(holds.devices.map((devices, hold) => devices === 0 && run.nodesOf(hold)));
    const withDevices = nodes.filter(({ devices }) => devices > 0);
    const withCpus = nodes.filter((group) => group.devices === 0 || servesCpuJobs.has(group));
    let top = 0;
    const addBand = (group: Nodes, isCpus: boolean, rowsPerNode: number): void => {
      const band = { nodes: group, isCpus, top, rowsPerNode };
      this.bands.push(band);
      (isCpus ? this.cpuBands : this.deviceBands).set(group, band);
      top += group.count * rowsPerNode;
    };
    for (const group of withDevices) addBand(group, false, group.devices);
    this.deviceRows = top;
    // The CPUs get from a fifth to a half of the map.
    const cpuNodes = sum(withCpus.map(({ count }) => count));
    const cpuRows = clamp(cpuNodes, top / 4, top) || cpuNodes;
    for (const group of withCpus) addBand(group, true, cpuRows / cpuNodes);
    this.rows = top;
    this.addBoxes();
  }

  private addBoxes(): void {
    const { run, boxes } = this;
    /** A lane's scale is known only at the end, where nodes do not count their CPUs. */
    const inLanes: { box: number; lane: Lane; rows: number; slot: Slot }[] = [];
    const add = (hold: number, top: number, rows: number): void => {
      boxes.hold.push(hold);
      boxes.top.push(top);
      boxes.bottom.push(top + rows);
    };
    const share = (hold: number, top: number, rows: number, size: number, capacity: number): void => {
      const lane = this.lanes.get(top) ?? new Lane(capacity);
      this.lanes.set(top, lane);
      const attempt = run.attemptOfHold[hold];
      for (const slot of lane.take(size, run.attempts.from[attempt], run.attempts.to[attempt])) {
        inLanes.push({ box: boxes.hold.length, lane, rows, slot });
        add(hold, top, rows);
      }
    };
    const { node, nodes, device, devices, share: shares, cpus } = run.data.holds;
    node.forEach((first, hold) => {
      const group = run.nodesOf(hold);
      const topIn = (band: Band, at: number): number => band.top + (at - group.first) * band.rowsPerNode;
      const [deviceBand, cpuBand] = [this.deviceBands.get(group), this.cpuBands.get(group)];
      if (deviceBand && devices[hold] > 0) {
        const top = topIn(deviceBand, first) + device[hold];
        // A MIG instance's share is rounded down, so seven of them would not quite fill their device.
        const parts = group.migSlices || wholeDevice;
        if (shares[hold] === wholeDevice) add(hold, top, nodes[hold] * devices[hold]);
        else share(hold, top, 1, Math.round((shares[hold] * parts) / wholeDevice), parts);
      }
      if (!cpuBand) return;
      if (run.jobOf(hold) === nobody) {
        if (cpus[hold] > 0) add(hold, topIn(cpuBand, first), nodes[hold] * cpuBand.rowsPerNode);
        return;
      }
      // A job without devices shows even if it names no CPUs.
      const size = Math.round(1000 * (cpus[hold] || Number(devices[hold] === 0)));
      for (let at = first; at < first + nodes[hold] && size > 0; at++) {
        share(hold, topIn(cpuBand, at), cpuBand.rowsPerNode, size, Math.round(1000 * group.cpus));
      }
    });
    for (const { box, lane, rows, slot } of inLanes) {
      [boxes.top[box], boxes.bottom[box]] = slot.map((edge) => boxes.top[box] + (rows * edge) / lane.reach);
    }
  }
}
