#include "engine/metrics/fragmentation/occupancy.hpp"

#include <limits>
#include <numeric>

namespace farm {
namespace {

constexpr Quantity free_gpus_per_node{"free_gpus_per_node", "nodes", Better::neither,
                                      "Mean number of nodes over time, by how many of their GPUs are wholly idle"};
constexpr Quantity free_share_per_gpu{
    "free_share_per_gpu", "GPUs", Better::neither,
    "Mean number of GPUs over time, by their free share; the first bin is full GPUs and the last idle ones"};
constexpr Quantity time_by_fragmentation{"fragmentation", "share", Better::neither,
                                         "Share of the time, by fragmentation"};

constexpr int most_bins = 64;
constexpr int full_bin = 0;
constexpr int idle_bin = 11;

int bin_of_share(int free) { return free == 0 ? full_bin : 1 + free / 100; }

std::vector<double> means_of(const std::vector<TimedCount>& counts, SimTime clock) {
  std::vector<double> means;
  means.reserve(counts.size());
  for (const TimedCount& count : counts) means.push_back(count.mean(clock));
  return means;
}

}  // namespace

Histogram fragmentation_histogram(const std::array<SimTime, fragmentation_bins>& times) {
  const SimTime total = std::accumulate(times.begin(), times.end(), SimTime{});
  const double seconds = total > SimTime{} ? to_seconds(total) : std::numeric_limits<double>::quiet_NaN();
  Histogram histogram{&time_by_fragmentation, "share", {0}};
  for (int bin = 0; bin < fragmentation_bins; ++bin) {
    histogram.edges.push_back((bin + 1.0) / fragmentation_bins);
    histogram.counts.push_back(to_seconds(times[bin]) / seconds);
  }
  return histogram;
}

double gpu_memory_of(const Cluster& cluster) {
  double total = 0;
  for (TypeId id = 0; id < std::ssize(cluster.types()); ++id) {
    const NodeType& type = cluster.types()[id];
    if (type.gpu_memory == unlimited || cluster.class_for(type.accelerator) != main_class) continue;
    total += static_cast<double>(type.gpu_memory) * type.gpus * cluster.count_of(id);
  }
  return total > 0 ? total : std::numeric_limits<double>::quiet_NaN();
}

double TimedCount::mean(SimTime clock) const {
  const auto area = static_cast<double>(__int128{count_} * clock.count() - moment_);
  return clock > SimTime{} ? area / static_cast<double>(clock.count()) : static_cast<double>(count_);
}

Occupancy::Occupancy(const Space& space, const UsableCapacity& usable, int largest_node)
    : space_(space),
      usable_(usable),
      cluster_(space.cluster()),
      per_weight_(total_weight_ > 0 ? 1 / static_cast<double>(total_weight_) : 0),
      bulk_(space.cluster().types().size()),
      nodes_by_idle_(largest_node + 1),
      devices_by_share_(idle_bin + 1) {
  const Cluster& cluster = space.cluster();
  for (TypeId type = 0; type < std::ssize(cluster.types()); ++type) {
    if (cluster.class_for(cluster.types()[type].accelerator) != main_class) continue;
    const int gpus = cluster.types()[type].gpus;
    bulk_[type].usable_when_empty = usable.on_empty_node(type);
    usable_now_ += cluster.count_of(type) * usable.on_empty_node(type);
    if (gpus > 0) nodes_by_idle_[gpus].add(cluster.count_of(type), {});
  }
  devices_by_share_[idle_bin].add(free_ / one_gpu, {});
}

void Occupancy::make_nodes() { nodes_.resize(space_.cluster().node_count()); }

[[gnu::flatten]] void Occupancy::change_nodes(const Piece& piece, int sign, SimTime clock) {
  if (piece.is_share()) {
    change_share(piece, sign, clock);
  } else {
    busy_devices_.add(std::int64_t{sign} * piece.nodes * piece.device_count, clock);
  }
  for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node) change_node(node, clock);
}

void Occupancy::change_node(NodeId node, SimTime clock) {
  if (nodes_.empty()) make_nodes();
  const FreeNode& free = space_.node(node);
  const int gpus = space_.cluster().type_of(node).gpus;
  const UsableTable& table = usable_.table(space_.cluster().type_id(node));
  const Use now{table.on_empty_node() - table.on_node(space_, node), gpus - free.idle};
  Use& before = nodes_[node];
  usable_now_ += before.usable_lost - now.usable_lost;
  move_node(gpus - before.busy_devices, gpus - now.busy_devices, clock);
  before = now;
}

void Occupancy::change_share(const Piece& piece, int sign, SimTime clock) {
  if (used_shares_.empty()) used_shares_.resize(space_.cluster().device_count());
  std::int16_t& used = used_shares_[space_.cluster().first_device(piece.node) + piece.first_device()];
  devices_by_share_[bin_of_share(one_gpu - used)].add(-1, clock);
  used += sign * piece.share;
  devices_by_share_[bin_of_share(one_gpu - used)].add(1, clock);
}

void Occupancy::report(SimTime clock, RunOutput& output) const {
  const int largest_node = static_cast<int>(nodes_by_idle_.size()) - 1;
  const int gpus_per_bin = largest_node / most_bins + 1;
  std::vector<TimedCount> nodes(largest_node / gpus_per_bin + 1);
  for (int idle = 0; idle <= largest_node; ++idle) nodes[idle / gpus_per_bin].add(nodes_by_idle_[idle], 1);
  TimedCount busy = busy_devices_;
  for (TypeId id = 0; id < std::ssize(bulk_); ++id) {
    const NodeType& type = space_.cluster().types()[id];
    if (cluster_.class_for(type.accelerator) != main_class) continue;
    nodes[type.gpus / gpus_per_bin].add(bulk_[id].nodes, -1);
    nodes[0].add(bulk_[id].nodes, 1);
    busy.add(bulk_[id].nodes, type.gpus);
  }
  std::vector<TimedCount> devices = devices_by_share_;
  devices[idle_bin].add(busy, -1);
  devices[full_bin].add(busy, 1);

  Histogram by_idle{&free_gpus_per_node, "GPUs", {}, means_of(nodes, clock)};
  for (int bin = 0; bin <= std::ssize(nodes); ++bin) by_idle.edges.push_back(bin * gpus_per_bin);
  output.histograms.push_back(std::move(by_idle));
  output.histograms.push_back({&free_share_per_gpu,
                               "share",
                               {0, 0.001, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.001},
                               means_of(devices, clock)});
}

}  // namespace farm
