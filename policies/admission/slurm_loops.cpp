#include "policies/admission/slurm_loops.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "engine/effects/tenancy/qos.hpp"
#include "policies/admission/held_plan.hpp"
#include "policies/admission/queue_scan.hpp"
#include "policies/api/dispatcher.hpp"
#include "policies/api/registry.hpp"

namespace farm::policies {
namespace {

/// One cycle of sched/backfill: the first jobs in order start if that delays none before them, and otherwise reserve.
/// Nothing is kept for the next cycle but the running jobs.
class BackfillCycle final : private Listener {
 public:
  BackfillCycle(const View& view, const Options& options)
      : view_(view),
        depth_(options.count("bf_max_job_test")),
        window_(std::chrono::minutes{options.count("bf_window")}),
        plan_(view) {
    view.listen(*this);
  }

  void run(Dispatcher& dispatcher) {
    hold_running();
    open_scan(dispatcher);
    for (std::int64_t tested = 0; tested < depth_ && !hopeful_.empty(); ++tested) {
      const Waiting next = scan_.next();
      if (!next) break;
      if (!try_start(dispatcher, next)) passed_.push_back(next);
      scan_.pass();
    }
    for (const Reservation& reservation : reservations_) plan_->cancel(reservation);
    reservations_.clear();
    passed_.clear();
  }

 private:
  void open_scan(const Dispatcher& dispatcher) {
    hopeful_.clear();
    scan_.open(dispatcher, unlimited, [&](const SubQueue& subqueue) {
      const Waiting& head = view_.queue().at(subqueue.head);
      if (head.subqueue >= std::ssize(too_long_)) too_long_.resize(head.subqueue + 1);
      too_long_[head.subqueue] = {};
      if (view_.space().fits(view_.shapes()[subqueue.shape]) &&
          dispatcher.verdict(head.job) != LimitVerdict::holds_subqueue) {
        hopeful_.push_back(head.subqueue);
      }
      return never;
    });
  }

  bool try_start(Dispatcher& dispatcher, const Waiting& job) {
    SimTime& too_long = too_long_[job.subqueue].to_start;
    if (job.estimate >= too_long) return false;
    const Allocation* allocation = plan_->place(dispatcher, job.job, job.estimate);
    // Reserving is the dear part, so it is put off until a job would start without it, and stops once that is ruled
    // out.
    for (std::size_t batch = 1; allocation != nullptr && !passed_.empty(); batch *= 2) {
      const auto end = passed_.begin() + static_cast<std::ptrdiff_t>(std::min(batch, passed_.size()));
      std::for_each(passed_.begin(), end, [&](const Waiting& earlier) { reserve(earlier); });
      passed_.erase(passed_.begin(), end);
      allocation = plan_->place(dispatcher, job.job, job.estimate);
    }
    if (allocation != nullptr) {
      dispatcher.actions().start(job.job, *allocation);
      hold_running();
      std::erase_if(hopeful_, [&](int id) {
        const SubQueue& subqueue = view_.queue().subqueue(id);
        return !view_.queue().head(id) || !view_.space().fits(view_.shapes()[subqueue.shape]);
      });
      return true;
    }
    const SimTime shortest = view_.queue().least_estimate(job.subqueue);
    const bool none_could = shortest == job.estimate || plan_->place(dispatcher, job.job, shortest) == nullptr;
    too_long = none_could ? SimTime{} : job.estimate;
    if (none_could) std::erase(hopeful_, job.subqueue);
    return false;
  }

  void reserve(const Waiting& job) {
    SimTime& too_long = too_long_[job.subqueue].to_reserve;
    if (job.estimate >= too_long) return;
    Reservation reservation{.job = job.job, .shape = &view_.shape_of(job.job), .length = job.estimate};
    if (plan_->reserve(reservation, view_.now() + window_)) return reservations_.push_back(std::move(reservation));
    too_long = job.estimate;
  }

  void hold_running() {
    while (const Running* running = plan_.next_lacking()) plan_.hold(*running);
  }

  void on_start(const Running& running) override { plan_.note_start(running); }
  void on_stop(const Running& running, StopReason /*reason*/) override { plan_.note_stop(running); }
  void on_withdraw(const Piece& piece) override { plan_->withdraw(piece); }
  void on_restore(const Piece& piece) override { plan_->restore(piece); }

  /// The least estimates with which a sub-queue's jobs have failed in this cycle; room only shrinks during one.
  struct TooLong {
    SimTime to_start = never;
    SimTime to_reserve = never;
  };

  View view_;
  std::int64_t depth_;
  SimTime window_;
  HeldPlan plan_;

  QueueScan scan_;
  std::vector<Reservation> reservations_;
  std::vector<Waiting> passed_;    ///< Jobs that could not start, and have not yet reserved.
  std::vector<TooLong> too_long_;  ///< By sub-queue.
  std::vector<int> hopeful_;       ///< The sub-queues from which a job might still start. With none, the cycle is over.
};

/// Slurm's two loops. The main one runs at every change and is strict within each pool; the backfill one runs at
/// multiples of its interval. A cycle that could start nothing new is left out.
class SlurmLoops final : public Admission {
 public:
  SlurmLoops(const View& view, const Options& options)
      : view_(view),
        qos_(view.find<Qos>()),
        quick_depth_(options.count("default_queue_depth")),
        full_interval_(options.duration("sched_interval")),
        backfill_interval_(options.duration("bf_interval")) {
    if (!is_fill(view) && options.word("SchedulerType") == "sched/backfill") backfill_.emplace(view, options);
    const bool has_pools =
        std::ranges::any_of(view.cluster().types(), [](const NodeType& type) { return !type.pools.empty(); });
    Names pools;
    for (const Shape& shape : view.shapes()) pool_of_.push_back(has_pools ? pools.add(shape.request.pool) : 0);
    blockers_.resize(pools.size());
  }

 private:
  void admit(Dispatcher& dispatcher) override {
    starts_left_ = is_time(full_interval_, full_due_) ? unlimited : quick_depth_;
    dispatcher.repeat_after_stops([&] {
      std::ranges::fill(blockers_, no_job);
      if (qos_ != nullptr && dispatcher.preempts()) start_strictly(dispatcher, true);
      start_strictly(dispatcher, false);
    });
    if (starts_left_ == 0) ask_for_turn(dispatcher, full_interval_, full_due_);
    if (!backfill_) return;
    const bool is_backfill_time = is_time(backfill_interval_, backfill_due_);
    if (!dispatcher.some_subqueue_has_room()) return;
    is_backfill_time ? backfill_->run(dispatcher) : ask_for_turn(dispatcher, backfill_interval_, backfill_due_);
  }

  void start_strictly(Dispatcher& dispatcher, bool only_preemptors) {
    scan_.open(dispatcher, unlimited, [&](const SubQueue& subqueue) {
      return !only_preemptors || qos_->lists_any(view_.job(view_.queue().at(subqueue.head).job)) ? never
                                                                                                 : QueueScan::closed;
    });
    for (auto open_pools = std::ssize(blockers_); starts_left_ > 0 && open_pools > 0;) {
      const Waiting next = scan_.next();
      if (!next) return;
      JobId& blocker = blockers_[pool_of_[view_.job(next.job).shape]];
      if (blocker == no_job && dispatcher.try_start_or_preempt(next.job)) {
        --starts_left_;
        scan_.pass();
        continue;
      }
      if (blocker == no_job) {
        blocker = next.job;
        --open_pools;
      }
      scan_.close_subqueue();
    }
  }

  /// Whether a loop's turn is now. One that was asked for may come late, in a policy that decides in rounds.
  bool is_time(SimTime interval, SimTime& due) const {
    if (due > view_.now() && view_.now() % interval != SimTime{}) return false;
    due = never;
    return true;
  }

  void ask_for_turn(const Dispatcher& dispatcher, SimTime interval, SimTime& due) const {
    const SimTime now = view_.now();
    if (due == never) dispatcher.actions().wake_at(due = now - (now % interval + interval) % interval + interval);
  }

  WaitReason why_waiting(Dispatcher& /*dispatcher*/, JobId job) override {
    if (backfill_due_ != never || full_due_ != never) return {"round"};
    return {backfill_ ? "reservation" : "behind", blockers_[pool_of_[view_.job(job).shape]]};
  }

  View view_;
  const Qos* qos_;
  std::int64_t quick_depth_;
  SimTime full_interval_;
  SimTime backfill_interval_;
  std::optional<BackfillCycle> backfill_;
  std::vector<int> pool_of_;     ///< By shape.
  std::vector<JobId> blockers_;  ///< By pool: the job that the main loop has left waiting.
  QueueScan scan_;
  std::int64_t starts_left_ = 0;
  SimTime full_due_ = never;
  SimTime backfill_due_ = never;
};

}  // namespace

std::vector<Option> slurm_scheduler_options() {
  using std::chrono::seconds;
  return {
      {.name = "SchedulerType",
       .preset = std::string("sched/backfill"),
       .meaning = "Whether there is a backfill loop beside the main one",
       .words = {"sched/backfill", "sched/builtin"}},
      {"default_queue_depth", std::int64_t{100}, "The most jobs that the main loop starts when something changes", 1},
      {"sched_interval", SimTime{seconds{60}}, "How often the main loop goes through the whole queue", 1},
      {"bf_interval", SimTime{seconds{30}}, "How often the backfill loop runs", 1, 10'800},
      {"bf_max_job_test", std::int64_t{500}, "How many waiting jobs it looks at", 1, 1e6},
      {"bf_window", std::int64_t{1440}, "A job that could not start within this many minutes gets no reservation", 1,
       43'200},
  };
}

Part slurm_loops_admission() {
  return {"slurm-loops", "Slurm's strict main loop, and its periodic backfill loop", maker<Admission, SlurmLoops>(),
          slurm_scheduler_options()};
}

}  // namespace farm::policies
