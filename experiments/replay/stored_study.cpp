#include "experiments/replay/stored_study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "engine/run/meters.hpp"
#include "experiments/replay/common_jobs.hpp"
#include "experiments/replay/rejection_recorder.hpp"
#include "experiments/replay/short_labels.hpp"
#include "experiments/spec/document/key_path.hpp"
#include "experiments/spec/document/yaml.hpp"
#include "experiments/spec/keys/sections.hpp"

namespace farm::experiments {
namespace {

/// As the report's page knows it.
std::string name_of_topic(Topic topic) {
  switch (topic) {
    case Topic::none: break;
    case Topic::energy: return "energy";
    case Topic::grid: return "grid";
    case Topic::failures: return "failures";
    case Topic::wait_by_class: return "wait by class";
    case Topic::wait_by_project: return "wait by project";
    case Topic::idle_cause: return "idle cause";
  }
  return "";
}

analysis::ColumnTraits column_traits(const Quantity* quantity, std::string_view column) {
  if (quantity == nullptr) return {.words = std::string(column)};  // The user's own metric is not reworded.
  const MetricTraits& declared = quantity->traits;
  analysis::ColumnTraits traits{.margin = declared.margin,
                                .grows_with_backlog = declared.grows_with_backlog,
                                .set_by_arrivals = declared.set_by_arrivals,
                                .is_reference = declared.is_reference,
                                .percentile = declared.percentile,
                                .topic = name_of_topic(declared.topic),
                                .label = std::string(declared.label),
                                .words = std::string(declared.words)};
  if (column.size() > quantity->name.size()) traits.label = column.substr(quantity->name.size() + 1);
  if (declared.guards.arrivals) traits.guarded_modes = {"sample", "replay"};
  if (declared.guards.batch) traits.guarded_modes.emplace_back("batch");
  if (declared.guards.fill) traits.guarded_modes.emplace_back("fill");
  return traits;
}

analysis::RunTable annotated_runs(const analysis::ResultsFile& file) {
  analysis::RunTable table = file.table("runs");
  const Value spec = read_yaml(file.provenance().resolved_text, {.file = file.path().string()});
  for (analysis::Column& column : table.columns) {
    if (column.info.role == analysis::Role::axis) {
      shorten_labels(column);
      label_durations(column, spec["sweep"][column.info.key]);
    }
    column.info.traits = column_traits(metric_of_column(column.info.name), column.info.name);
  }
  table.metrics = spec["metrics"].texts();
  table.columns.push_back(
      {{.name = std::string(analysis::common_jobs_column)}, std::vector(table.rows, analysis::no_value)});
  return table;
}

/// Of a swept number, from its key's declaration.
std::string declared_units(const std::string& key, const Type& root) {
  try {
    const KeyPath path = resolve_key(root, key, {});
    const Type& type = path.type->scalar_type();
    return type.form == Form::duration ? "s" : type.unit;
  } catch (const InputError&) {
    return "";  // The key is of a plug-in that is not loaded.
  }
}

/// The commonest cause of rejection in the first run that rejects jobs, as a sentence. Empty if there is no such run,
/// or if it is too long to replay in passing or cannot be replayed.
std::string main_rejection_cause(const analysis::Cells& cells, const analysis::Lineup& lineup, Replayer& replayer) {
  constexpr double most_jobs = 100'000;
  const analysis::Column* rejected = cells.table().find("jobs_rejected");
  if (rejected == nullptr || cells.mode() == "fill") return "";
  for (const analysis::Lineup::Group& group : lineup.groups) {
    for (const analysis::CellRuns* cell : group.cells) {
      const auto row = std::ranges::find_if(cell->finished, [&](std::size_t at) { return rejected->numbers[at] > 0; });
      if (row == cell->finished.end()) continue;
      if (cells.mean(*cell, "jobs") > most_jobs) return "";
      RejectionRecorder rejections;
      try {
        replayer.prepare(*row).run({&rejections});
      } catch (const InputError&) {
        return "";
      }
      std::map<std::string_view, int> counts;
      for (const auto& entry : rejections.causes()) ++counts[entry.second];
      if (counts.empty()) return "";
      const auto& [cause, count] =
          *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
      return fmt::format("In run {}, {} asked for {}.", cells.table().find("run")->numbers[*row],
                         counts.size() == 1 ? "they" : fmt::format("{} of them", count), cause);
    }
  }
  return "";
}

}  // namespace

analysis::ColumnTraits curve_traits(std::string_view name) { return column_traits(curve_named(name), name); }

StoredStudy::StoredStudy(const std::filesystem::path& path, const policies::Registry& registry,
                         std::optional<std::filesystem::path> folder)
    : file_(path),
      table_(annotated_runs(file_)),
      cells_(table_),
      replayer_(file_, cells_, registry, std::move(folder)) {
  const Type root = spec_type(registry);
  for (analysis::Column& column : table_.columns) {
    if (column.info.role != analysis::Role::axis || column.numbers.empty() || !column.info.units.empty()) continue;
    column.info.units = declared_units(column.info.key, root);
  }
}

void StoredStudy::prepare_for(analysis::Question& question) {
  if (table_.rows == 0) return;
  const analysis::Lineup lineup = line_up(cells_, question);
  question.rejection_cause = main_rejection_cause(cells_, lineup, replayer_);
  for (const analysis::Lineup::Group& group : lineup.groups) {
    try {
      measure_common_jobs(cells_, group, replayer_, table_);
    } catch (const InputError& error) {
      const std::string& advice = error.detail().advice;
      question.replay_fault = error.what() + (advice.empty() ? "" : "; " + advice);
    }
  }
}

}  // namespace farm::experiments
