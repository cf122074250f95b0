import { lastAtMost } from "../lists";
import { type Run, wholeDevice } from "./run";

/** A run's holds as boxes: time across, and every device of the cluster down. */
export class MapLayout {
  readonly deviceCount: number;
  readonly top: Float64Array;
  readonly bottom: Float64Array;
  /** By group of nodes. */
  private readonly firstDevices: number[] = [];

  constructor(private readonly run: Run) {
    const { nodes, holds } = run.data;
    this.deviceCount = nodes.reduce((total, group) => {
      this.firstDevices.push(total);
      return total + group.count * group.devices;
    }, 0);
    this.top = Float64Array.from(holds.node, (node, hold) => this.firstDeviceOf(node) + holds.device[hold]);
    this.bottom = this.top.map(
      (top, hold) => top + (holds.nodes[hold] * holds.devices[hold] * holds.share[hold]) / wholeDevice,
    );
    this.stackShares();
  }

  firstDeviceOf(node: number): number {
    const group = this.run.groupOf(node);
    const { first, devices } = this.run.data.nodes[group];
    return this.firstDevices[group] + (node - first) * devices;
  }

  nodeAt(device: number): number {
    const group = lastAtMost(this.firstDevices, Math.min(device, this.deviceCount - 1));
    const { first, count, devices } = this.run.data.nodes[group];
    return first + Math.min(Math.floor((device - this.firstDevices[group]) / devices), count - 1);
  }

  /** Puts each share in the first gap of its device. If the gaps are all too narrow, it overlaps another. */
  private stackShares(): void {
    const { attempts, attemptOfHold, data } = this.run;
    const sharing = new Map<number, number[]>();
    data.holds.share.forEach((share, hold) => {
      if (share === wholeDevice || share === 0) return;
      const [device, size] = [this.top[hold], share / wholeDevice];
      const others = (sharing.get(device) ?? [])
        .filter((other) => attempts.to[attemptOfHold[other]] > attempts.from[attemptOfHold[hold]])
        .sort((a, b) => this.top[a] - this.top[b]);
      const gap = others.reduce(
        (top, other) => (top + size <= this.top[other] + 1e-9 ? top : Math.max(top, this.bottom[other])),
        device,
      );
      this.top[hold] = Math.min(gap, device + 1 - size);
      this.bottom[hold] = this.top[hold] + size;
      sharing.set(device, [...others, hold]);
    });
  }
}
