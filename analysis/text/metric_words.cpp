#include "analysis/text/metric_words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <deque>
#include <map>
#include <set>
#include <sstream>

namespace farm::analysis {

std::string in_words(const ColumnInfo& metric) {
  if (!metric.traits.words.empty()) return metric.traits.words;
  static const std::map<std::string, std::string> spellings{{"gpu", "GPU"},
                                                            {"gpus", "GPUs"},
                                                            {"npu", "NPU"},
                                                            {"cpus", "CPUs"},
                                                            {"mig", "MIG"},
                                                            {"jct", "completion time"},
                                                            {"utilization", "utilisation"}};
  static const std::map<std::string, std::string> statistics{
      {"mean", "mean"}, {"peak", "peak"}, {"max", "longest"}, {"p95", "95th-percentile"}, {"p99", "99th-percentile"}};
  static const std::set<std::string> counts{"jobs", "stops", "faults", "moves", "changes"};
  std::deque<std::string> words;
  std::istringstream name(metric.name);
  for (std::string word; std::getline(name, word, '_');) {
    if (!statistics.contains(word)) {
      words.push_back(spellings.contains(word) ? spellings.at(word) : word);
    } else {
      if (!name.eof()) words.emplace_back("for");
      words.push_front(statistics.at(word));
    }
  }
  return fmt::format("{}{}", counts.contains(metric.units) ? "number of " : "", fmt::join(words, " "));
}

}  // namespace farm::analysis
