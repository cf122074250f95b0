#include "engine/effects/failures/fault_sources.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <string>

#include "engine/workload/distributions/estimates.hpp"

namespace farm {
namespace {

/// Finds the nodes that outages name by their written numbers.
class OutageNodes {
 public:
  explicit OutageNodes(const Cluster& cluster) : all_(cluster.in_written_order()) {
    for (const NodeId node : all_) by_group_[cluster.groups()[cluster.group_id(node)].name].push_back(node);
  }

  std::vector<NodeId> of(const Outage& outage) {
    const std::vector<NodeId>& among = outage.group.empty() ? all_ : by_group_[outage.group];
    const auto first = std::min<std::ptrdiff_t>(outage.first, std::ssize(among));
    const auto end = std::min<std::ptrdiff_t>(first + outage.count.value_or(most_nodes), std::ssize(among));
    return {among.begin() + first, among.begin() + end};
  }

 private:
  std::vector<NodeId> all_;
  std::map<std::string, std::vector<NodeId>> by_group_;
};

// The nodes take the histories of the trace's nodes in a random order. A larger cluster takes them again, each time
// turned round by a random time, so that no two nodes fail in step.
void deal_out_faults(const FaultTrace& trace, const Cluster& cluster, Seed seed, SimTime origin,
                     std::vector<PlacedOutage>& outages) {
  Random random(seed, "fault trace");
  std::vector<NodeId> nodes(std::max(cluster.node_count(), trace.foreign_nodes));
  std::iota(nodes.begin(), nodes.end(), 0);
  random.shuffle(std::span(nodes));
  const SimTime first = std::ranges::min_element(trace.faults, {}, &Outage::start)->start;
  const SimTime period = trace.span() + SimTime{1};
  for (std::size_t dealt = 0; dealt < nodes.size(); dealt += trace.foreign_nodes) {
    const SimTime turn{dealt == 0 ? 0 : random.below(period.count())};
    for (const Outage& fault : trace.faults) {
      const std::size_t place = dealt + fault.first;
      if (place >= nodes.size() || nodes[place] >= cluster.node_count()) continue;
      outages.push_back({.start = origin + first + (fault.start - first + turn) % period,
                         .duration = fault.duration,
                         .nodes = {nodes[place]},
                         .device = fault.device});
    }
  }
}

}  // namespace

std::vector<PlacedOutage> listed_outages(const FailureSettings& settings, const Cluster& cluster, Seed seed,
                                         SimTime origin) {
  if (settings.downtime.empty() && !settings.trace) return {};
  std::vector<PlacedOutage> outages;
  OutageNodes nodes(cluster);
  const auto add = [&](const std::vector<Outage>& listed, SimTime from, bool is_announced) {
    for (const Outage& one : listed) {
      outages.push_back({from + one.start, one.duration, one.every, nodes.of(one), one.device, is_announced});
    }
  };
  add(settings.downtime, origin, true);
  if (const FaultTrace* trace = settings.trace.get(); trace != nullptr && !trace->faults.empty()) {
    const SimTime from = trace->on_trace_clock ? SimTime{} : origin;
    trace->foreign_nodes > 0 ? deal_out_faults(*trace, cluster, seed, from, outages) : add(trace->faults, from, false);
  }
  for (PlacedOutage& outage : outages) {
    std::erase_if(outage.nodes, [&](NodeId node) { return outage.device >= cluster.type_of(node).gpus; });
  }
  std::erase_if(outages, [&](const PlacedOutage& outage) {
    return outage.nodes.empty() || outage.start + outage.duration < origin;
  });
  return outages;
}

RandomFaults::RandomFaults(const FailureSettings& settings, const Cluster& cluster, Seed seed)
    : cluster_(cluster),
      node_rate_(settings.node_rate),
      device_rate_(settings.device_rate),
      repair_(settings.repair, "failures.repair"),
      random_(seed, "faults"),
      factors_(cluster.node_count(), 1) {
  if (settings.node_factor) {
    const Sampler factor(*settings.node_factor, "failures.node_factor");
    const double mean = factor.mean();
    Random random(seed, "fault factors");
    for (double& own : factors_) own = factor.draw(random) / mean;
  }
  std::vector<double> rates(factors_);
  for (NodeId node = 0; node < cluster.node_count(); ++node) total_rate_ += rates[node] *= rate_on(node);
  nodes_ = Chooser(rates);
}

// Something that fails at rate r and takes m to repair is down for the share r m / (1 + r m). Its repair is then picked
// in proportion to its length, and is a uniform part of the way through.
std::vector<Fault> RandomFaults::draw_ongoing() {
  const double mean_repair = repair_.mean();
  if (mean_repair == 0) return {};
  const LengthBiasedSampler repair(repair_);
  std::vector<Fault> faults;
  const auto draw_state = [&](NodeId node, int device, double rate) {
    const double odds = factors_[node] * rate * mean_repair;
    if (odds == 0 || random_.uniform() >= odds / (1 + odds)) return;
    const double length = repair.draw(random_);
    faults.push_back({node, device, to_span(length * random_.uniform())});
  };
  for (NodeId node = 0; node < cluster_.node_count(); ++node) {
    draw_state(node, whole_node, node_rate_);
    const int devices = device_rate_ > 0 ? cluster_.type_of(node).gpus : 0;
    for (int device = 0; device < devices; ++device) draw_state(node, device, device_rate_);
  }
  return faults;
}

SimTime RandomFaults::draw_gap() {
  const double seconds = farm::draw_gap(random_) / total_rate_;
  return seconds < to_seconds(never / 2) ? std::max(from_seconds(seconds), SimTime{1}) : never;
}

Fault RandomFaults::draw() {
  Fault fault{.node = nodes_.draw(random_)};
  if (random_.uniform() * rate_on(fault.node) > node_rate_) {
    fault.device = static_cast<int>(random_.below(cluster_.type_of(fault.node).gpus));
  }
  fault.repair = from_seconds(std::min(repair_.draw(random_), to_seconds(longest_time)));
  return fault;
}

}  // namespace farm
