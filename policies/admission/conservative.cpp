#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "policies/admission/held_plan.hpp"
#include "policies/admission/queue_scan.hpp"
#include "policies/api/dispatcher.hpp"
#include "policies/api/registry.hpp"

namespace farm::policies {
namespace {

/// Conservative backfilling: a waiting job reserves the earliest interval that disturbs no other, and keeps it.
///
/// At each decision, always in the policy's order: if a job has ended, every reservation is lifted and put back at its
/// earliest; those that are due start; then the other jobs start or reserve. A reservation that cannot be kept drops
/// them all, so that the last step rebuilds them.
///
/// No wake-up is needed: a reservation begins where another job's interval ends, and that job's end brings a decision.
class Conservative final : public Admission, private Listener {
 public:
  Conservative(const View& view, const Options& options) : view_(view), depth_(options.count("depth")), plan_(view) {
    if (depth_ == 0) depth_ = std::numeric_limits<std::int64_t>::max();
    if (!is_fill(view)) view.listen(*this);
  }

  void admit(Dispatcher& dispatcher) override {
    // A policy that would stop a running job for the first in line does not make it wait for a reservation either.
    if (reservations_.empty() || dispatcher.preempts()) dispatcher.start_in_order();
    if (!is_fill(view_) && !view_.queue().empty()) {
      const auto is_missed = [&](const Reservation& reservation) { return reservation.start < view_.now(); };
      if (std::any_of(reservations_.begin(), reservations_.end(), is_missed)) cancel_all();
      hold_running();
      sort_reservations();
      do {
        cancel_gated(dispatcher);
        compress();
      } while (!start_due(dispatcher));
      admit_unreserved(dispatcher);
    }
    newcomers_.clear();
  }

  WaitReason why_waiting(Dispatcher& /*dispatcher*/, JobId job) override {
    const Reservation* next = nullptr;
    for (const Reservation& other : reservations_) {
      if (other.job != job && (next == nullptr || other.start < next->start)) next = &other;
    }
    return {"reservation", next == nullptr ? no_job : next->job};
  }

 private:
  void on_arrival(JobId job) override { newcomers_.push_back(job); }

  void on_start(const Running& running) override {
    if (running.job != starting_) cancel_all();
    starting_ = no_job;
    plan_.note_start(running);
  }

  void on_stop(const Running& running, StopReason reason) override {
    plan_.note_stop(running);
    compress_is_due_ = true;
    has_gaps_ = has_gaps_ || running.expected_end > view_.now();
    if (!is_final(reason)) cancel_all();
  }

  void on_withdraw(const Piece& piece) override {
    cancel_all();
    plan_->withdraw(piece);
  }

  void on_restore(const Piece& piece) override {
    plan_->restore(piece);
    compress_is_due_ = has_gaps_ = true;
  }

  void hold_running() {
    while (const Running* running = plan_.next_lacking()) {
      if (!reservations_.empty() && !plan_->is_free(running->allocation)) cancel_all();
      plan_.hold(*running);
    }
  }

  bool precedes(JobId one, JobId other) const {
    return view_.queue().precedes(view_.waiting(one), view_.waiting(other));
  }

  /// Keys and ranks may have changed, but mostly only the newest are out of place.
  void sort_reservations() {
    const auto in_order = [&](const Reservation& one, const Reservation& other) {
      return precedes(one.job, other.job);
    };
    const auto end = reservations_.end();
    const auto rest = std::is_sorted_until(reservations_.begin(), end, in_order);
    if (rest == end) return;
    std::sort(rest, end, in_order);
    std::inplace_merge(reservations_.begin(), rest, end, in_order);
  }

  void cancel(const Reservation& reservation) {
    plan_->cancel(reservation);
    is_reserved_[reservation.job] = false;
  }

  void cancel_all() {
    for (const Reservation& reservation : reservations_) cancel(reservation);
    reservations_.clear();
  }

  void cancel_gated(const Dispatcher& dispatcher) {
    if (dispatcher.limits().empty()) return;
    for (const Reservation& reservation : reservations_) {
      if (dispatcher.verdict(reservation.job) == LimitVerdict::allows) continue;
      cancel(reservation);
      compress_is_due_ = has_gaps_ = true;
    }
    remove_cancelled();
  }

  void remove_cancelled() {
    std::erase_if(reservations_, [&](const Reservation& reservation) { return !is_reserved_[reservation.job]; });
  }

  void compress() {
    if (!std::exchange(compress_is_due_, false) || !std::exchange(has_gaps_, false)) return;
    for (Reservation& reservation : reservations_) has_gaps_ = plan_->improve(reservation) || has_gaps_;
  }

  /// Starts the jobs whose reservations are due. False if it stopped at one that a limit holds after those starts.
  bool start_due(Dispatcher& dispatcher) {
    bool any = false;
    bool all_open = true;
    for (const Reservation& reservation : reservations_) {
      if (reservation.start != view_.now()) continue;
      all_open = dispatcher.verdict(reservation.job) == LimitVerdict::allows;
      if (!all_open) break;
      any = true;
      cancel(reservation);
      // The placement may prefer other devices than those reserved.
      const bool started = try_start(dispatcher, reservation.job, reservation.length);
      has_gaps_ = has_gaps_ || !started || !reservation.allocation.empty();
    }
    if (any) remove_cancelled();
    return all_open;
  }

  bool try_start(Dispatcher& dispatcher, JobId job, SimTime length) {
    const Allocation* allocation = plan_->place(dispatcher, job, length);
    if (allocation == nullptr) return false;
    dispatcher.actions().start(starting_ = job, *allocation);
    plan_.hold(view_.running(job));
    return true;
  }

  void start_or_reserve(Dispatcher& dispatcher, JobId job) {
    Reservation reservation{.job = job, .shape = &view_.shape_of(job), .length = view_.waiting(job).estimate};
    if (try_start(dispatcher, job, reservation.length) || !plan_->reserve(reservation, never)) return;
    if (job >= std::ssize(is_reserved_)) is_reserved_.resize(2 * std::size_t(job) + 1);
    is_reserved_[job] = true;
    reservations_.push_back(std::move(reservation));
  }

  void admit_unreserved(Dispatcher& dispatcher) {
    std::erase_if(newcomers_, [&](JobId job) { return !view_.is_waiting(job); });
    const int waiting = view_.queue().size();
    if (std::ssize(reservations_) + std::ssize(newcomers_) < waiting || waiting > depth_ ||
        !dispatcher.limits().empty()) {
      return scan_queue(dispatcher);
    }
    std::sort(newcomers_.begin(), newcomers_.end(), [&](JobId one, JobId other) { return precedes(one, other); });
    for (const JobId job : newcomers_) start_or_reserve(dispatcher, job);
  }

  void scan_queue(Dispatcher& dispatcher) {
    const auto is_full = [&] { return std::ssize(reservations_) == depth_; };
    scan_.open(dispatcher, is_full() ? view_.space().free_gpus() : unlimited, [](const SubQueue&) { return never; });
    while (const Waiting next = scan_.next()) {
      if (next.job < std::ssize(is_reserved_) && is_reserved_[next.job]) {
        scan_.pass();
      } else if (!is_full()) {
        start_or_reserve(dispatcher, next.job);
        scan_.pass();
      } else if (!view_.space().fits(view_.shape_of(next.job))) {
        scan_.close_subqueue();
      } else {
        try_start(dispatcher, next.job, next.estimate) ? scan_.pass() : scan_.narrow(next.estimate - SimTime{1});
      }
    }
  }

  View view_;
  std::int64_t depth_;
  HeldPlan plan_;
  std::vector<Reservation> reservations_;
  std::vector<bool> is_reserved_;  ///< By job.
  std::vector<JobId> newcomers_;   ///< Since the last decision.
  JobId starting_ = no_job;        ///< The start that the plan has allowed; any other may break it.
  bool compress_is_due_ = false;
  bool has_gaps_ = false;  ///< False while every reservation is known to be at its earliest.
  QueueScan scan_;
};

}  // namespace

Part conservative_admission() {
  return {"conservative",
          "Conservative backfilling: jobs may pass others only if they delay none of them\n"
          "Every waiting job holds a reservation. Each job's end costs a look at all of them, so set depth when queues "
          "reach hundreds of jobs.",
          maker<Admission, Conservative>(),
          {{.name = "depth",
            .preset = std::int64_t{0},
            .meaning = "How many jobs hold a reservation at once; the others start only in a gap that is open now. 0 "
                       "means all, which is slow under overload",
            .is_slow_by_default = true}}};
}

}  // namespace farm::policies
