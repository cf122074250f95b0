#pragma once

#include <array>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "engine/model/job_list.hpp"
#include "engine/model/random.hpp"

namespace farm::experiments {

/// How long a job has been seen to run.
struct SeenRun {
  Job job;  ///< Its estimate is its time limit.
  SimTime ran{};
  bool has_ended = true;
};

/// Draws run times from those of similar jobs: the user's with the same request and time limit, the user's with that
/// limit, anyone's with that limit, and then all jobs'. The fewer jobs a class has, the more often the next is asked.
///
/// A job that still runs counts as Kaplan and Meier count it: drawing it means drawing again among the longer ones.
class RunTimes {
 public:
  explicit RunTimes(std::span<const SeenRun> history);

  /// A whole run time, longer than `so_far`.
  SimTime draw(const Job& job, SimTime so_far, Random& random) const;

 private:
  struct Length {
    double value;
    bool has_ended;
  };
  using Lengths = std::vector<Length>;                    ///< Rising.
  using ClassKey = std::tuple<NameId, ShapeId, SimTime>;  ///< -1 stands for any user or request.

  static std::array<ClassKey, 3> classes_of(const Job& job);
  /// Raises `length`, and says whether it is now that of a job that ended.
  static bool draw_longer(const Lengths& lengths, double& length, Random& random);

  std::map<ClassKey, Lengths> classes_;  ///< In seconds.
  Lengths shares_of_limit_;
  Lengths all_seconds_;
};

}  // namespace farm::experiments
