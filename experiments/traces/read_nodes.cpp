#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/model/errors.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/traces/read.hpp"
#include "experiments/traces/site/sinfo.hpp"
#include "experiments/traces/slurm/slurm_conf.hpp"
#include "experiments/traces/table/conditions.hpp"

namespace farm::experiments {
namespace traces {
namespace {

namespace node_field {
enum Place : std::size_t {
  name,
  count,
  gpus,
  model,
  gpu_memory,
  cpus,
  memory,
  accelerator,
  cluster,
  pools,
  features,
  weight
};
}  // namespace node_field

/// In the order of `node_field::Place`.
constexpr auto node_fields = std::to_array<Field>({{"name"},
                                                   {"count", Kind::number},
                                                   {"gpus", Kind::number, "GPU"},
                                                   {"model"},
                                                   {"gpu_memory", Kind::memory},
                                                   {"cpus", Kind::amount, "CPU"},
                                                   {"memory", Kind::memory},
                                                   {"accelerator"},
                                                   {"cluster"},
                                                   {"pools"},
                                                   {"features"},
                                                   {"weight", Kind::number}});

std::vector<const TableLayout*> node_layouts() {
  using Row = std::span<const std::string_view>;
  static const std::vector<TableLayout> layouts{
      {.name = "alibaba-2023",
       .title = "Alibaba 2023 node list",
       .signature = {"sn", "cpu_milli", "memory_mib", "gpu"},
       .bindings =
           {{"gpus", "gpu"}, {"model", "model"}, {"cpus", "cpu_milli", "milli"}, {"memory", "memory_mib", "MiB"}}},
      {.name = "alibaba-pai",
       .title = "Alibaba PAI machine table",
       .signature = {"machine", "cap_cpu", "cap_mem", "cap_gpu"},
       .bindings = {{"gpus", "cap_gpu"}, {"model", "gpu_type"}, {"cpus", "cap_cpu"}, {"memory", "cap_mem", "GiB"}},
       .implied_header = "machine,gpu_type,cap_cpu,cap_mem,cap_gpu",
       .is_row = [](Row row) { return !parse_number(row[1]) && parse_number(row[3]) && parse_number(row[4]); }},
      {.name = "alibaba-spot",
       .title = "Alibaba 2026 node list",
       .signature = {"gpu_model", "gpu_capacity_num", "cpu_num", "node_name"},
       .bindings = {{"gpus", "gpu_capacity_num"}, {"model", "gpu_model"}, {"cpus", "cpu_num"}}},
      {.name = "philly",
       .title = "Philly machine list",
       .signature = {"machineId", "number of GPUs", "single GPU mem"},
       .bindings = {{"gpus", "number of GPUs"}, {"gpu_memory", "single GPU mem"}},
       .implied_header = "machineId,number of GPUs,single GPU mem",
       .is_row = [](Row row) { return row[0].starts_with('m') && parse_number(row[1]) && row[2].ends_with("GB"); }},
      {.name = "lingjun",
       .title = "Lingjun topology",
       .signature = {"ip", "DSW", "PSW", "ASW"},
       .bindings = {{"gpus", "=8"}}},
      sinfo_layout("NODELIST"),
      sinfo_layout("HOSTNAMES"),
      {.name = "csv", .title = "CSV", .signature = {"gpus"}}};
  std::vector<const TableLayout*> all;
  all.reserve(layouts.size());
  for (const TableLayout& layout : layouts) all.push_back(&layout);
  return all;
}

void read_node_field(const Columns::Bound& bound, NodeGroup& group) {
  const ColumnReader& column = bound.column;
  const auto needed = [&](std::optional<int> value) {
    if (!value) column.fail("is not a number", "every row needs one");
    return *value;
  };
  NodeType& type = group.type;
  if (column.text() == "<none>") return;  // kubectl's word for a resource or label that a node lacks.
  switch (static_cast<node_field::Place>(bound.field)) {
    case node_field::name: group.name = column.name(); break;
    case node_field::count: group.count = needed(column.count(most_nodes)); break;
    case node_field::gpus: type.gpus = needed(column.count(most_gpus_per_node)); break;
    case node_field::model: type.model = column.name(); break;
    case node_field::gpu_memory: type.gpu_memory = column.memory().value_or(unlimited); break;
    case node_field::cpus: type.cpus = column.amount().value_or(unlimited); break;
    case node_field::memory: type.memory = column.memory().value_or(unlimited); break;
    case node_field::accelerator:
      type.accelerator = column.is_second_of("gpu", "npu") ? Accelerator::npu : Accelerator::gpu;
      break;
    case node_field::cluster: type.cluster = column.name(); break;
    case node_field::pools: type.pools = split_list(column.name()); break;
    case node_field::features: type.features = split_list(column.name()); break;
    case node_field::weight: type.weight = std::llround(std::min(column.number().value_or(1), 1e18)); break;
  }
}

/// Without counts, each row is one node.
void refuse_counts_by_other_names(Columns& columns, const Table& table) {
  for (const char* name : {"nodes", "num_nodes", "node_count", "quantity"}) {
    if (!columns.find(name).exists()) continue;
    table.fail(fmt::format("the header has no column \"count\", but it has \"{}\"", name),
               fmt::format("give columns: {{count: {}}}, or columns: {{count: =1}} if each row is one node", name));
  }
}

/// A list that gives counts has its groups already.
std::vector<NodeGroup> merge_equal_neighbours(std::vector<NodeGroup> nodes) {
  std::vector<NodeGroup> groups;
  for (NodeGroup& node : nodes) {
    if (!groups.empty() && groups.back().type == node.type) {
      ++groups.back().count;
      groups.back().hosts.insert(groups.back().hosts.end(), node.hosts.begin(), node.hosts.end());
    } else {
      groups.push_back(std::move(node));
    }
  }
  return groups;
}

std::vector<NodeGroup> read_node_table(Table& table, const ReadOptions& options) {
  const auto layouts = node_layouts();
  const TableLayout& layout = *layouts[recognise(table, layouts, node_fields, options)];
  Columns columns(table, options);
  std::vector<Columns::Bound> fields = columns.bind_declared(layout, node_fields, true);
  for (Columns::Bound& bound : columns.bind_chosen(node_fields)) fields.push_back(std::move(bound));
  RowFilter filter(columns, options);
  if (layout.bindings.empty() && columns.find("arrival").exists()) table.fail("this is a list of jobs, not of nodes");
  if (layout.bindings.empty()) columns.refuse_near_misses(node_fields);
  const bool has_counts = std::ranges::count(fields, node_field::count, &Columns::Bound::field) > 0;
  if (layout.bindings.empty() && !has_counts) refuse_counts_by_other_names(columns, table);

  std::optional<SinfoNodes> sinfo;
  if (!layout.slurm_advice.empty()) sinfo.emplace(columns, layout, options);
  std::vector<NodeGroup> nodes;
  while (table.next()) {
    if (!filter.admits_row()) continue;
    NodeGroup node;
    for (const Columns::Bound& bound : fields) read_node_field(bound, node);
    if (sinfo) {
      sinfo->add(std::move(node), nodes);
    } else if (!has_counts && node.name.find('[') != std::string::npos) {
      table.fail(fmt::format("{} is several nodes", in_quotes(node.name)), "add a column \"count\"");
    } else {
      nodes.push_back(std::move(node));
    }
  }
  if (nodes.empty()) {
    throw InputError(options.where.empty() ? "the list has no nodes" : "where leaves no nodes",
                     {.place = table.name()});
  }
  return has_counts ? nodes : merge_equal_neighbours(std::move(nodes));
}

std::vector<NodeGroup> read_configured_nodes(Table& table, const ReadOptions& options) {
  const std::vector<SlurmRecord> nodes = read_slurm_conf(table.name()).nodes;
  if (nodes.empty()) throw InputError("the file has no NodeName line", {.place = table.name()});
  table.replace_text(as_sinfo_table(nodes));
  try {
    return read_node_table(table, options);
  } catch (const InputError& error) {
    if (table.line() < 2 || table.line() - 2 >= std::ssize(nodes)) throw;
    throw InputError(error.what(), {.place = nodes[table.line() - 2].place()});
  }
}

}  // namespace
}  // namespace traces

std::vector<NodeGroup> read_nodes(const std::filesystem::path& file, const ReadOptions& options) {
  using namespace traces;
  Table table(file, most_nodes);
  return looks_like_slurm_conf(table.beginning()) ? read_configured_nodes(table, options)
                                                  : read_node_table(table, options);
}

}  // namespace farm::experiments
