#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/workload/distributions/require.hpp"
#include "engine/workload/distributions/sampler.hpp"
#include "experiments/spec/keys/common/distribution_keys.hpp"
#include "experiments/spec/keys/common/section.hpp"
#include "experiments/spec/keys/common/trace_keys.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

constexpr double thousand_days = 1000 * 86'400.0;

Type failures_type() {
  constexpr Bounds rate{.most = 1e6};
  std::vector<Key> keys{
      {"node_rate", number_type("faults in 1,000 days", rate), "How often a node that is up fails", "0"},
      {"device_rate", number_type("faults in 1,000 days", rate),
       "How often a single GPU fails, while its node carries on", "0"},
      {"repair", distribution_type(duration_type()), "How long a fault lasts", "",
       "as in the InfiniteHBD trace, with median 20 h and mean 5.5 d"},
      {"node_factor", distribution_type(number_type("")),
       "Makes some nodes fail more often. Each draws a factor, scaled to a mean of 1: {1: 0.98, 30: 0.02} makes 2% of "
       "them bad",
       "", "all nodes alike"},
      {"restart", duration_type(),
       "How long a job that a fault or downtime stopped holds its GPUs before it works again",
       duration_text(FailureSettings{}.restart)},
      {"trace_nodes", integer_type("nodes", {.least = 1, .most = most_nodes}),
       "If the trace is from another cluster, the number of nodes there, including those that never failed. Their "
       "histories are dealt to your nodes at random"},
  };
  for (Key& key : fault_file_keys()) keys.push_back(std::move(key));
  return record_type(keys);
}

Type downtime_type() {
  Type type = record_type({
      {"name", text_type(), "A name, so that a sweep can refer to it"},
      {"start", duration_type(), "When it begins, after the first arrival", "", "required"},
      {"duration", duration_type(), "How long it lasts", "", "required"},
      {"every", duration_type(positive), "Repeat it at this interval", "", "once"},
      {"group", text_type(), "The node group that goes down", "", "the whole cluster"},
      {"first_node", integer_type("", {.most = most_nodes}),
       "With nodes: the first node that goes down, counted from 0 within the group or the cluster", "0"},
      {"nodes", integer_type("nodes", {.most = most_nodes}), "How many nodes go down", "", "all"},
      {"drain", flag_type(),
       "Drain the cluster first: start no job whose estimate runs into the downtime. Only for the whole cluster", "",
       "true for the whole cluster"},
  });
  type.example = "{start: 7d, duration: 8h}";
  return list_type(type);
}

Type checkpoints_type() {
  return record_type(
      {{"interval", or_word(duration_type(), "optimal"),
        "The work between two saves; 0 for none. optimal is Young's interval for each job's size", "optimal"},
       {"cost", duration_type(), "How long a save stops the job", duration_text(CheckpointSettings{}.cost)}},
      "interval");
}

/// How many nodes there are in all, and under each name.
struct NodeCounts {
  explicit NodeCounts(const std::vector<NodeGroup>& groups) {
    for (const NodeGroup& group : groups) {
      all += group.count;
      most_devices = std::max(most_devices, group.type.gpus);
      if (!group.name.empty()) named[group.name] += group.count;
    }
  }

  std::vector<std::string> names() const {
    std::vector<std::string> list;
    list.reserve(named.size());
    for (const auto& entry : named) list.push_back(entry.first);
    return list;
  }

  std::int64_t all = 0;
  int most_devices = 0;
  std::map<std::string, std::int64_t> named;
};

Outage read_downtime(const Value& map, const NodeCounts& nodes) {
  Outage outage{.start = map.need("start").duration(),
                .duration = map.need("duration").duration(),
                .group = map["group"].text(),
                .first = static_cast<NodeId>(map["first_node"].integer()),
                .count = map["nodes"] ? std::optional(static_cast<int>(map["nodes"].integer())) : std::nullopt};
  if (const Value& every = map["every"]) {
    outage.every = every.duration();
    if (outage.every <= outage.duration) {
      every.refuse(every.key() + " is not above its duration, so the nodes would never come back", "lengthen it");
    }
  }
  if (const Value& group = map["group"]; group && !nodes.named.contains(outage.group)) {
    group.refuse(fmt::format("unknown node group {} in {}", group.shown(), group.key()),
                 nodes.named.empty() ? "give the group a name in cluster.nodes" : suggest(outage.group, nodes.names()));
  }
  const std::int64_t among = outage.group.empty() ? nodes.all : nodes.named.at(outage.group);
  if (among > 0 && outage.first + outage.count.value_or(1) > among) {
    map.refuse(fmt::format("{} reaches past the last of its {} nodes", map.key(), among),
               "lower first_node, which counts from 0, or nodes");
  }
  const bool is_whole = outage.group.empty() && outage.first == 0 && !outage.count;
  const Value& drain = map["drain"];
  if (drain.is_on() && !is_whole) {
    drain.refuse(drain.key() + " is set, but farm can drain only the whole cluster",
                 "leave out drain, or group, first_node and nodes");
  }
  outage.is_drained = drain ? drain.is_on() : is_whole;
  return outage;
}

/// Numbers the nodes of another cluster's faults by their first appearance.
void number_foreign_nodes(const FaultLog& log, const Value& trace_nodes, FaultTrace& trace) {
  std::map<std::string_view, NodeId> numbers;
  for (std::size_t row = 0; row < log.faults.size(); ++row) {
    trace.faults[row].first = numbers.emplace(log.faults[row].node, static_cast<NodeId>(numbers.size())).first->second;
  }
  trace.foreign_nodes = static_cast<int>(trace_nodes.integer());
  if (std::ssize(numbers) <= trace.foreign_nodes) return;
  trace_nodes.refuse(fmt::format("{} is {}, but the trace has faults of {} nodes", trace_nodes.key(),
                                 trace.foreign_nodes, numbers.size()),
                     "count every node that was watched");
}

void find_own_nodes(const FaultLog& log, const Value& file, const NodeCounts& nodes, FaultTrace& trace) {
  for (std::size_t row = 0; row < log.faults.size(); ++row) {
    const std::string& name = log.faults[row].node;
    Outage& fault = trace.faults[row];
    if (nodes.named.contains(name)) {
      fault.group = name;
      fault.count.reset();
    } else if (const auto number = parse_integer(name); number && *number >= 0 && *number < nodes.all) {
      fault.first = static_cast<NodeId>(*number);
    } else {
      file.refuse(fmt::format("{} has a fault of node {}, which is neither a number from 0 to {} nor a node group",
                              file.key(), in_quotes(name), nodes.all - 1),
                  "if it is another cluster's trace, set failures.trace_nodes to that cluster's number of nodes");
    }
    if (fault.device >= nodes.most_devices) {
      file.refuse(fmt::format("{} has a fault of device {}, but no node has more than {}", file.key(), fault.device,
                              nodes.most_devices),
                  "count a node's devices from 0");
    }
  }
}

/// The faults share the clock of a job log that is replayed as it happened. Other dates count from the first fault.
FaultTrace fault_trace_of(const FaultLog& log, const Value& map, const NodeCounts& nodes,
                          const WorkloadSettings& workload) {
  const bool is_as_logged =
      workload.mode == Mode::replay && workload.trace && !workload.load && !workload.rate && !map["trace_nodes"];
  FaultTrace trace{.on_trace_clock = is_as_logged && (!log.has_dates || workload.trace->origin)};
  SimTime origin{};
  if (log.has_dates) {
    origin = trace.on_trace_clock ? workload.trace->origin.value_or(origin)
                                  : std::ranges::min_element(log.faults, {}, &LoggedFault::start)->start;
  }
  for (const LoggedFault& fault : log.faults) {
    trace.faults.push_back(
        {.start = fault.start - origin, .duration = fault.duration, .device = fault.device.value_or(whole_node)});
  }
  map["trace_nodes"] ? number_foreign_nodes(log, map["trace_nodes"], trace)
                     : find_own_nodes(log, map["trace"], nodes, trace);
  return trace;
}

FailureSettings read_failures(const Value& map, Inputs& inputs, const ScenarioSettings& settings) {
  FailureSettings failures{.node_rate = map["node_rate"].number() / thousand_days,
                           .device_rate = map["device_rate"].number() / thousand_days,
                           .restart = map["restart"].duration()};
  if (const Value& repair = map["repair"]) {
    failures.repair = read_distribution(repair, Form::duration);
    check_distribution(failures.repair, "failures.repair");
  }
  if (const Value& factor = map["node_factor"]) {
    const std::string key = "failures.node_factor";
    require_positive(Sampler(failures.node_factor.emplace(read_distribution(factor, Form::number)), key).mean(), key,
                     "its mean");
  }
  if (const auto log = load_fault_file(map, inputs)) {
    failures.trace =
        std::make_shared<const FaultTrace>(fault_trace_of(*log, map, NodeCounts(settings.nodes), settings.workload));
  } else if (map["trace_nodes"]) {
    map.need("trace");
  }
  return failures;
}

void bind_failures(const Value& spec, Inputs& inputs, ScenarioSettings& settings) {
  HardwareSettings& hardware = settings.hardware;
  if (const Value& map = spec["failures"]) hardware.failures = read_failures(map, inputs, settings);
  if (const Value& downtime = spec["cluster"]["downtime"]) {
    FailureSettings& failures = hardware.failures ? *hardware.failures : hardware.failures.emplace(FailureSettings{});
    const NodeCounts nodes(settings.nodes);
    for (const Entry& entry : downtime.entries()) failures.downtime.push_back(read_downtime(entry.value, nodes));
  }
  if (const Value& map = spec["checkpoints"]) {
    const Value& interval = map["interval"];
    hardware.checkpoints = CheckpointSettings{
        interval.text() == "optimal" ? std::nullopt : std::optional(interval.duration()), map["cost"].duration()};
  }
}

}  // namespace

Section failure_section() {
  return {.keys = {{"failures", failures_type(), "Nodes and devices fail and are repaired"},
                   {"checkpoints", checkpoints_type(), "Training jobs save their work at intervals", "", "off"},
                   {"cluster.downtime", downtime_type(), "Planned maintenance. Jobs that it stops lose no work"}},
          .bind = bind_failures};
}

}  // namespace farm::experiments
