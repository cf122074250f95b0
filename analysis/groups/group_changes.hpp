#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "analysis/statistics/comparison.hpp"

// Who wins and who loses: how a metric of which less is better changes for each user, project, pool or QOS.
namespace farm::analysis {

/// One group's jobs in one run.
struct GroupFigure {
  double value = no_value;  ///< The metric.
  double jobs = 0;          ///< Those that ran.
  double rejected = 0;
  double killed = 0;
};
using GroupFigures = std::map<std::string, GroupFigure>;

/// One replication on two sides.
struct PairedRuns {
  const GroupFigures* side;
  const GroupFigures* baseline;
};

struct GroupChange {
  std::string name;
  int n = 0;        ///< The replications in which the group ran jobs on both sides.
  double jobs = 0;  ///< In such a replication, on the baseline.
  double mean = no_value;
  double baseline_mean = no_value;
  Estimate loss;              ///< The mean difference, with a 95% interval of its own. Below 0 it is a gain.
  double extra_rejected = 0;  ///< Jobs in a replication that the side rejects, less those that the baseline does.
  double extra_killed = 0;    ///< Likewise.
  double p_adjusted = no_value;
  Verdict verdict = Verdict::none;
  Obstacle obstacle = Obstacle::none;
};

/// Every group of either side, without verdicts. The worst hit come first: those that lose jobs to rejection, and then
/// by falling loss.
std::vector<GroupChange> group_changes(std::span<const PairedRuns> replications);

/// The loss of the worst-hit group among those that have an interval. Its own interval allows for that group having
/// been picked from many. NaN if there is none.
Estimate worst_loss(std::span<const GroupChange> groups);

/// One side of a scenario against its baseline.
struct GroupedSide {
  const ComparedScenario* scenario;
  const Side* side;
  std::vector<GroupChange> groups;
};

/// One metric for every group on every side: the family of tests that Holm's correction covers.
struct GroupComparison {
  const Comparison& overall;
  std::string by;  ///< What the groups are, such as "user".
  std::vector<GroupedSide> sides;
  int tests = 0;
};

/// Corrects for the number of tests, and gives the verdicts.
void judge_groups(GroupComparison& comparison);

}  // namespace farm::analysis
