#include "experiments/runner/execute/recorder.hpp"

#include <array>
#include <set>
#include <string_view>
#include <utility>

#include "engine/model/errors.hpp"
#include "experiments/runner/store/codec.hpp"

namespace farm::experiments {
namespace {

/// The column of a metric, or of its value for one subject, such as a project. HDF5 would read a slash as a group.
std::string dataset_name(std::string_view name, std::string_view subject) {
  std::string result;
  for (const char letter : subject.empty() ? std::string(name) : std::string(name) + "_" + std::string(subject)) {
    letter == '/' ? result += "%2F" : result += letter;
  }
  return result;
}

analysis::ColumnInfo describe(const Quantity& quantity, std::string_view subject = {}) {
  return {.name = dataset_name(quantity.name, subject),
          .units = std::string(quantity.units),
          .description = std::string(quantity.description)};
}

analysis::ColumnInfo describe(const MetricValue& metric) {
  constexpr std::array better_names{"neither", "lower", "higher"};
  analysis::ColumnInfo info = describe(*metric.quantity, metric.subject);
  info.role = analysis::Role::metric;
  info.better = better_names.at(static_cast<std::size_t>(metric.quantity->better));
  return info;
}

void refuse_repeats(const std::vector<analysis::ColumnInfo>& columns) {
  std::set<std::string_view> names;
  for (const analysis::ColumnInfo& column : columns) {
    if (!names.insert(column.name).second) throw RunError("the run reported \"" + column.name + "\" twice");
  }
}

analysis::RunLayout describe(const RunOutput& output) {
  analysis::RunLayout layout;
  for (const MetricValue& metric : output.metrics) layout.metrics.push_back(describe(metric));
  std::vector<analysis::ColumnInfo> histograms;
  for (const Histogram& histogram : output.histograms) {
    histograms.push_back(describe(*histogram.quantity));
    layout.histograms.push_back({histograms.back(), std::string(histogram.edge_units), histogram.edges});
  }
  for (const Series& series : output.series) layout.series.push_back(describe(*series.quantity));
  for (const JobColumn& column : output.jobs) layout.job_columns.push_back(describe(*column.quantity));
  for (const auto* columns : {&layout.metrics, &histograms, &layout.series, &layout.job_columns})
    refuse_repeats(*columns);
  return layout;
}

/// Equal for outputs with equal layouts, and much cheaper to make than one.
std::string signature(const RunOutput& output) {
  codec::Encoder names;
  names(output.metrics.size(), output.histograms.size(), output.series.size());
  for (const MetricValue& metric : output.metrics) names(metric.quantity->name, metric.subject);
  for (const Histogram& histogram : output.histograms) names(histogram.quantity->name, histogram.edges);
  for (const Series& series : output.series) names(series.quantity->name);
  for (const JobColumn& column : output.jobs) names(column.quantity->name);
  return std::move(names.bytes);
}

}  // namespace

std::shared_ptr<const analysis::RunLayout> Recorder::layout_of(const RunOutput& output) {
  std::string names = signature(output);
  const std::lock_guard lock(mutex_);
  auto& layout = layouts_[std::move(names)];
  if (!layout) layout = std::make_shared<const analysis::RunLayout>(describe(output));
  return layout;
}

analysis::RunRecord Recorder::record(RunOutput output) {
  analysis::RunRecord record{.layout = layout_of(output), .fingerprint = output.fingerprint};
  record.metrics.reserve(output.metrics.size());
  for (const MetricValue& metric : output.metrics) record.metrics.push_back(metric.value);
  for (Histogram& histogram : output.histograms) record.histograms.push_back(std::move(histogram.counts));
  for (Series& series : output.series) record.series.push_back(std::move(series.points));
  for (JobColumn& column : output.jobs) record.jobs.push_back({std::move(column.numbers), std::move(column.texts)});
  if (!record.matches_layout()) {
    throw RunError(
        "the run reported a value without a name, a histogram that does not match its edges, "
        "or job columns of unequal length");
  }
  return record;
}

analysis::RunRecord Recorder::failure(std::string status, std::string reason) const {
  return {.layout = empty_, .status = std::move(status), .error = std::move(reason)};
}

}  // namespace farm::experiments
