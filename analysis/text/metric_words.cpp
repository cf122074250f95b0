#include "analysis/text/metric_words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <deque>
#include <map>
#include <set>
#include <sstream>

namespace farm::analysis {
namespace {

/// Word by word, with the statistic first: "mean wait" for `wait_mean`.
std::string reworded(const std::string& name) {
  static const std::map<std::string, std::string> spellings{{"gpu", "GPU"},
                                                            {"gpus", "GPUs"},
                                                            {"npu", "NPU"},
                                                            {"cpus", "CPUs"},
                                                            {"mig", "MIG"},
                                                            {"jct", "completion time"},
                                                            {"utilization", "utilisation"}};
  static const std::map<std::string, std::string> statistics{{"mean", "mean"},           {"peak", "peak"},
                                                             {"max", "longest"},         {"p50", "median"},
                                                             {"p95", "95th-percentile"}, {"p99", "99th-percentile"}};
  std::deque<std::string> words;
  std::istringstream parts(name);
  for (std::string word; std::getline(parts, word, '_');) {
    if (!statistics.contains(word)) {
      words.push_back(spellings.contains(word) ? spellings.at(word) : word);
    } else {
      if (!parts.eof()) words.emplace_back("for");
      words.push_front(statistics.at(word));
    }
  }
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace

std::string in_words(const ColumnInfo& metric) {
  static const std::map<std::string, std::string> phrases{
      {"blocked_idle", "idle GPU time that a waiting job would have fitted"},
      {"cost_idle", "cost of idle GPUs"},
      {"energy_active", "energy above idle"},
      {"energy_bound", "lower bound on energy"},
      {"energy_idle", "idle energy"},
      {"fairness_usage", "fairness of projects' GPU time"},
      {"fairness_wait", "fairness of projects' waits"},
      {"gangs_spread", "share of gangs spread out"},
      {"gpu_idle", "idle capacity"},
      {"idle_no_cpus", "capacity idle for lack of CPUs"},
      {"idle_no_gpu_memory", "capacity idle for lack of GPU memory"},
      {"idle_no_host_memory", "capacity idle for lack of host memory"},
      {"idle_too_few_gpus", "capacity idle on nodes with too few free GPUs"},
      {"idle_too_small_share", "capacity idle in too small shares"},
      {"idle_usable", "usable idle capacity"},
      {"idle_wrong_model", "capacity idle on the wrong model"},
      {"invented_estimates", "share of invented estimates"},
      {"jct_mean_bound", "lower bound on mean completion time"},
      {"makespan_bound", "lower bound on makespan"},
      {"mig_lost_time", "GPU time lost to MIG changes"},
      {"move_lost_time", "GPU time lost to moves"},
      {"preemption_lost_work", "work lost to preemptions"},
      {"wait_mean_inference", "mean wait of inference jobs"},
      {"wait_mean_training", "mean wait of training jobs"},
      {"wait_target_met", "share of wait targets met"}};
  static const std::set<std::string> counts{"jobs", "stops", "faults", "moves", "changes", "resizes"};
  const std::string_view name = metric.name;
  const std::string& subject = metric.traits.label;
  constexpr std::string_view of_project = "project_";
  if (name.starts_with(of_project) && !subject.empty() && name.ends_with("_" + subject)) {
    // The subject is the user's own name, so it is not reworded.
    const std::string_view stem = name.substr(0, name.size() - subject.size() - 1).substr(of_project.size());
    return fmt::format("{} of project {}", in_words({.name = std::string(stem), .units = metric.units}), subject);
  }
  if (!metric.traits.words.empty()) return metric.traits.words;
  if (const auto phrase = phrases.find(metric.name); phrase != phrases.end()) return phrase->second;
  constexpr std::string_view of_size = "wait_mean_";
  if (metric.traits.topic == "wait by class" && name.starts_with(of_size)) {
    return "mean wait of jobs with " + reworded(metric.name.substr(of_size.size()));
  }
  return (counts.contains(metric.units) ? "number of " : "") + reworded(metric.name);
}

}  // namespace farm::analysis
