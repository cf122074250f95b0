#pragma once

#include <algorithm>
#include <cmath>

#include "tests/support/schedule.hpp"

namespace farm::testing::oracle {

/// The oracle's own account of one job's work, restart costs and time limit, over all its attempts.
class Account {
 public:
  explicit Account(const TestJob& job) : job_(&job) {}

  /// How long a scheduler expects the job to need, as of its last stop.
  SimTime estimate() const {
    const SimTime whole = job_->estimate > SimTime{} ? job_->estimate : job_->runtime;
    return std::max(whole - done_, SimTime{1}) + costs_;
  }
  /// When it will finish or be killed, if it is running and nothing changes.
  SimTime end() const {
    const double to_finish = std::ceil(static_cast<double>((job_->runtime - done_).count()) / speed_);
    return since_ + costs_ + std::min(SimTime{std::llround(to_finish)}, job_->limit - worked_);
  }

  void start(SimTime now) { since_ = now; }
  void set_speed(SimTime now, double speed) {
    catch_up(now);
    speed_ = speed;
  }
  void stop(SimTime now, SimTime cost, bool loses_work) {
    catch_up(now);
    if (loses_work) done_ = worked_ = costs_ = {};
    costs_ += cost;
  }

 private:
  void catch_up(SimTime now) {
    const SimTime paid = std::min(now - since_, costs_);
    const SimTime working = now - since_ - paid;
    costs_ -= paid;
    worked_ += working;
    done_ += SimTime{std::llround(std::floor(static_cast<double>(working.count()) * speed_))};
    since_ = now;
  }

  const TestJob* job_;
  double speed_ = 1;
  SimTime since_{};   ///< The moment that the figures below are of.
  SimTime done_{};    ///< Work, as time at full speed.
  SimTime worked_{};  ///< The time that this work took, which alone counts against the limit.
  SimTime costs_{};   ///< Still to be spent on the GPUs before it works again.
};

}  // namespace farm::testing::oracle
