#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <tuple>
#include <vector>

#include "policies/api/parts.hpp"

namespace farm::policies {

/// A queue key that sorts exactly as the score does, which must not be NaN.
inline std::int64_t key_of_score(double score) {
  const auto magnitude = std::bit_cast<std::int64_t>(std::abs(score));
  return score < 0 ? -magnitude : magnitude;
}

/// An order by a score that changes with time, lowest first.
///
/// Each decision scores every waiting job. Keys are only spaced labels, so that just the jobs which have overtaken
/// another are moved in the queue.
class DriftingOrder : public Order {
 public:
  QueuePlace place_of(const View& view, JobId job) final;
  Priority priority_of(const View& view, JobId job) final { return {.key = key_of_score(score(view, job))}; }
  void update(const View& view, Actions& actions) override;
  void sort_queue(const View& view, Actions& actions) final;
  SimTime next_change(const View& view) final { return view.now(); }

 protected:
  /// As of now, for a waiting or a running job. Never NaN.
  virtual double score(const View& view, JobId job) = 0;
  /// Leaves the scoring to the next `sort_queue`.
  void note_unsorted() { is_unsorted_ = true; }

 private:
  struct Entry {
    double score;
    SimTime arrival;
    JobId job;
    bool has_moved = false;
    std::int64_t key = 0;

    bool operator<(const Entry& other) const {
      return std::tie(score, arrival, job) < std::tie(other.score, other.arrival, other.job);
    }
  };

  /// Spreads the keys of some entries between their neighbours', and says whether there was room to spare.
  bool label(std::size_t first, std::size_t end);
  void label_moved();

  std::vector<Entry> entries_;  ///< In queue order. Those of jobs that have left go at the next update.
  std::vector<Entry> overtakers_;
  const Entry* requeued_ = nullptr;
  bool is_unsorted_ = false;
};

}  // namespace farm::policies
