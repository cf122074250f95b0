#pragma once

#include <vector>

#include "engine/model/job_list.hpp"
#include "engine/model/random.hpp"

namespace farm::experiments {

/// Draws the jobs that will arrive after `now`, by copying stretches of the last four weeks, so that bursts stay whole.
/// With two days of history or more, each day ahead is a copy of one earlier day, from the same hour: a working day for
/// a working day, and a weekend's for a weekend's. A shorter history shows no pattern that would
/// last, so it is played again for a random part of its length only. That begins at a random moment and wraps round, so
/// that every job is as likely to be copied.
class LaterArrivals {
 public:
  /// `history` is in arrival order, and ends by `now`. `origin` is time 0, counted from 1970.
  LaterArrivals(std::vector<Submission> history, SimTime now, SimTime origin);

  /// Over the history that is used; 0 without any.
  double jobs_per_second() const;
  /// How far ahead it can draw arrivals at most.
  SimTime reach() const;
  /// Appends the arrivals up to `end`, in order, each with the run time that it has in the history.
  void draw(SimTime end, Random& random, std::vector<Submission>& jobs) const;

 private:
  SimTime day_like(SimTime time, Random& random) const;

  std::vector<Submission> history_;
  SimTime now_;
  SimTime origin_;
  SimTime span_{};
};

}  // namespace farm::experiments
