#include "experiments/spec/keys/cluster_keys.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "engine/model/errors.hpp"
#include "experiments/spec/keys/common/section.hpp"
#include "experiments/spec/keys/common/trace_keys.hpp"

namespace farm::experiments {
namespace {

Type node_group_type() {
  constexpr double most_cpus = 1e9;
  constexpr double most_memory = 0x1p36;
  const Type memory = memory_type({.most = most_memory, .excludes_least = true});
  Type gpus = integer_type("GPUs", {.most = most_gpus_per_node});
  gpus.example = "8; a flat pool of N GPUs is {count: N, gpus: 1}";
  Type type = record_type({
      {.name = "name",
       .type = text_type(),
       .meaning = "A name for the group, so that a sweep can refer to it, as in cluster.nodes.NAME.count"},
      {.name = "count",
       .type = integer_type("nodes", {.most = most_nodes}),
       .meaning = "Nodes in the group",
       .preset = "1"},
      {.name = "gpus", .type = gpus, .meaning = "GPUs in each node", .otherwise = "required"},
      {.name = "model", .type = text_type(), .meaning = "The GPU model, which jobs may ask for"},
      {.name = "gpu_memory", .type = memory, .meaning = "Memory of each GPU", .otherwise = "unlimited"},
      {.name = "cpus",
       .type = number_type("cores", {.most = most_cpus, .excludes_least = true}),
       .meaning = "CPU cores in each node",
       .otherwise = "unlimited"},
      {.name = "memory", .type = memory, .meaning = "Host memory of each node", .otherwise = "unlimited"},
      {.name = "accelerator",
       .type = word_type(accelerator_words()),
       .meaning = "The kind of device. A job runs only on the kind that it asks for",
       .preset = "gpu"},
      {.name = "cluster", .type = text_type(), .meaning = "The cluster that the nodes belong to; no job spans two"},
      {.name = "pools",
       .type = set_type(text_type()),
       .meaning = "The pools that the nodes belong to, which jobs may ask for",
       .preset = "[]",
       .is_filled = false},
      {.name = "features",
       .type = set_type(text_type()),
       .meaning = "Slurm's features, which jobs ask for with --constraint",
       .preset = "[]",
       .is_filled = false},
      {.name = "weight",
       .type = integer_type("", {.most = 0x1p32}),
       .meaning = "Slurm's Weight: cons-tres takes the nodes with the lowest first",
       .preset = "1",
       .is_filled = false},
      {.name = "price",
       .type = number_type("money an hour", {.most = 1e12}),
       .meaning = "What one node costs, in any currency",
       .preset = "0"},
  });
  type.example = "{count: 4, gpus: 8}";
  return type;
}

Type added_groups_type() {
  Type type = list_type(node_group_type());
  type.title = "a list of groups, as in cluster.nodes";
  return type;
}

NodeGroup read_node_group(const Value& map) {
  NodeGroup group{.name = map["name"].text(), .count = static_cast<int>(map["count"].integer())};
  group.price = map["price"].number();
  NodeType& type = group.type;
  type.gpus = static_cast<int>(map.need("gpus").integer());
  type.model = map["model"].text();
  if (const Value& memory = map["gpu_memory"]) type.gpu_memory = memory.memory();
  if (const Value& cpus = map["cpus"]) type.cpus = std::llround(cpus.number() * one_cpu);
  if (const Value& memory = map["memory"]) type.memory = memory.memory();
  type.accelerator = word_as<Accelerator>(map["accelerator"], accelerator_words());
  type.cluster = map["cluster"].text();
  type.pools = map["pools"].texts();
  type.features = map["features"].texts();
  if (const Value& weight = map["weight"]) type.weight = weight.integer();
  return group;
}

/// With no limit on its CPUs, an added node would take all the jobs without GPUs. So what it leaves out is, GPU for
/// GPU, that of the node with the most GPUs among those that it shares a pool with, or else among all.
NodeGroup read_added_group(const Value& map, const std::vector<NodeGroup>& others) {
  NodeGroup group = read_node_group(map);
  NodeType& type = group.type;
  const NodeType& like =
      std::ranges::max_element(others, {}, [&](const NodeGroup& other) {
        const bool shares_pool = std::ranges::find_first_of(type.pools, other.type.pools) != type.pools.end();
        return std::tuple((other.type.gpus > 0) == (type.gpus > 0), shares_pool, other.type.gpus, other.type.cpus);
      })->type;
  const auto scaled = [&](std::int64_t amount) {
    return amount == unlimited || like.gpus == 0 || type.gpus == 0 ? amount : amount * type.gpus / like.gpus;
  };
  if (!map["cpus"]) type.cpus = scaled(like.cpus);
  if (!map["memory"]) type.memory = scaled(like.memory);
  return group;
}

void bind_cluster(const Value& spec, Inputs& inputs, ScenarioSettings& settings) {
  const Value& cluster = spec["cluster"];
  if (cluster["nodes"] && cluster["file"]) {
    throw InputError("the cluster has both nodes and a file",
                     {.key = "cluster.file", .advice = "keep one; a variant or --set removes the other with null"});
  }
  if (!cluster["nodes"] && !cluster["file"]) {
    throw InputError("the cluster has no nodes",
                     {.key = "cluster", .advice = "write cluster: {nodes: [{count: 4, gpus: 8}]}, or give it a file"});
  }
  if (const auto listed = load_node_file(cluster, inputs)) settings.nodes = *listed;
  for (const Entry& group : cluster["nodes"].entries()) settings.nodes.push_back(read_node_group(group.value));
  const std::vector<NodeGroup> present = cluster["add"] ? settings.nodes : std::vector<NodeGroup>{};
  for (const Entry& group : cluster["add"].entries()) {
    settings.nodes.push_back(present.empty() ? read_node_group(group.value) : read_added_group(group.value, present));
  }
  settings.shuffle_nodes = cluster["shuffle"].is_on();
}

}  // namespace

Section cluster_section() {
  std::vector<Key> keys{
      {.name = "nodes",
       .type = list_type(node_group_type()),
       .meaning = "Groups of identical nodes. Nodes are numbered from 0 in this order"},
      {.name = "add",
       .type = added_groups_type(),
       .meaning = "Groups of nodes to add to those of nodes, file or site. One that gives no cpus or memory has as "
                  "much per GPU as the existing nodes"},
      {.name = "shuffle",
       .type = flag_type(),
       .meaning = "Put the nodes in a random order in each replication, so that ties in placement favour no group",
       .otherwise = "true where nodes differ in speed or watts"},
  };
  for (Key& key : node_file_keys()) keys.push_back(std::move(key));
  return {.keys = {{.name = "cluster", .type = record_type(keys), .meaning = "The machines", .preset = "{}"}},
          .bind = bind_cluster};
}

}  // namespace farm::experiments
