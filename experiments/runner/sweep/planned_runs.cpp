#include "experiments/runner/sweep/planned_runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "engine/model/errors.hpp"
#include "engine/run/simulate.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/version/version.hpp"

namespace farm::experiments {
namespace {

analysis::Column axis_column(const Plan& plan, std::size_t place, const std::vector<std::size_t>& cells) {
  const Axis& axis = plan.axes[place];
  analysis::Column column{{.name = axis.column,
                           .role = analysis::Role::axis,
                           .description = "The swept value of " + axis.key,
                           .key = axis.key}};
  for (const std::size_t cell : cells) {
    const int at = plan.cells[cell].coordinates[place];
    if (const auto* numbers = std::get_if<std::vector<double>>(&axis.values)) {
      column.numbers.push_back(at < 0 ? std::numeric_limits<double>::quiet_NaN() : (*numbers)[at]);
    } else {
      column.texts.push_back(at < 0 ? "" : std::get<std::vector<std::string>>(axis.values)[at]);
    }
  }
  return column;
}

}  // namespace

Shard Shard::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto index = parse_integer(text.substr(0, slash));
  const auto count = slash == std::string_view::npos ? std::nullopt : parse_integer(text.substr(slash + 1));
  if (!index || !count || *count > most_shards || *index < 0 || *index >= *count) {
    throw InputError(
        fmt::format("--shard is \"{}\"", text),
        {.advice = fmt::format("write I/N, where I counts from 0 to N-1 and N is at most {}", most_shards)});
  }
  return {static_cast<int>(*index), static_cast<int>(*count)};
}

std::string Shard::file_name(std::string_view stem) const {
  return count == 0 ? fmt::format("{}.h5", stem) : fmt::format("{}.shard-{}-of-{}.h5", stem, index, count);
}

int dealt_to(std::size_t position, int count) {
  if (count <= 1) return 0;
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  const std::uint64_t round = position / count;
  return static_cast<int>((position + ((round * golden_ratio) >> 32)) % count);
}

PlannedRuns::PlannedRuns(const Plan& plan) : plan_(plan) {
  for (std::size_t cell = 0; cell < plan.cells.size(); ++cell) hashes_.push_back(hash_of(settings(cell)));
}

bool PlannedRuns::records_jobs(const RunId& run) const {
  const RecordJobs wanted = plan_.cells[run.cell].record_jobs;
  return wanted == RecordJobs::all || (wanted == RecordJobs::first && run.replication == 0);
}

Configuration PlannedRuns::configuration(std::size_t cell) const {
  const Cell& planned = plan_.cells[cell];
  return {.settings = settings(cell),
          .label = label(cell),
          .scenario = &plan_.scenarios[planned.scenario],
          .policy = &planned.policy,
          .seed = planned.seed};
}

std::vector<RunRequest> PlannedRuns::requests(const std::vector<RunId>& runs,
                                              std::map<std::size_t, Configuration>& configurations) const {
  std::vector<RunRequest> wanted;
  wanted.reserve(runs.size());
  for (const RunId& run : runs) {
    const auto [entry, is_new] = configurations.try_emplace(run.cell);
    if (is_new) entry->second = configuration(run.cell);
    wanted.push_back({&entry->second, run.replication, records_jobs(run)});
  }
  return wanted;
}

void PlannedRuns::deal(int shard_count, const std::function<void(const RunId&, int shard)>& visit) const {
  std::vector<std::size_t> cells(plan_.cells.size());
  std::iota(cells.begin(), cells.end(), 0);
  std::size_t position = 0;
  for (int replication = 0; !cells.empty(); ++replication) {
    std::erase_if(cells, [&](std::size_t cell) { return plan_.cells[cell].replications <= replication; });
    for (const std::size_t cell : cells) {
      // With a precision, all runs of a scenario decide together when to stop, so they go to one shard.
      const Cell& planned = plan_.cells[cell];
      visit({cell, replication}, dealt_to(planned.precision ? planned.scenario : position++, shard_count));
    }
  }
}

std::vector<RunId> PlannedRuns::of(const Shard& shard) const {
  std::vector<RunId> runs;
  deal(shard.count, [&](const RunId& run, int index) {
    if (index == shard.index) runs.push_back(run);
  });
  std::sort(runs.begin(), runs.end());
  return runs;
}

std::string PlannedRuns::label(std::size_t cell) const {
  std::string label = "policy=" + plan_.cells[cell].policy_label;
  for (std::size_t place = 0; place < plan_.axes.size(); ++place) {
    const int at = plan_.cells[cell].coordinates[place];
    if (at < 0) continue;
    const Axis& axis = plan_.axes[place];
    std::visit([&](const auto& values) { label += fmt::format(" {}={}", axis.column, values[at]); }, axis.values);
  }
  return label;
}

analysis::CellTable PlannedRuns::cell_table(const std::vector<std::size_t>& cells) const {
  analysis::CellTable table{.numbers = cells};
  analysis::Column written{
      {.name = "policy", .role = analysis::Role::axis, .description = "The policy as written", .key = "policy"}};
  analysis::Column resolved{{.name = "policy_resolved", .description = "All parts of the policy, with their options"}};
  analysis::Column modes{{.name = "mode", .description = "sample, replay, batch or fill"}};
  for (const std::size_t cell : cells) {
    modes.texts.emplace_back(mode_names[static_cast<int>(plan_.cells[cell].mode)]);
    table.settings.push_back(settings(cell));
    written.texts.push_back(plan_.cells[cell].policy_label);
    resolved.texts.push_back(plan_.cells[cell].policy.description);
  }
  for (std::size_t place = 0; place < plan_.axes.size(); ++place)
    table.columns.push_back(axis_column(plan_, place, cells));
  table.columns.push_back(std::move(written));
  table.columns.push_back(std::move(resolved));
  table.columns.push_back(std::move(modes));
  return table;
}

std::string PlannedRuns::hash() const {
  std::string outline;
  for (std::size_t cell = 0; cell < plan_.cells.size(); ++cell) {
    outline += fmt::format("{:x} {} {} {}\n", hashes_[cell], plan_.cells[cell].replications,
                           static_cast<int>(plan_.cells[cell].record_jobs), label(cell));
  }
  return fmt::format("{:016x}", hash_of(outline));
}

analysis::Provenance PlannedRuns::provenance(const Shard& shard) const {
  analysis::Provenance provenance{.name = plan_.name,
                                  .rules_version = rules_version,
                                  .farm_version = std::string(farm_version()),
                                  .farm_commit = std::string(farm_commit()),
                                  .spec_text = plan_.spec_text,
                                  .resolved_text = plan_.resolved_text,
                                  .command = plan_.command,
                                  .plan_hash = hash(),
                                  .shard_index = shard.index,
                                  .shard_count = shard.count};
  for (const InputFile& input : plan_.inputs) provenance.inputs.push_back({input.name, input.hash});
  return provenance;
}

}  // namespace farm::experiments
