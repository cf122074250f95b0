#include "analysis/statistics/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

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
    side.too_short = side.contrast.ratios_disagree();
  }

  /// Keeps every side that is not shown to be worse than the leader, by one-sided tests with Bonferroni's correction.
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
      if (trails || (baseline_runs && rival->verdict == Verdict::worse)) rival->could_be_best = false;
    }
  }

 private:
  bool saturated(const CellRuns& cell) const { return cell.saturated && grows_with_backlog(metric_.info.name); }

  bool improves(double change) const { return metric_.info.better == "higher" ? change > 0 : change < 0; }
  bool improves(const Contrast& contrast) const { return improves(contrast.change.value - contrast.no_change()); }

  bool has_direction() const { return metric_.info.better == "lower" || metric_.info.better == "higher"; }

  Pairs pairs_of(const Side& side, const Side& other) const { return cells_.pairs(*side.cell, *other.cell, metric_); }

  bool rejections_matter() const {
    return cells_.mode() != "fill" && metric_.info.name != "jobs_rejected" &&
           cells_.table().find("jobs_rejected") != nullptr;
  }

  /// How many more jobs a cell rejected than another, in the replications that they share.
  double extra_rejections(const CellRuns& cell, const CellRuns& other) const {
    if (!rejections_matter()) return 0;
    const Pairs rejected = cells_.pairs(cell, other, cells_.metric("jobs_rejected"));
    return rejected.values.empty() ? 0 : mean_of(rejected.values) - mean_of(rejected.baseline);
  }

  Obstacle obstacle(const CellRuns& cell, const CellRuns& baseline, int pairs) const {
    if (pairs == 0) return Obstacle::no_pairs;
    if (extra_rejections(cell, baseline) != 0) return Obstacle::different_jobs;
    if (pairs == 1) return Obstacle::one_replication;
    return saturated(baseline) ? Obstacle::saturated_baseline : Obstacle::none;
  }

  Verdict verdict(const Side& side, double margin) const {
    if (side.contrast.within(margin)) return Verdict::equivalent;
    if (side.p_adjusted >= error_rate) return Verdict::undecided;
    if (has_direction()) return improves(side.contrast) ? Verdict::better : Verdict::worse;
    return side.contrast.change.value > side.contrast.no_change() ? Verdict::higher : Verdict::lower;
  }

  /// The sides with evidence that carry the load and reject the fewest jobs.
  std::vector<Side*> rivals_for_best(ComparedScenario& scenario) const {
    std::vector<Side*> rivals;
    if (!has_direction() || scenario.sides.size() < 2) return rivals;
    for (Side& side : scenario.sides) {
      if (std::isnan(side.mean.low)) continue;
      const double extra = rivals.empty() ? 0 : extra_rejections(*side.cell, *rivals.front()->cell);
      if (extra < 0) rivals.clear();
      if (extra <= 0) rivals.push_back(&side);
    }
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

Comparison compare_metric(const Cells& cells, const Lineup& lineup, const Column& metric, const Question& question) {
  Comparison comparison{
      .metric = metric.info, .along = lineup.along->info, .baseline = lineup.baseline, .margin = question.margin};
  for (const Column* key : lineup.keys) comparison.keys.push_back(key->info);
  const Judge judge(cells, metric);
  for (const Lineup::Group& group : lineup.groups) {
    ComparedScenario& scenario = comparison.scenarios.emplace_back();
    scenario.baseline = group.baseline;
    for (const Column* key : lineup.keys) scenario.values.push_back(label_of(*key, group.cells.front()->first_row));
    for (const CellRuns* cell : group.cells) {
      scenario.sides.push_back(judge.measure(*cell, *group.cells[group.baseline]));
      scenario.sides.back().label = lineup.label(cells, *cell);
    }
  }
  judge_all(judge, comparison);
  comparison.findings = findings_about(cells, comparison, question.run_command);
  return comparison;
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"baseline",   "better",    "worse",     "higher", "lower",
                             "equivalent", "undecided", "saturated", "none"};
  return names[static_cast<std::size_t>(verdict)];
}

std::string_view name_of(Obstacle obstacle) {
  constexpr std::array names{"", "no runs to pair", "one replication", "different jobs", "baseline saturated"};
  return names[static_cast<std::size_t>(obstacle)];
}

bool Comparison::compares() const {
  return std::any_of(scenarios.begin(), scenarios.end(),
                     [](const ComparedScenario& scenario) { return scenario.sides.size() > 1; });
}

std::vector<Comparison> compare(const Cells& cells, const Question& question) {
  const Lineup lineup = line_up(cells, question);
  std::vector<std::string> names = question.metrics;
  if (names.empty()) names.emplace_back(cells.main_metric());
  if (std::all_of(cells.all().begin(), cells.all().end(), [](const CellRuns& cell) { return cell.finished.empty(); })) {
    throw BadInput("every run in the file failed; its column \"error\" says why");
  }
  std::vector<Comparison> comparisons;
  for (const std::string& name : names) {
    const Column& metric = cells.metric(name);
    if (std::none_of(metric.numbers.begin(), metric.numbers.end(), [](double value) { return std::isfinite(value); })) {
      throw BadInput(fmt::format("{} does not apply to any of these runs", name));
    }
    comparisons.push_back(compare_metric(cells, lineup, metric, question));
  }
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

}  // namespace farm::analysis
