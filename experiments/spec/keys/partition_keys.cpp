#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "engine/model/errors.hpp"
#include "experiments/spec/keys/common/section.hpp"
#include "experiments/spec/keys/common/slurm_types.hpp"
#include "experiments/text/dates.hpp"
#include "experiments/text/hostlist.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

Key node_names_key(const std::string& meaning) {
  return {"nodes", list_type(text_type()), meaning + ": hosts such as n[1-4], or the names of node groups or pools"};
}

Type route_type() {
  const Type time = slurm_duration_type({}, true);
  const Type gpus = number_type("GPUs", {.most = most_gpus});
  Type type = record_type({
      {"from", set_type(text_type()), "Only jobs that ask for one of these partitions", "", "any"},
      {"projects", set_type(text_type()), "Only jobs of these projects", "", "any"},
      {"min_time", time, "Only jobs with a time limit of at least this"},
      {"max_time", time, "Only jobs with a time limit of at most this", "", "the partition's max_time"},
      {"min_gpus", gpus, "Only jobs with at least this many GPUs"},
      {"max_gpus", gpus, "Only jobs with at most this many GPUs"},
      {"max_cpus", number_type("cores", {.most = 1e9}), "Only jobs with at most this many CPUs"},
      {"max_nodes", integer_type("nodes", {.least = 1}), "Only jobs on at most this many nodes", "",
       "the partition's max_nodes"},
      {"keep", flag_type(), "The jobs may still run in the partitions that they ask for", "false"},
  });
  type.example = "{max_time: 2h, max_gpus: 4}";
  return type;
}

Type partition_type() {
  const Type factor = integer_type("", {.most = 65'533});
  Type type = record_type({
      node_names_key("Its nodes, beside those that list it under pools"),
      {"tier", factor, "PriorityTier: jobs in a higher tier go first, whatever their priority", "1"},
      {"job_factor", factor, "PriorityJobFactor, which PriorityWeightPartition weighs", "1"},
      {"default", flag_type(), "Jobs that ask for no pool run here", "false"},
      {"max_time", slurm_duration_type(positive, true),
       "A job with a longer time limit cannot run here, and is rejected if no other of its partitions takes it", "",
       "unlimited"},
      {"max_nodes", integer_type("nodes", {.least = 1}), "A job on more nodes cannot run here", "", "unlimited"},
      {"qos", text_type(), "A QOS whose limits hold for all its jobs, and go before those of their own"},
      {"preemptible", flag_type(), "Whether slurm may preempt its jobs", "true"},
      {"billing_weights", tres_type(), "TRESBillingWeights: what its jobs are billed in fair shares", "", "their CPUs"},
      {"route", route_type(),
       "Send jobs that meet all these conditions here, whatever they ask for, as a submit filter would. Of several "
       "routes, the first by name decides"},
  });
  type.example = "{nodes: \"n[1-4]\", tier: 10, route: {max_time: 2h}}";
  return type;
}

Type reservation_type() {
  Type type = record_type({
      node_names_key("The nodes that it sets aside"),
      {"start", text_type(), "A date, or a duration since the workload's time 0", "", "required"},
      {"duration", slurm_duration_type(positive, true), "How long it lasts", "", "required"},
      {"every", slurm_duration_type(positive, true), "How often it comes again", "", "once"},
  });
  type.example = "{nodes: \"n[1-4]\", start: 2d, duration: 8h}";
  return type;
}

/// The written numbers of the nodes that a list names.
std::set<NodeId> named_nodes(const Value& list, const std::vector<NodeGroup>& groups) {
  std::map<std::string, std::vector<std::pair<NodeId, int>>> known;
  NodeId first = 0;
  for (const NodeGroup& group : groups) {
    // A group from a file is named after its first host.
    if (!group.name.empty() && std::ranges::count(group.hosts, group.name) == 0)
      known[group.name].emplace_back(first, group.count);
    for (const std::string& pool : group.type.pools) known[pool].emplace_back(first, group.count);
    for (int place = 0; place < std::ssize(group.hosts); ++place)
      known[group.hosts[place]].emplace_back(first + place, 1);
    first += group.count;
  }
  std::vector<std::string> names;
  try {
    for (const std::string& text : list.texts()) std::ranges::move(expand_hostlist(text), std::back_inserter(names));
  } catch (const InputError& error) {
    list.refuse(fmt::format("{}, in {}", error.what(), list.key()), error.detail().advice);
  }
  std::set<NodeId> nodes;
  for (const std::string& name : names) {
    if (!known.contains(name)) {
      list.refuse(fmt::format("{} is no host, node group or pool of the cluster, in {}", in_quotes(name), list.key()),
                  "give a group of cluster.nodes that name, or use the host names of the cluster's file");
    }
    for (const auto& [from, count] : known[name]) {
      for (NodeId node = from; node < from + count; ++node) nodes.insert(node);
    }
  }
  return nodes;
}

/// Splits the groups of which the pool takes a part.
void add_pool(const std::string& pool, const std::set<NodeId>& nodes, std::vector<NodeGroup>& groups) {
  std::vector<NodeGroup> parts;
  NodeId node = 0;
  for (NodeGroup& group : groups) {
    const std::vector<std::string> hosts = std::exchange(group.hosts, {});
    for (int place = 0; place < group.count; ++place, ++node) {
      if (place == 0 || nodes.contains(node) != nodes.contains(node - 1)) {
        std::vector<std::string>& pools = parts.emplace_back(group).type.pools;
        parts.back().count = 0;
        if (nodes.contains(node) && !std::ranges::binary_search(pools, pool))
          pools.insert(std::ranges::lower_bound(pools, pool), pool);
      }
      ++parts.back().count;
      if (!hosts.empty()) parts.back().hosts.push_back(hosts[place]);
    }
  }
  groups = std::move(parts);
}

PartitionRule read_partition(const Entry& entry, const Value& qos) {
  const Value& map = entry.value;
  PartitionRule rule{.name = entry.name,
                     .tier = static_cast<int>(map["tier"].integer()),
                     .job_factor = static_cast<int>(map["job_factor"].integer()),
                     .qos = map["qos"].text(),
                     .preemptible = map["preemptible"].is_on(),
                     .billing_weights = read_tres_list(map["billing_weights"], TresNumbers::weights)};
  if (const Value& time = map["max_time"]) rule.max_time = time.duration();
  if (const Value& nodes = map["max_nodes"]) rule.max_nodes = nodes.integer();
  if (const Value& name = map["qos"]; name && !qos[rule.qos]) {
    name.refuse(fmt::format("unknown QOS {} in {}", name.shown(), name.key()), suggest(rule.qos, qos.names()));
  }
  return rule;
}

Route read_route(const Value& map, const PartitionRule& partition) {
  Route route{.pool = partition.name,
              .keeps_pools = map["keep"].is_on(),
              .from = map["from"].texts(),
              .projects = map["projects"].texts(),
              .max_time = partition.max_time,
              .max_nodes = partition.max_nodes};
  if (const Value& time = map["min_time"]) route.min_time = time.duration();
  if (const Value& time = map["max_time"]) route.max_time = std::min(route.max_time, time.duration());
  if (const Value& gpus = map["min_gpus"]) route.min_gpus = std::llround(gpus.number() * one_gpu);
  if (const Value& gpus = map["max_gpus"]) route.max_gpus = std::llround(gpus.number() * one_gpu);
  if (const Value& cpus = map["max_cpus"]) route.max_cpus = std::llround(cpus.number() * one_cpu);
  if (const Value& nodes = map["max_nodes"]) route.max_nodes = std::min(route.max_nodes, nodes.integer());
  return route;
}

SimTime read_reservation_start(const Value& start, const Trace* trace) {
  if (const auto time = parse_duration(start.text())) return *time;
  const std::optional<Date> date = parse_date(start.text());
  if (!date) start.refuse(fmt::format("{} is {}", start.key(), start.shown()), "give a date or a duration, such as 2d");
  if (trace == nullptr || !trace->origin) {
    start.refuse(fmt::format("{} is a date, but the jobs have none", start.key()), "give a duration, such as 2d");
  }
  return date->since_epoch - *trace->origin;
}

ReservationRule read_reservation(const Entry& entry, const ScenarioSettings& settings) {
  const Value& map = entry.value;
  const std::set<NodeId> nodes = named_nodes(map.need("nodes"), settings.nodes);
  ReservationRule rule{.name = entry.name,
                       .start = read_reservation_start(map.need("start"), settings.workload.trace.get()),
                       .duration = map.need("duration").duration(),
                       .nodes = {nodes.begin(), nodes.end()}};
  if (const Value& every = map["every"]) {
    rule.every = every.duration();
    if (rule.every <= rule.duration) every.refuse(every.key() + " is no longer than the reservation", "raise it");
  }
  return rule;
}

void bind_partitions(const Value& spec, Inputs& /*inputs*/, ScenarioSettings& settings) {
  std::vector<Route> defaults;
  for (const Entry& entry : spec["partitions"].entries()) {
    const Value& map = entry.value;
    if (const Value& nodes = map["nodes"]) {
      if (settings.grid)
        nodes.refuse_name(nodes.key() + " cannot be used on a desktop grid",
                          "list the partition under its nodes' pools");
      add_pool(entry.name, named_nodes(nodes, settings.nodes), settings.nodes);
    }
    const PartitionRule& rule = settings.tenants.partitions.emplace_back(read_partition(entry, spec["qos"]));
    if (map["default"].is_on()) defaults.push_back({.pool = entry.name, .from = {""}});
    if (defaults.size() > 1) map["default"].refuse("two partitions are the default", "keep one");
    const Value& route = map["route"];
    if (!route) continue;
    const auto is_in_it = [&](const NodeGroup& group) { return std::ranges::count(group.type.pools, entry.name) > 0; };
    if (std::ranges::none_of(settings.nodes, is_in_it)) {
      route.refuse_name(fmt::format("jobs are routed to the partition {}, which has no nodes", in_quotes(entry.name)),
                        "give it nodes");
    }
    settings.workload.routes.push_back(read_route(route, rule));
  }
  for (const Route& route : defaults) settings.workload.routes.push_back(route);
  for (const Entry& entry : spec["reservations"].entries())
    settings.tenants.reservations.push_back(read_reservation(entry, settings));
}

}  // namespace

Section partition_section() {
  return {.keys = {{"partitions", names_type(partition_type()),
                    "Slurm partitions. Each is a pool of nodes with limits, a priority, and perhaps a rule that sends "
                    "jobs to it"},
                   {"reservations", names_type(reservation_type()),
                    "Nodes that the slurm policy sets aside for a time, for the jobs that name the reservation"}},
          .bind = bind_partitions};
}

}  // namespace farm::experiments
