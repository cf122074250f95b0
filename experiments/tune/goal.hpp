#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/run/scenario.hpp"
#include "engine/run/simulate.hpp"
#include "experiments/spec/document/value.hpp"

namespace farm::experiments {

/// A column of the results, of which more or less is better.
struct TunedMetric {
  std::string name;
  const Quantity* quantity = nullptr;
  Value where;  ///< In the spec.

  /// 1 if more is worse, and -1 if less is.
  double sign() const { return quantity->better == Better::lower ? 1 : -1; }
};

/// A bound on a metric's mean, on the side on which it gets worse.
struct TuningLimit {
  enum class Scope : std::uint8_t { all_jobs, user, project };

  TunedMetric metric;
  Scope scope = Scope::all_jobs;
  double amount = 0;
  bool is_factor = false;  ///< Of the mean under the spec as it stands.
  Names groups;            ///< The users or projects, each of which it bounds.

  /// Such as "wait_max" or "per_user.wait_mean".
  std::string name() const;
};

/// What a tuning is for.
struct Goal {
  TunedMetric metric;
  std::vector<TuningLimit> limits;
};

/// From the checked `tune` section. Throws InputError.
Goal read_goal(const Value& tune, const std::string& main_metric, const JobNames& names);

}  // namespace farm::experiments
