#pragma once

#include <compare>
#include <span>
#include <string>
#include <vector>

#include "analysis/results/run_record.hpp"
#include "analysis/statistics/estimate.hpp"
#include "experiments/runner/execute/run_request.hpp"
#include "experiments/tune/goal.hpp"

// What a tuning keeps of its runs, and how it judges a candidate by them.
namespace farm::experiments {

/// One run, as far as the goal looks at it.
struct Figures {
  /// `record` must come from `trial_of` if the goal has limits by user or project.
  Figures(const analysis::RunRecord& record, const Goal& goal);

  struct Group {
    float jobs = 0;
    float value = 0;
  };
  struct Limited {
    double value = 0;           ///< Over all jobs.
    std::vector<Group> groups;  ///< In the order of the limit's.
  };

  std::string error;  ///< Empty if the run finished.
  double metric;
  double jobs;
  double killed;
  double rejected;
  std::vector<Limited> limited;  ///< For each limit.
};

/// The same runs with the figures of users and projects that the goal needs, and without curves. It must outlive them.
Configuration trial_of(Configuration configuration, const Goal& goal);

/// One replication under a candidate, and under the spec as it stands.
struct PairedFigures {
  const Figures* tuned;
  const Figures* current;
};

/// How a candidate stands to one limit. For users or projects, it speaks of the one that fares worst against its bound.
struct LimitCheck {
  std::string group;
  double current = analysis::no_value;
  double tuned = analysis::no_value;
  double bound = analysis::no_value;
  double excess = 0;  ///< How far beyond the bound it is, as a share of that. Not above 0 if the limit is met.
  double spread = 0;  ///< The standard deviation of one replication's excess, for a limit on all jobs.

  bool is_met() const { return excess <= 0; }
};

LimitCheck check_limit(const Goal& goal, std::size_t limit, std::span<const PairedFigures> runs);

/// Less is better, and keeping to the limits comes first.
struct Score {
  double violation = 0;
  double loss = 0;  ///< The mean log ratio to the spec as it stands, or the mean difference; negative for a gain.

  auto operator<=>(const Score&) const = default;
};

struct Scoring {
  bool uses_ratios = true;
  double caution = 0;  ///< A limit must be met by this many times its `spread`.
};

/// A failed run, more rejected jobs, or over 1% more killed ones count as violations too.
Score score_of(const Goal& goal, const Scoring& scoring, std::span<const PairedFigures> runs);

}  // namespace farm::experiments
