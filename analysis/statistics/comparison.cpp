#include "analysis/statistics/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <utility>

#include "analysis/statistics/comparison_findings.hpp"

namespace farm::analysis {
namespace {

/// Judges cells by one metric.
class Judge {
 public:
  Judge(const Cells& cells, const Column& metric) : cells_(cells), metric_(metric), is_share_(is_share(metric.info)) {}

  /// All but the verdict, which waits for Holm's correction.
  Side measure(const CellRuns& cell, const CellRuns& baseline) const {
    Side side{.cell = &cell};
    const Pairs pairs = cells_.pairs(cell, baseline, metric_);
    side.contrast = {.n = static_cast<int>(pairs.values.size()), .scale = is_share_ ? Scale::difference : Scale::ratio};
    if (saturated(cell)) {
      side.verdict = Verdict::saturated;
      return side;
    }
    side.mean = mean_with_interval(pairs.values.empty() ? cells_.values(cell, metric_) : pairs.values, is_share_);
    if (&cell == &baseline) {
      side.verdict = Verdict::baseline;
      side.contrast.mean = side.contrast.baseline_mean = side.mean.value;
      return side;
    }
    side.contrast = contrast(pairs, is_share_);
    side.obstacle = obstacle(cell, baseline, side.contrast.n);
    if (side.obstacle == Obstacle::different_jobs) side.contrast.change = {};
    return side;
  }

  void give_verdict(Side& side, const CellRuns& baseline, double margin) const {
    if (!std::isnan(side.p_adjusted)) side.verdict = verdict(side, margin);
    if (side.cell != &baseline && saturated(baseline)) {
      // The baseline's waits grow without end: it can only lose, and by no figure.
      if (!std::isnan(side.p_adjusted) && side.verdict != Verdict::better) side.verdict = Verdict::undecided;
      side.contrast = {.n = side.contrast.n, .scale = side.contrast.scale, .mean = side.contrast.mean};
    }
    if (has_direction(metric_.info)) deny_unearned_wins(side, baseline);
    side.too_short = side.contrast.ratios_disagree();
  }

  /// Keeps every side that is not shown to be worse than the leader, by one-sided tests with Bonferroni's correction.
  /// `follow_verdicts` then settles where those tests and the verdicts, which have another correction, would disagree.
  void mark_best(ComparedScenario& scenario) const {
    const std::vector<Side*> rivals = rivals_for_best(scenario);
    if (rivals.empty()) return;
    Side* leader = rivals.front();
    for (Side* rival : rivals) {
      if (rival != leader && improves(mean_change(pairs_of(*rival, *leader), is_share_))) leader = rival;
    }
    const Side* baseline = &scenario.sides[scenario.baseline];
    const bool baseline_runs = std::count(rivals.begin(), rivals.end(), baseline) > 0;
    for (Side* rival : rivals) {
      rival->could_be_best = true;
      if (rival == leader) continue;
      const Contrast gap = leader == baseline && !std::isnan(rival->contrast.change.p)
                               ? rival->contrast
                               : contrast(pairs_of(*rival, *leader), is_share_);
      const bool trails = !improves(gap) && gap.change.p / 2 < error_rate / static_cast<double>(rivals.size() - 1);
      if (trails) rival->could_be_best = false;
    }
    if (baseline_runs) follow_verdicts(rivals, *leader, *baseline);
  }

 private:
  bool saturated(const CellRuns& cell) const { return cell.saturated && metric_.info.traits.grows_with_backlog; }

  bool improves(double change) const { return metric_.info.better == "higher" ? change > 0 : change < 0; }
  bool improves(const Contrast& contrast) const { return improves(contrast.change.value - contrast.no_change()); }

  /// A side that is worse than the baseline loses its star, and so does a baseline that any side beats. An undecided
  /// leader shares its star with the baseline or those that beat it, and a leading baseline with its undecided rivals.
  static void follow_verdicts(const std::vector<Side*>& rivals, const Side& leader, const Side& baseline) {
    const bool is_beaten = std::ranges::count(rivals, Verdict::better, &Side::verdict) > 0;
    for (Side* rival : rivals) {
      if (rival == &leader) continue;
      const Verdict verdict = rival->verdict;
      if (verdict == Verdict::worse || (rival == &baseline && is_beaten)) {
        rival->could_be_best = false;
      } else if (leader.verdict == Verdict::undecided) {
        rival->could_be_best |= rival == &baseline || verdict == Verdict::better;
      } else if (&leader == &baseline) {
        rival->could_be_best |= verdict == Verdict::undecided;
      }
    }
  }

  Pairs pairs_of(const Side& side, const Side& other) const { return cells_.pairs(*side.cell, *other.cell, metric_); }

  bool kills_more(const CellRuns& cell, const CellRuns& other) const {
    return cells_.excess(cell, other, "jobs_killed") > tolerated_kills * cells_.mean(cell, "jobs");
  }

  /// Nothing is won by falling behind or by killing jobs, whether the side does that or its baseline.
  void deny_unearned_wins(Side& side, const CellRuns& baseline) const {
    const auto deny = [&](Obstacle reason) {
      side.verdict = Verdict::none;
      side.obstacle = reason;
    };
    const bool is_worse = side.verdict == Verdict::worse;
    const bool is_equivalent = side.verdict == Verdict::equivalent;
    if (side.cell->saturated) {
      if (!is_worse || baseline.saturated) side.verdict = Verdict::saturated;
    } else if (is_worse && baseline.saturated) {
      deny(Obstacle::saturated_baseline);
    } else if ((side.verdict == Verdict::better || is_equivalent) && kills_more(*side.cell, baseline)) {
      deny(Obstacle::more_kills);
    } else if ((is_worse || is_equivalent) && kills_more(baseline, *side.cell)) {
      deny(Obstacle::fewer_kills);
    }
  }

  Obstacle obstacle(const CellRuns& cell, const CellRuns& baseline, int pairs) const {
    if (pairs == 0) return Obstacle::no_pairs;
    if (!cells_.cover_same_jobs(cell, baseline, metric_)) return Obstacle::different_jobs;
    if (pairs == 1) return Obstacle::one_replication;
    return saturated(baseline) ? Obstacle::saturated_baseline : Obstacle::none;
  }

  Verdict verdict(const Side& side, double margin) const {
    if (side.contrast.within(margin)) return Verdict::equivalent;
    if (side.p_adjusted >= error_rate) return Verdict::undecided;
    if (has_direction(metric_.info)) return improves(side.contrast) ? Verdict::better : Verdict::worse;
    return side.contrast.change.value > side.contrast.no_change() ? Verdict::higher : Verdict::lower;
  }

  /// The sides with evidence that carry the load and kill the fewest jobs. Unless the metric speaks of the same jobs on
  /// all sides, they must also reject the fewest.
  std::vector<Side*> rivals_for_best(ComparedScenario& scenario) const {
    std::vector<Side*> rivals;
    if (!has_direction(metric_.info) || scenario.sides.size() < 2) return rivals;
    for (Side& side : scenario.sides) {
      if (std::isnan(side.mean.low) || side.cell->saturated) continue;
      const CellRuns& first = rivals.empty() ? *side.cell : *rivals.front()->cell;
      const double extra = cells_.cover_same_jobs(*side.cell, first, metric_)
                               ? 0
                               : cells_.extra_rejections(*side.cell, first).value_or(0);
      if (extra < 0) rivals.clear();
      if (extra <= 0) rivals.push_back(&side);
    }
    if (rivals.empty()) return rivals;
    const auto kills = [&](const Side* side) { return cells_.mean(*side->cell, "jobs_killed"); };
    const CellRuns& gentlest = *std::ranges::min(rivals, {}, kills)->cell;
    std::erase_if(rivals, [&](const Side* side) { return kills_more(*side->cell, gentlest); });
    return rivals;
  }

  const Cells& cells_;
  const Column& metric_;
  bool is_share_;
};

void judge_all(const Judge& judge, Comparison& comparison) {
  std::vector<double> p_values;
  for (const ComparedScenario& scenario : comparison.scenarios) {
    for (const Side& side : scenario.sides) p_values.push_back(side.contrast.change.p);
  }
  const std::vector<double> adjusted = holm(p_values);
  std::vector<double> gains;
  auto next = adjusted.begin();
  for (ComparedScenario& scenario : comparison.scenarios) {
    for (Side& side : scenario.sides) {
      side.p_adjusted = *next++;
      judge.give_verdict(side, *scenario.sides[scenario.baseline].cell, comparison.margin);
      if (std::isnan(side.p_adjusted)) continue;
      ++comparison.tests;
      if (std::isfinite(side.contrast.pairing_gain)) gains.push_back(side.contrast.pairing_gain);
    }
    judge.mark_best(scenario);
  }
  comparison.pairing_gain = median_of(gains);
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"baseline",   "better",    "worse",     "higher", "lower",
                             "equivalent", "undecided", "saturated", "none"};
  return names[static_cast<std::size_t>(verdict)];
}

std::string_view name_of(Obstacle obstacle) {
  constexpr std::array names{"",
                             "no runs to pair",
                             "one replication",
                             "different jobs",
                             "baseline saturated",
                             "kills more jobs",
                             "baseline kills more jobs"};
  return names[static_cast<std::size_t>(obstacle)];
}

bool Comparison::compares() const {
  return std::any_of(scenarios.begin(), scenarios.end(),
                     [](const ComparedScenario& scenario) { return scenario.sides.size() > 1; });
}

Comparer::Comparer(const Cells& cells, Question question)
    : cells_(cells),
      question_(std::move(question)),
      lineup_(line_up(cells, question_)),
      guard_changes_(guard_changes(cells, lineup_)) {}

Comparison Comparer::by(std::string_view metric) const {
  if (std::ranges::all_of(cells_.all(), [](const CellRuns& cell) { return cell.finished.empty(); })) {
    throw BadInput("every run in the file failed; its column \"error\" says why");
  }
  const Column& column = cells_.metric(metric);
  if (!cells_.has_values(metric)) throw BadInput(fmt::format("{} does not apply to any of these runs", metric));
  Comparison comparison{.metric = column.info,
                        .along = lineup_.along->info,
                        .baseline = lineup_.baseline,
                        .margin = question_.margin.value_or(column.info.traits.margin)};
  for (const Column* key : lineup_.keys) comparison.keys.push_back(key->info);
  const Judge judge(cells_, column);
  for (const Lineup::Group& group : lineup_.groups) {
    ComparedScenario& scenario = comparison.scenarios.emplace_back();
    scenario.baseline = group.baseline;
    for (const Column* key : lineup_.keys) scenario.values.push_back(label_of(*key, group.cells.front()->first_row));
    for (const CellRuns* cell : group.cells) {
      Side& side = scenario.sides.emplace_back(judge.measure(*cell, *group.cells[group.baseline]));
      side.label = lineup_.label(cells_, *cell);
      const auto changes = guard_changes_.find(cell);
      if (changes == guard_changes_.end()) continue;
      for (const GuardChange& change : changes->second) {
        if (change.metric != &column.info) (change.is_loss ? side.losses : side.gains).push_back(change);
      }
    }
  }
  judge_all(judge, comparison);
  comparison.findings = findings_about(cells_, comparison, question_);
  return comparison;
}

std::vector<Comparison> compare(const Cells& cells, const Question& question) {
  const Comparer comparer(cells, question);
  if (question.metrics.empty()) return {comparer.by(cells.main_metric())};
  std::vector<Comparison> comparisons;
  comparisons.reserve(question.metrics.size());
  for (const std::string& name : question.metrics) comparisons.push_back(comparer.by(name));
  return comparisons;
}

std::vector<Finding> all_findings(const std::vector<Comparison>& comparisons) {
  std::vector<Finding> all;
  for (const Comparison& comparison : comparisons) {
    for (const Finding& finding : comparison.findings) {
      if (std::find(all.begin(), all.end(), finding) == all.end()) all.push_back(finding);
    }
  }
  return all;
}

const Side* best_side(const Comparison& comparison, const ComparedScenario& scenario,
                      const std::function<bool(const Side&)>& is_candidate) {
  const double sign = comparison.metric.better == "higher" ? -1 : 1;
  const Side* best = nullptr;
  for (const Side& side : scenario.sides) {
    if (std::isnan(side.mean.value) || !is_candidate(side)) continue;
    if (best == nullptr || std::tuple(!side.could_be_best, sign * side.mean.value) <
                               std::tuple(!best->could_be_best, sign * best->mean.value)) {
      best = &side;
    }
  }
  return best;
}

const Side* leader_of(const Comparison& comparison, const ComparedScenario& scenario) {
  if (!has_direction(comparison.metric)) return nullptr;
  return best_side(comparison, scenario, [](const Side& side) { return !side.cell->saturated; });
}

}  // namespace farm::analysis
