#include "experiments/spec/keys/cluster_keys.hpp"

#include <cmath>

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
      {.name = "name", .type = text_type(), .meaning = "Lets a sweep reach the group, as in cluster.nodes.NAME.count"},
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
       .meaning = "The sort of device; a job runs only on its own sort",
       .preset = "gpu"},
      {.name = "cluster", .type = text_type(), .meaning = "The cluster that the nodes belong to; no job spans two"},
      {.name = "pools",
       .type = set_type(text_type()),
       .meaning = "The pools that the nodes belong to, which jobs may ask for",
       .preset = "[]",
       .is_filled = false},
      {.name = "price",
       .type = number_type("money an hour", {.most = 1e12}),
       .meaning = "What one node costs, in any currency",
       .preset = "0"},
  });
  type.example = "{count: 4, gpus: 8}";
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
  settings.shuffle_nodes = cluster["shuffle"].is_on();
}

}  // namespace

Section cluster_section() {
  std::vector<Key> keys{
      {.name = "nodes", .type = list_type(node_group_type()), .meaning = "Groups of equal nodes, in node order"},
      {.name = "shuffle",
       .type = flag_type(),
       .meaning = "Give each replication its own node order, whatever the order of the groups",
       .otherwise = "true where nodes differ in speed or watts"},
  };
  for (Key& key : node_file_keys()) keys.push_back(std::move(key));
  return {.keys = {{.name = "cluster", .type = record_type(keys), .meaning = "The machines", .preset = "{}"}},
          .bind = bind_cluster};
}

}  // namespace farm::experiments
