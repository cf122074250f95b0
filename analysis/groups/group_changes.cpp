#include "analysis/groups/group_changes.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <string_view>
#include <utility>

namespace farm::analysis {
namespace {

struct GroupSample {
  Pairs pairs;
  double jobs = 0;
  double extra_rejected = 0;
  double extra_killed = 0;
};

std::map<std::string_view, GroupSample> samples_of(std::span<const PairedRuns> replications) {
  std::map<std::string_view, GroupSample> samples;
  for (const PairedRuns& runs : replications) {
    for (const auto& [name, before] : *runs.baseline) samples[name].extra_rejected -= before.rejected;
    for (const auto& [name, after] : *runs.side) {
      GroupSample& sample = samples[name];
      sample.extra_rejected += after.rejected;
      const auto before = runs.baseline->find(name);
      if (before == runs.baseline->end() || std::isnan(after.value) || std::isnan(before->second.value)) continue;
      sample.pairs.values.push_back(after.value);
      sample.pairs.baseline.push_back(before->second.value);
      sample.jobs += before->second.jobs;
      sample.extra_killed += after.killed - before->second.killed;
    }
  }
  return samples;
}

GroupChange change_of(std::string_view name, const GroupSample& sample, double replications) {
  const auto n = static_cast<int>(sample.pairs.values.size());
  GroupChange change{.name = std::string(name),
                     .n = n,
                     .jobs = sample.jobs / std::max(n, 1),
                     .mean = mean_of(sample.pairs.values),
                     .baseline_mean = mean_of(sample.pairs.baseline),
                     .extra_rejected = sample.extra_rejected / replications,
                     .extra_killed = sample.extra_killed / std::max(n, 1)};
  if (sample.extra_rejected != 0) {
    change.obstacle = Obstacle::different_jobs;
  } else if (n == 0) {
    change.obstacle = Obstacle::no_pairs;
  } else {
    change.loss = mean_difference(sample.pairs.values, sample.pairs.baseline, false);
    if (n == 1) change.obstacle = Obstacle::one_replication;
  }
  return change;
}

void give_verdict(GroupChange& group, double margin) {
  if (std::isnan(group.p_adjusted)) return;
  const double allowed = margin * group.baseline_mean;
  if (group.loss.low >= -allowed && group.loss.high <= allowed) {
    group.verdict = Verdict::equivalent;
  } else if (group.p_adjusted >= error_rate) {
    group.verdict = Verdict::undecided;
    return;
  } else {
    group.verdict = group.loss.value > 0 ? Verdict::worse : Verdict::better;
  }
  // As for all jobs together, nothing is won by killing jobs.
  const bool kills_more = group.extra_killed > 0;
  if (std::abs(group.extra_killed) > tolerated_kills * group.jobs &&
      group.verdict != (kills_more ? Verdict::worse : Verdict::better)) {
    group.verdict = Verdict::none;
    group.obstacle = kills_more ? Obstacle::more_kills : Obstacle::fewer_kills;
  }
}

}  // namespace

std::vector<GroupChange> group_changes(std::span<const PairedRuns> replications) {
  std::vector<GroupChange> changes;
  for (const auto& [name, sample] : samples_of(replications)) {
    changes.push_back(change_of(name, sample, static_cast<double>(replications.size())));
  }
  std::ranges::stable_sort(changes, std::greater<>(), [](const GroupChange& change) {
    return std::pair(change.extra_rejected, std::isnan(change.loss.value) ? 0 : change.loss.value);
  });
  return changes;
}

// The greatest loss is above every group's lower end, if those hold all at once. It is below the upper end of the one
// group that truly has it, which needs no correction.
Estimate worst_loss(std::span<const GroupChange> groups) {
  const auto has_interval = [](const GroupChange& group) { return !std::isnan(group.loss.low); };
  const auto count = static_cast<int>(std::ranges::count_if(groups, has_interval));
  Estimate worst;
  for (const GroupChange& group : groups) {
    if (!has_interval(group)) continue;
    const Estimate& loss = group.loss;
    const double widening = critical_t(group.n, error_rate / count) / critical_t(group.n, error_rate);
    worst.value = std::fmax(worst.value, loss.value);
    worst.low = std::fmax(worst.low, loss.value - widening * (loss.value - loss.low));
    worst.high = std::fmax(worst.high, loss.high);
  }
  return worst;
}

void judge_groups(GroupComparison& comparison) {
  std::vector<double> p_values;
  for (const GroupedSide& side : comparison.sides) {
    for (const GroupChange& group : side.groups) p_values.push_back(group.loss.p);
  }
  const std::vector<double> adjusted = holm(p_values);
  comparison.tests = static_cast<int>(std::ranges::count_if(adjusted, [](double p) { return !std::isnan(p); }));
  auto next = adjusted.begin();
  for (GroupedSide& side : comparison.sides) {
    for (GroupChange& group : side.groups) {
      group.p_adjusted = *next++;
      give_verdict(group, comparison.overall.margin);
    }
  }
}

}  // namespace farm::analysis
