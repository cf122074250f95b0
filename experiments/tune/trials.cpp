#include "experiments/tune/trials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "analysis/statistics/readable.hpp"
#include "experiments/runner/store/interruption.hpp"
#include "experiments/runner/sweep/planned_runs.hpp"

namespace farm::experiments {

Trials::Trials(const Tuning& tuning, RunStore& store, int threads)
    : tuning_(tuning),
      progress_(tuning.budget(), "run"),
      evaluator_(store, threads,
                 [this](std::size_t done, std::size_t /*total*/) { progress_.show(spent_ + done, ""); }) {
  add({});
  run(std::array{current}, tuning.searched());
  if (!first_failure_.empty()) throw std::runtime_error("a run of the spec as it stands " + first_failure_);

  const Goal& goal = tuning.goal();
  std::vector<double> values;
  for (std::size_t limit = 0; limit < goal.limits.size(); ++limit, values.clear()) {
    for (const auto& entry : candidates_[current].runs) values.push_back(entry.second.limited[limit].value);
    require_values(goal.limits[limit].metric, values);
  }
  for (const auto& entry : candidates_[current].runs) values.push_back(entry.second.metric);
  require_values(goal.metric, values);
  // The same scale as the verdict's.
  scoring_.uses_ratios =
      goal.metric.quantity->units != "share" && std::ranges::none_of(values, [](double value) { return value <= 0; });
  // The best candidate tends to lie on a limit, where the verdict's runs would break it half the time. So it must
  // keep one standard error of the difference between the two estimates away.
  scoring_.caution = std::sqrt(1.0 / static_cast<double>(tuning.searched().size()) +
                               1.0 / static_cast<double>(tuning.held_out().size()));
}

void Trials::require_values(const TunedMetric& metric, const std::vector<double>& values) {
  if (std::ranges::any_of(values, [](double value) { return !std::isnan(value); })) return;
  metric.where.refuse(fmt::format("{} does not apply to this spec's runs", metric.name),
                      "choose another metric; farm list metrics describes them");
}

Trials::Id Trials::add(const Point& point) {
  Plan plan = tuning_.plan_at(point);
  const auto [known, is_new] = by_settings_.try_emplace(plan.cells.back().settings, candidates_.size());
  if (is_new) {
    plan.spec_text = plan.resolved_text = std::string();
    Candidate& candidate = candidates_.emplace_back(Candidate{.plan = std::move(plan)});
    candidate.configuration = trial_of(PlannedRuns(candidate.plan).configuration(1), tuning_.goal());
  }
  if (Point& own = candidates_[known->second].point; own.empty()) own = point;
  return known->second;
}

std::optional<Trials::Id> Trials::candidate_at(const Point& point) {
  stop_if_interrupted();
  std::string values;
  for (std::size_t key = 0; key < point.size(); ++key) values += tuning_.keys()[key].at(point[key]).label + '\n';
  const auto [known, is_new] = by_values_.try_emplace(values);
  try {
    if (is_new) known->second = add(point);
  } catch (const InputError& error) {
    if (!refusal_) refusal_ = error;
  }
  return known->second;
}

void Trials::run(std::span<const Id> ids, std::span<const int> replications) {
  std::vector<RunRequest> requests;
  std::vector<Id> owners;
  for (const Id id : ids) {
    for (const int replication : replications) {
      if (candidates_[id].runs.contains(replication)) continue;
      requests.push_back({&candidates_[id].configuration, replication});
      owners.push_back(id);
    }
  }
  evaluator_.run(requests);
  spent_ += static_cast<int>(requests.size());
  for (std::size_t place = 0; place < requests.size(); ++place) {
    Figures figures(evaluator_.record(requests[place]), tuning_.goal());
    if (first_failure_.empty()) first_failure_ = figures.error;
    candidates_[owners[place]].runs.emplace(requests[place].replication, std::move(figures));
  }
}

Score Trials::score(Id id, std::span<const int> replications) const {
  std::vector<PairedFigures> runs;
  runs.reserve(replications.size());
  for (const int replication : replications) {
    runs.push_back({&candidates_[id].runs.at(replication), &candidates_[current].runs.at(replication)});
  }
  return score_of(tuning_.goal(), scoring_, runs);
}

void Trials::announce(const std::string& stage, const Score& best) {
  const TunedMetric& metric = tuning_.goal().metric;
  const double change = metric.sign() * best.loss + 0.0;
  const std::string figure = scoring_.uses_ratios
                                 ? analysis::readable(std::exp(change)) + "x"
                                 : analysis::readable_difference({.value = change}, metric.quantity->units);
  progress_.say(
      fmt::format("{}: {} in {}; {}", stage, analysis::counted(std::ssize(candidates_) - 1, "candidate"),
                  analysis::counted(spent_, "run"),
                  best.violation > 0 ? "none is safely within the limits" : metric.name + " " + figure + " so far"));
}

std::vector<std::string> Trials::notes() const {
  std::vector<std::string> notes;
  if (refusal_) notes.push_back(fmt::format("Some settings could not be tried: {}.", refusal_->what()));
  if (!first_failure_.empty())
    notes.push_back(fmt::format("Some candidates were dropped, as a run {}.", first_failure_));
  return notes;
}

}  // namespace farm::experiments
