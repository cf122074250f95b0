#include "analysis/text/captions.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

#include "analysis/statistics/shown_unit.hpp"
#include "analysis/text/metric_words.hpp"

namespace farm::analysis {

Sheet::Caption caption_of(const Comparison& comparison) {
  std::vector<double> sizes;
  for (const ComparedScenario& scenario : comparison.scenarios) {
    for (const Side& side : scenario.sides) {
      if (std::abs(side.mean.value) > 0) sizes.push_back(std::abs(side.mean.value));
    }
  }
  const std::string& stored = comparison.metric.units;
  const ShownUnit unit = unit_for(sizes.empty() ? 0 : median_of(sizes), stored);
  Sheet::Caption caption{.words = in_words(comparison.metric),
                         .unit = std::string(unit.suffix.substr(unit.suffix.starts_with(' ') ? 1 : 0)),
                         .unit_size = unit.size};
  const bool is_plain = stored == "ratio" || caption.words.find(stored) != std::string::npos;
  if (caption.unit.empty() && !is_plain) caption.unit = stored;
  return caption;
}

Sheet::Caption caption_of(const Column& axis) {
  Sheet::Caption caption{.words = axis.info.key, .unit = axis.info.units};
  for (const std::string_view section : {"workload.", "cluster.", "policy."}) {
    if (caption.words.starts_with(section)) caption.words.erase(0, section.size());
  }
  std::ranges::replace_if(
      caption.words, [](char letter) { return letter == '.' || letter == '_'; }, ' ');
  for (std::size_t row = 0; row < std::min(axis.labels.size(), axis.texts.size()); ++row) {
    if (axis.labels[row] != axis.texts[row]) caption.labels[axis.texts[row]] = axis.labels[row];
  }
  return caption;
}

}  // namespace farm::analysis
