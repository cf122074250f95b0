#pragma once

#include <vector>

#include "policies/admission/queue_watch.hpp"
#include "policies/api/dispatcher.hpp"

namespace farm::policies {

/// One pass over the waiting jobs that no limit holds, without visiting those that are known to be hopeless.
///
/// Free capacity only shrinks during a pass. So once a job finds no room its whole sub-queue can be closed, and once it
/// would delay a reservation only shorter jobs of its sub-queue are worth a look. Each step costs one comparison for
/// each open sub-queue and one O(log n) search.
class QueueScan {
 public:
  enum class By : std::uint8_t { order, estimate };
  /// As a longest estimate, this leaves a whole sub-queue out of the pass.
  static constexpr SimTime closed{-1};

  explicit QueueScan(By by = By::order) : by_(by) {}

  /// Starts a pass over the sub-queues of at most `most_gpus`, and in each the jobs with estimates up to
  /// `longest_of(subqueue)`.
  template <class LongestOf>
  void open(const Dispatcher& dispatcher, Milli most_gpus, LongestOf longest_of) {
    open(dispatcher, dispatcher.view().queue().subqueues(), most_gpus, longest_of);
  }
  /// The same over some of the sub-queues, given by rising GPUs.
  template <class LongestOf>
  void open(const Dispatcher& dispatcher, std::span<const int> subqueues, Milli most_gpus, LongestOf longest_of) {
    wide_turns_ = 0;
    dispatcher_ = &dispatcher;
    queue_ = &dispatcher.view().queue();
    cursors_.clear();
    const SubQueue* const all = &queue_->subqueue(0);
    for (const int id : subqueues) {
      const SubQueue& subqueue = all[id];
      if (subqueue.gpus > most_gpus) break;
      const SimTime longest = longest_of(subqueue);
      if (longest != closed && subqueue.shortest <= longest)
        cursors_.push_back({find(id, longest, {}), longest, subqueue.gpus});
    }
  }

  /// The next job, or none. Exactly one of the five calls below must follow.
  Waiting next() {
    if (cursors_.empty()) return {};
    if (!dispatcher_->limits().empty()) return next_through_limits();
    return turn_to_first();
  }
  /// Goes on past that job, whether it was started or not.
  void pass() { narrow(cursors_[current_].longest); }
  /// The same after it has started, for a pass that stops no job. Closes sub-queues that are left without room.
  void pass_started() {
    const Milli free = dispatcher_->view().space().free_gpus();
    if (cursors_[current_].gpus <= free) pass();
    while (!cursors_.empty() && cursors_.back().gpus > free) cursors_.pop_back();
    if (cursors_.size() > few) close_subqueues_without_room();
  }
  /// Goes on past that job, and from now on passes over the jobs of its sub-queue with estimates above `longest`.
  void narrow(SimTime longest);
  /// The same for all the sub-queues of its shape. That job must be longer.
  void narrow_shape(SimTime longest);
  /// The order of the sub-queues may have changed, though no job has started or stopped.
  void note_new_ranks() { watch_ = {}; }
  void close_subqueue() {
    for (std::size_t place = current_; place + 1 < cursors_.size(); ++place) cursors_[place] = cursors_[place + 1];
    cursors_.pop_back();
  }

 private:
  struct Cursor {
    Waiting job;
    SimTime longest;
    Milli gpus;
  };

  /// With more open sub-queues than this, it pays to close them all at once, not each in its turn.
  static constexpr std::size_t few = 8;

  void close_subqueues_without_room();
  const Waiting& turn_to_first() {
    if (cursors_.size() > many_subqueues || wide_turns_ > many_turns) [[unlikely]] {
      if (++wide_turns_ > many_turns) return turn_to_last_sorted();
    }
    std::size_t first = 0;
    for (std::size_t other = 1; other < cursors_.size(); ++other) {
      first = precedes(cursors_[other].job, cursors_[first].job) ? other : first;
    }
    current_ = first;
    return cursors_[first].job;
  }
  /// Comparing many sub-queues at each of many steps would take quadratic time. So a long pass keeps its cursors
  /// sorted, with the next job at the back.
  const Waiting& turn_to_last_sorted();
  Waiting next_through_limits();
  const Waiting& find(int subqueue, SimTime longest, const Waiting& after) const {
    return by_ == By::order ? queue_->first_within(subqueue, longest, after)
                            : queue_->shortest_within(subqueue, longest, after);
  }
  bool precedes(const Waiting& one, const Waiting& other) const {
    return by_ == By::estimate && one.estimate != other.estimate ? one.estimate < other.estimate
                                                                 : queue_->precedes(one, other);
  }

  By by_;
  const Dispatcher* dispatcher_ = nullptr;
  const Queue* queue_ = nullptr;
  std::vector<Cursor> cursors_;  ///< By rising GPUs, until they are sorted.
  std::size_t current_ = 0;

  static constexpr std::size_t many_subqueues = 32;
  static constexpr int many_turns = 8;
  int wide_turns_ = 0;
  QueueWatch watch_;
};

/// Lets each waiting job in turn start or preempt, up to the first that cannot and for which `blocks(job)` holds. After
/// a stop it begins again, so that the victims get their turn before the jobs behind them.
template <class Blocks>
[[gnu::noinline]] void preempt_in_order(Dispatcher& dispatcher, QueueScan& scan, Blocks blocks) {
  dispatcher.repeat_after_stops([&] {
    scan.open(dispatcher, unlimited, [](const SubQueue&) { return never; });
    while (const Waiting next = scan.next()) {
      const int running = dispatcher.view().running_count();
      const bool started = dispatcher.try_start_or_preempt(next.job);
      if (started ? dispatcher.view().running_count() <= running : blocks(next)) return;
      started ? scan.pass() : scan.close_subqueue();
    }
  });
}

}  // namespace farm::policies
