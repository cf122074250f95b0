#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "experiments/runner/execute/evaluator.hpp"
#include "experiments/runner/execute/progress_line.hpp"
#include "experiments/tune/figures.hpp"
#include "experiments/tune/tuning.hpp"

namespace farm::experiments {

/// The candidates of a search, and their runs on common random numbers.
class Trials {
 public:
  using Id = std::size_t;
  static constexpr Id current = 0;  ///< The spec as it stands.

  /// Runs the spec as it stands on all searched replications. Throws InputError if the goal does not apply to it.
  Trials(const Tuning& tuning, RunStore& store, int threads);

  /// Points with equal settings are one candidate. Nothing if the spec refuses the point.
  std::optional<Id> candidate_at(const Point& point);
  /// Empty for `current`, until some point has had its settings.
  const Point& point_of(Id id) const { return candidates_[id].point; }
  /// Without `current`.
  std::size_t candidate_count() const { return candidates_.size() - 1; }
  /// Why the first refused point was.
  const std::optional<InputError>& refusal() const { return refusal_; }

  void run(std::span<const Id> ids, std::span<const int> replications);
  /// On replications that have been run.
  Score score(Id id, std::span<const int> replications) const;
  /// Stored runs count too, so that a resumed search takes the same path.
  int runs_spent() const { return spent_; }

  /// Tells the user of the best candidate so far.
  void announce(const std::string& stage, const Score& best);
  /// On candidates that were refused, or whose runs failed.
  std::vector<std::string> notes() const;

 private:
  struct Candidate {
    Point point;
    Plan plan;
    Configuration configuration;  ///< Points into the plan.
    std::map<int, Figures> runs;
  };

  Id add(const Point& point);
  static void require_values(const TunedMetric& metric, const std::vector<double>& values);

  const Tuning& tuning_;
  ProgressLine progress_;
  Evaluator evaluator_;
  std::deque<Candidate> candidates_;
  std::map<std::string, Id> by_settings_;
  std::map<std::string, std::optional<Id>> by_values_;  ///< Saves planning a point twice.
  Scoring scoring_;
  int spent_ = 0;
  std::optional<InputError> refusal_;
  std::string first_failure_;
};

}  // namespace farm::experiments
