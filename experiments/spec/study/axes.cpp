#include "experiments/spec/study/axes.hpp"

#include <algorithm>
#include <set>

#include "engine/model/run_output.hpp"
#include "engine/run/meters.hpp"

namespace farm::experiments {
namespace {

bool has_column(const Dimension& dimension) {
  return !dimension.is_fixed && !(dimension.is_of_policy() && dimension.key->steps.size() == 1);
}

std::string last_word(const Dimension& dimension) {
  return dimension.key ? dimension.key->steps.back() : dimension.name();
}

template <class Item, class Get>
std::vector<Item> each_level(const Dimension& dimension, Get get) {
  std::vector<Item> items;
  items.reserve(dimension.levels.size());
  for (const SweptValue& level : dimension.levels) items.push_back(get(level));
  return items;
}

}  // namespace

std::vector<Axis> axes_of(const Study& study) {
  std::multiset<std::string> words{"run",       "cell",         "replication",   "policy",        "policy_resolved",
                                   "status",    "error",        "fingerprint",   "settings",      "mode",
                                   "capacity",  "capacity_low", "capacity_high", "expected_load", "near_capacity",
                                   "saturated", "precision_met"};
  for (const Quantity* metric : known_metrics()) words.emplace(metric->name);
  for (const Dimension& dimension : study.dimensions) {
    if (has_column(dimension)) words.insert(last_word(dimension));
  }
  std::vector<Axis> axes;
  for (const Dimension& dimension : study.dimensions) {
    if (!has_column(dimension)) continue;
    Axis axis{.key = dimension.name(), .column = last_word(dimension)};
    if (words.count(axis.column) > 1) axis.column = axis.key;
    std::ranges::replace(axis.column, '/', '_');  // HDF5 would take it for a path.
    if (std::ranges::all_of(dimension.levels, [](const SweptValue& level) { return level.number.has_value(); })) {
      axis.values = each_level<double>(dimension, [](const SweptValue& level) { return *level.number; });
    } else {
      axis.values = each_level<std::string>(dimension, [](const SweptValue& level) { return level.label; });
    }
    axes.push_back(std::move(axis));
  }
  return axes;
}

std::vector<int> on_axes(const Study& study, std::span<const int> coordinates) {
  std::vector<int> kept;
  for (std::size_t place = 0; place < coordinates.size(); ++place) {
    if (has_column(study.dimensions[place])) kept.push_back(coordinates[place]);
  }
  return kept;
}

}  // namespace farm::experiments
