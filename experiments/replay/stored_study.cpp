#include "experiments/replay/stored_study.hpp"

#include <string>
#include <utility>
#include <vector>

#include "engine/run/meters.hpp"
#include "experiments/replay/common_jobs.hpp"
#include "experiments/replay/short_labels.hpp"
#include "experiments/spec/yaml.hpp"

namespace farm::experiments {
namespace {

analysis::ColumnTraits column_traits(const MetricTraits& declared) {
  analysis::ColumnTraits traits{.margin = declared.margin,
                                .grows_with_backlog = declared.grows_with_backlog,
                                .set_by_arrivals = declared.set_by_arrivals,
                                .is_reference = declared.is_reference};
  if (declared.guards.arrivals) traits.guarded_modes = {"sample", "replay"};
  if (declared.guards.batch) traits.guarded_modes.emplace_back("batch");
  if (declared.guards.fill) traits.guarded_modes.emplace_back("fill");
  return traits;
}

analysis::RunTable annotated_runs(const analysis::ResultsFile& file) {
  analysis::RunTable table = file.table("runs");
  for (analysis::Column& column : table.columns) {
    if (column.info.role == analysis::Role::axis) shorten_labels(column);
    if (const Quantity* metric = metric_of_column(column.info.name)) column.info.traits = column_traits(metric->traits);
  }
  table.metrics = read_yaml(file.provenance().resolved_text, {.file = file.path().string()})["metrics"].texts();
  table.columns.push_back(
      {{.name = std::string(analysis::common_jobs_column)}, std::vector(table.rows, analysis::no_value)});
  return table;
}

}  // namespace

StoredStudy::StoredStudy(const std::filesystem::path& path, const policies::Registry& registry,
                         std::optional<std::filesystem::path> folder)
    : file_(path),
      table_(annotated_runs(file_)),
      cells_(table_),
      replayer_(file_, cells_, registry, std::move(folder)) {}

void StoredStudy::prepare_for(analysis::Question& question) {
  if (table_.rows == 0) return;
  const analysis::Lineup lineup = line_up(cells_, question);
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
