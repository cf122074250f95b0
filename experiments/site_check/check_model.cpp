#include "experiments/site_check/check_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <utility>

#include "analysis/statistics/readable.hpp"
#include "experiments/site_check/likely_causes.hpp"

namespace farm::experiments {
namespace {

using analysis::ModelCheck;
using analysis::readable;

/// A gap is too small to matter within this share of the group's recorded wait, or of all jobs'.
constexpr double close_share = 0.1;
/// Or within this many seconds, since a log's times are whole seconds and starting a job takes a moment.
constexpr double close_seconds = 2;

double gap_of(const ModelCheck::Row& row) { return row.simulated.value - row.recorded; }

class ModelJudge {
 public:
  explicit ModelJudge(const ReplayedLog& log) : log_(log), causes_(log) {
    std::vector<int> all(log.jobs.size());
    std::iota(all.begin(), all.end(), 0);
    overall_ = row_of("all", "all jobs", all, 1);
  }

  const ModelCheck::Row& overall() const { return overall_; }

  /// None if all jobs are in one group.
  std::vector<ModelCheck::Row> rows_by(std::size_t grouping) const {
    const Names& names = log_.group_names[grouping];
    std::vector<std::vector<int>> groups(names.size());
    for (int place = 0; place < std::ssize(log_.jobs); ++place)
      groups[log_.jobs[place].groups[grouping]].push_back(place);
    const auto count = std::ranges::count_if(groups, [](const auto& jobs) { return !jobs.empty(); });
    std::vector<ModelCheck::Row> rows;
    for (NameId name = 0; count > 1 && name < names.size(); ++name) {
      if (groups[name].empty()) continue;
      rows.push_back(row_of(check_groupings[grouping], name == 0 ? "(none)" : names[name], groups[name],
                            static_cast<double>(count * std::ssize(check_groupings))));
    }
    std::ranges::stable_sort(rows, std::greater<>(), [](const ModelCheck::Row& row) {
      return std::pair(row.is_off, std::abs(gap_of(row)) * row.jobs);
    });
    return rows;
  }

 private:
  /// A prediction interval for one more run, with Bonferroni's correction for that many tests.
  analysis::Estimate band_of(std::span<const int> jobs, double tests) const {
    std::vector<double> means;
    for (const std::vector<float>& waits : log_.waits) {
      double sum = 0;
      for (const int place : jobs) sum += waits[place];
      means.push_back(sum / static_cast<double>(jobs.size()));
    }
    const double mean = analysis::mean_of(means);
    const int n = static_cast<int>(means.size());
    if (n < 2) return {mean};
    const double reach =
        analysis::critical_t(n, analysis::error_rate / tests) * std::sqrt(analysis::variance_of(means) * (1 + 1.0 / n));
    return {mean, std::max(0.0, mean - reach), mean + reach};
  }

  ModelCheck::Row row_of(std::string by, std::string group, std::span<const int> jobs, double tests) const {
    ModelCheck::Row row{.by = std::move(by), .group = std::move(group), .jobs = static_cast<int>(jobs.size())};
    double sum = 0;
    for (const int place : jobs) sum += log_.jobs[place].wait;
    row.recorded = sum / row.jobs;
    row.simulated = band_of(jobs, tests);
    const double gap = gap_of(row);
    if (std::abs(gap) <= std::max(close_seconds, close_share * std::fmax(row.recorded, overall_.recorded))) {
      row.verdict = "close";
    } else if (row.simulated.low <= row.recorded && row.recorded <= row.simulated.high) {
      row.verdict = "within noise";
    } else {
      row.is_off = true;
      row.verdict = gap < 0 ? "too short" : "too long";
      const bool are_all_off_alike = jobs.size() == log_.jobs.size() || (overall_.is_off && gap * gap_of(overall_) > 0);
      row.cause = causes_.of(jobs, gap < 0, are_all_off_alike);
    }
    return row;
  }

  const ReplayedLog& log_;
  LikelyCauses causes_;
  ModelCheck::Row overall_;
};

/// How far a job's median wait in the other replays is from its real wait, and from its wait in the first replay.
std::string note_on_single_jobs(const ReplayedLog& log) {
  double from_real = 0;
  double from_replay = 0;
  std::vector<double> waits(log.waits.size() - 1);
  for (std::size_t place = 0; place < log.jobs.size(); ++place) {
    for (std::size_t run = 0; run < waits.size(); ++run) waits[run] = log.waits[run + 1][place];
    const double median = analysis::median_of(waits);
    from_real += std::abs(median - log.jobs[place].wait);
    from_replay += std::abs(median - log.waits.front()[place]);
  }
  const auto count = static_cast<double>(log.jobs.size());
  return fmt::format("A single job's simulated wait is off by {} on average. Noise alone would make that {}.",
                     readable(from_real / count, "s"), readable(from_replay / count, "s"));
}

/// Whether the groups of one sort that are off hold over half of the jobs.
bool are_most_jobs_off(const ModelCheck& check) {
  return std::ranges::any_of(check_groupings, [&](const auto& grouping) {
    int jobs = 0;
    for (const ModelCheck::Row& row : check.rows) jobs += row.is_off && row.by == grouping ? row.jobs : 0;
    return 2 * jobs > check.rows.front().jobs;
  });
}

void give_verdict(const ReplayedLog& log, ModelCheck& check) {
  constexpr double most_rejected = 0.01;
  const ModelCheck::Row& all = check.rows.front();
  const auto groups_off = std::ranges::count(check.rows, true, &ModelCheck::Row::is_off);
  const std::string figures = fmt::format("mean wait is {} against a recorded {}", readable(all.simulated.value, "s"),
                                          readable(all.recorded, "s"));
  if (log.rejected > most_rejected * (log.rejected + all.jobs)) {
    check.verdict = fmt::format("Do not trust this model yet: it cannot run {} that really ran.",
                                analysis::counted(log.rejected, "job"));
  } else if (all.is_off) {
    check.verdict = fmt::format("Do not trust this model's waits: its {}. Likely cause: {}.", figures, all.cause);
  } else if (are_most_jobs_off(check)) {
    check.verdict =
        fmt::format("Do not trust this model's waits: its {}, and most jobs are in groups that are off.", figures);
  } else if (all.recorded <= close_seconds) {
    check.verdict = "This log cannot test the model: its jobs hardly waited. Export a busier period.";
  } else if (groups_off > 0) {
    check.verdict = fmt::format("The model can be trusted overall, where its {}, but not for {}.", figures,
                                analysis::counted(groups_off, "group"));
  } else {
    check.verdict = fmt::format("The model can be trusted: its {}, and no group is off by more than noise.", figures);
  }
}

}  // namespace

ModelCheck check_model(const ReplayedLog& log) {
  const ModelJudge judge(log);
  ModelCheck check{.rows = {judge.overall()}};
  for (std::size_t grouping = 0; grouping < check_groupings.size(); ++grouping) {
    for (ModelCheck::Row& row : judge.rows_by(grouping)) check.rows.push_back(std::move(row));
  }
  give_verdict(log, check);
  if (log.rejected > 0) {
    check.notes.push_back(fmt::format("Left out: {} that the model rejects, most often for asking for {}.",
                                      analysis::counted(log.rejected, "job"), log.rejection_cause));
  }
  if (log.waits.size() < 2) {
    check.notes.emplace_back("One replication gives no noise band, so a gap may be chance.");
    return check;
  }
  check.notes.push_back(note_on_single_jobs(log));
  check.notes.push_back(fmt::format(
      "The noise band is where the real mean would lie if the model were right, from {}. It holds with 95% confidence "
      "for all jobs, and likewise for all groups at once. \"Close\" means within {:g} s, or {:g}% of the "
      "recorded wait of the group or of all jobs.",
      analysis::counted(std::ssize(log.waits), "replication"), close_seconds, 100 * close_share));
  return check;
}

}  // namespace farm::experiments
