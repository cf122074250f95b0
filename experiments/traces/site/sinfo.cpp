#include "experiments/traces/site/sinfo.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/model/errors.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/traces/site/tres.hpp"

namespace farm::experiments::traces {
namespace {

constexpr std::string_view cut_off = "seems cut off at the column's width";
constexpr std::string_view sinfo_advice = "export the nodes with sinfo --all --Node --format '%N|%R|%G|%c|%m'";

struct GresGpus {
  std::string model;
  int count = 0;
};

/// The GPUs in a list of generic resources, such as "gpu:a100:4(S:0-1),mps:400".
std::vector<GresGpus> gpus_in_gres(const ColumnReader& gres) {
  std::vector<GresGpus> found;
  bool has_counts = false;
  const std::vector<std::string_view> entries = gres_entries(gres);
  for (std::string_view entry : entries) {
    if (entry.starts_with("gres:") || entry.starts_with("gres/")) entry.remove_prefix(5);
    if (same_but_for_case(entry, "gpu")) entry = "gpu:1";
    has_counts |= entry.find(':') != std::string_view::npos;
    if (!same_but_for_case(take_until(entry, ':'), "gpu")) continue;
    const std::size_t colon = entry.rfind(':');
    const auto count = parse_integer(entry.substr(colon + 1));
    if (!count || *count < 0) gres.fail(cut_off, std::string(sinfo_advice));
    const std::string_view model = colon == std::string_view::npos ? "" : take_until(entry, ':');
    found.push_back({std::string(model), static_cast<int>(std::min<std::int64_t>(*count, 1'000'000))});
  }
  if (!entries.empty() && !has_counts) {
    gres.fail("has no resource with a count, such as gpu:4, and is not (null)", std::string(sinfo_advice));
  }
  return found;
}

/// The MIG instances of a node: how many there are of each number of compute slices and GB of memory.
using MigInstances = std::map<std::pair<int, int>, int>;

std::optional<std::pair<int, int>> mig_instance_named(std::string_view model) {
  const std::string name(mig_profile_in(model));
  if (!parse_mig_profile(name)) return std::nullopt;
  return std::pair(name[0] - '0', std::stoi(name.substr(3)));
}

/// Makes `type` the fewest GPUs that hold the instances, since sinfo does not list the GPUs themselves.
void hold_instances(const MigInstances& instances, NodeType& type) {
  // The largest kind shows the memory of a slice. An A30, with 6 GB in each, has four slices where others have eight.
  const auto [compute, gigabytes] =
      instances.rbegin()->first.first > 1 ? instances.rbegin()->first : instances.begin()->first;
  const double slice = gigabytes / (compute == 7 ? 8.0 : compute == 3 ? 4.0 : compute);
  const bool is_a30 = slice == 6 && gigabytes <= 24;
  const double memory = slice * (is_a30 ? 4 : mig_memory_slices);
  const int slices = is_a30 ? 4 : mig_compute_slices;
  double compute_share = 0;
  double memory_share = 0;
  type.gpus = 0;
  for (const auto& [kind, count] : instances) {
    const int on_one_gpu = std::max(1, slices / kind.first);
    type.gpus = std::max(type.gpus, (count + on_one_gpu - 1) / on_one_gpu);
    compute_share += 1.0 * count * kind.first / slices;
    memory_share += count * std::round(kind.second / slice) * slice / memory;
  }
  type.gpus = std::max(type.gpus, static_cast<int>(std::ceil(std::max(compute_share, memory_share) - 1e-9)));
  type.gpu_memory = static_cast<MiB>(memory * 1024);
  if (is_a30) return;
  type.mig.emplace();
  std::vector<std::string> on_each;
  for (const auto& [kind, count] : instances) {
    if (count % type.gpus != 0) return;
    on_each.push_back(fmt::format("{}x{}g.{}gb", count / type.gpus, kind.first, kind.second));
  }
  try {
    type.mig->fixed = parse_mig_layout(fmt::format("{}", fmt::join(on_each, "+")), type.gpu_memory);
  } catch (const InputError&) {
    return;  // The GPUs differ in their layouts.
  }
}

}  // namespace

std::string as_sinfo_table(const std::vector<SlurmRecord>& nodes) {
  std::string table = "NODELIST|PARTITION|GRES|CPUS|MEMORY|AVAIL_FEATURES|WEIGHT\n";
  // A node that states no memory has 1 MB, and takes no account of it.
  const auto amount = [](double count, double none) { return count == none ? "" : fmt::format("{:.0f}", count); };
  for (const SlurmRecord& node : nodes) {
    const double cpus = node.number("CPUEfctv").value_or(node.number("CPUTot").value_or(0));
    const double memory = node.number("RealMemory").value_or(1) - node.number("MemSpecLimit").value_or(0);
    table += fmt::format("{}|{}|{}|{}|{}|{}|{}\n", node["NodeName"], node["Partitions"], node["Gres"], amount(cpus, 0),
                         amount(memory, 1), node["AvailableFeatures"], node["Weight"]);
  }
  return table;
}

TableLayout sinfo_layout(std::string_view name_column) {
  return {.name = "sinfo",
          .title = "sinfo's output",
          .signature = {name_column, "GRES"},
          .bindings = {{"name", name_column},
                       {"pools", "PARTITION"},
                       {"cpus", "CPUS"},
                       {"memory", "MEMORY", "MiB"},
                       {"features", "AVAIL_FEATURES"},
                       {"weight", "WEIGHT"}},
          .slurm_advice = sinfo_advice};
}

SinfoNodes::SinfoNodes(Columns& columns, const TableLayout& layout, const ReadOptions& options)
    : names_(columns.find(layout.signature[0])), gres_(columns.find("GRES")) {
  if (!options.decimal_mark) whole_numbers_ = {columns.find("CPUS"), columns.find("MEMORY")};
  // A column with a width has its name padded to it, and perhaps a space that parts it from the next.
  std::string_view text = columns.table().beginning();
  const std::string_view header = take_line(text);
  const std::size_t name = header.find("GRES  ");
  if (name == std::string_view::npos) return;
  gres_width_ = std::min(header.find_first_not_of(' ', name + 4), header.size()) - name;
  if (columns.table().header().dialect.separator == ' ' && gres_width_ % 5 == 1) --gres_width_;
}

void SinfoNodes::refuse_cut_gres() const {
  const std::string_view list = gres_.text();
  if (list.ends_with(',') || std::ranges::count(list, '(') != std::ranges::count(list, ')') ||
      (gres_width_ > 0 && list.size() == gres_width_)) {
    gres_.fail(cut_off, std::string(sinfo_advice));
  }
}

std::vector<NodeType> SinfoNodes::types_of(NodeType type) const {
  MigInstances instances;
  type.gpus = 0;
  NodeType plain = type;
  for (const GresGpus& some : gpus_in_gres(gres_)) {
    if (some.count == 0) continue;
    const auto instance = mig_instance_named(some.model);
    int& count = instance ? instances[*instance] : plain.gpus;
    count += some.count;
    if (count > most_gpus_per_node * (instance ? mig_compute_slices : 1)) {
      gres_.fail(fmt::format("is over the limit of {} GPUs", most_gpus_per_node));
    }
    if (instance) continue;
    auto same = std::ranges::find(plain.mixed, some.model, &NodeType::Part::model);
    if (same == plain.mixed.end()) same = plain.mixed.insert(same, {.model = some.model});
    same->gpus += some.count;
  }
  for (const NodeType::Part& part : plain.mixed) plain.model += (plain.model.empty() ? "" : "+") + part.model;
  if (plain.mixed.size() == 1) plain.mixed.clear();
  if (instances.empty()) return {plain};
  hold_instances(instances, type);
  return plain.gpus > 0 ? std::vector{type, plain} : std::vector{type};
}

void SinfoNodes::add(NodeGroup node, std::vector<NodeGroup>& nodes) {
  if (node.name.empty()) names_.fail("is no name");
  if (node.name.find_first_of("[,") != std::string::npos) names_.fail("is several nodes", "run sinfo with --Node");
  for (const ColumnReader& column : whole_numbers_) {
    if (!has_thousands_points(column.text()) && column.text().find("E+") == std::string_view::npos) continue;
    column.fail("is not how sinfo writes a number", "a spreadsheet may have changed it; give sinfo's own output");
  }
  refuse_cut_gres();
  for (std::string& pool : node.type.pools) std::erase(pool, '*');
  std::erase(node.type.features, "(null)");
  node.hosts = {node.name};
  int part = 0;
  for (NodeType& type : types_of(node.type)) {
    const auto [place, is_new] = places_.try_emplace({node.name, part++}, nodes.size());
    node.type = std::move(type);
    if (is_new) nodes.push_back(node);
    auto& pools = nodes[place->second].type.pools;
    pools = split_list(fmt::format("{}|{}", fmt::join(pools, "|"), fmt::join(node.type.pools, "|")));
  }
}

}  // namespace farm::experiments::traces
