#include "policies/slurm/slurm_loops.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "policies/slurm/backfill.hpp"

namespace farm::policies {
namespace {

/// Slurm's main loop: it starts jobs in order, and one that finds no room closes its partition's nodes to all after it.
class MainLoop {
 public:
  MainLoop(Dispatcher& dispatcher, Controller& controller, const Options& options)
      : dispatcher_(dispatcher),
        controller_(controller),
        quick_depth_(options.count("default_queue_depth")),
        partition_depth_(options.count("partition_job_depth")),
        open_(controller.selector().nodes_of(0)),
        blockers_(controller.selector().partitions().size() + controller.reservations().size()),
        tested_(controller.selector().partitions().size()) {}

  /// Says whether it left untested a job that a full pass would test.
  bool run(bool is_full) {
    PendingJobs& pending = controller_.pending();
    open_ = controller_.selector().nodes_of(0);
    std::ranges::fill(blockers_, no_job);
    std::ranges::fill(tested_, 0);

    std::pair<int, PartitionId> failed_array;
    pending.rewind();
    for (std::int64_t depth = 0; const Pending* job = pending.next();) {
      if (job->array != 0 && std::pair(job->array, job->partition) == failed_array) continue;
      if (partition_depth_ > 0 && tested_[job->partition]++ >= partition_depth_) continue;
      if (!is_full && depth++ > quick_depth_) return true;
      JobId& blocker = blockers_[lane_of(*job)];
      const bool is_held = blocker != no_job || !controller_.passes_account_limits(*job);
      if (!is_held && controller_.passes_other_limits(*job)) {
        const NodeSet& usable = controller_.unreserved(*job, open_);
        if (try_start(*job, usable)) continue;
        if (blocks(*job, usable)) {
          blocker = job->job;
          if (blocks_all_after(*job)) break;
          if (controller_.reservation_of(*job) == nullptr)
            open_.remove(controller_.selector().nodes_of(job->partition));
        }
      }
      failed_array = {job->array, job->partition};
      if (!is_held) continue;
      depth += skip_alike(*job);
      if (!is_full && depth > quick_depth_ + 1) return true;
    }
    return false;
  }

  /// The job that the last pass left at the head of a partition, if any.
  JobId blocker_of(PartitionId partition) const { return blockers_[partition]; }

 private:
  /// The jobs of a reservation block only one another.
  std::size_t lane_of(const Pending& job) const {
    return controller_.reservation_of(job) == nullptr ? job.partition : tested_.size() + job.reservation;
  }

  /// Passes the jobs that must wait for the same reason as this one, and says how many of them count as tested.
  std::int64_t skip_alike(const Pending& job) {
    const std::int64_t count = controller_.pending().skip_alike();
    if (job.array != 0) return 0;
    if (partition_depth_ == 0) return count;
    const std::int64_t left = std::max<std::int64_t>(partition_depth_ - tested_[job.partition], 0);
    tested_[job.partition] += count;
    return std::min(count, left);
  }

  bool try_start(const Pending& job, const NodeSet& usable) {
    if (controller_.try_start(job, usable, [](NodeId) { return true; })) return true;
    // A preemption that is a part of its own knows nothing of closed nodes.
    return dispatcher_.preempts() && !dispatcher_.view().space().fits(dispatcher_.view().shapes()[job.shape]) &&
           dispatcher_.try_start_or_preempt(job.job);
  }

  /// A job blocks if it waits for busy nodes, but not if those that it needs are reserved or closed, unless too few of
  /// its whole partition are left.
  bool blocks(const Pending& job, const NodeSet& usable) const {
    if (controller_.may_not_reserve(job)) return false;
    const auto has_nodes = [&](const NodeRequest& request) {
      return request.nodes->share(usable, request.least_nodes);
    };
    return std::ranges::any_of(job.requests, has_nodes) ||
           (!job.requests.empty() &&
            !controller_.selector().nodes_of(job.partition).share(open_, job.requests.front().least_nodes));
  }

  bool blocks_all_after(const Pending& job) const {
    // Only after these can a job with a reservation come.
    if (!controller_.reservations().empty() &&
        (job.reservation != HeldJobs::no_reservation || controller_.preemptor().could_preempt(job)))
      return false;
    for (PartitionId partition = 0; partition < std::ssize(tested_); ++partition) {
      if (blockers_[partition] == no_job && controller_.pending().size_of(partition) > 0) return false;
    }
    return true;
  }

  Dispatcher& dispatcher_;
  Controller& controller_;
  std::int64_t quick_depth_;
  std::int64_t partition_depth_;
  NodeSet open_;
  std::vector<JobId> blockers_;       ///< By partition, and then by reservation.
  std::vector<std::int64_t> tested_;  ///< By partition.
};

/// Runs Slurm's two loops at their times: the main one at every change, and the backfill one periodically. A turn in
/// which nothing could have changed is left out.
class SlurmLoops final : public Admission, private Listener {
 public:
  SlurmLoops(const View& view, const Options& options)
      : view_(view),
        options_(options),
        held_(view.find<HeldJobs>()),
        selector_(view),
        submit_delay_(is_fill(view) ? SimTime{} : options.duration("batch_sched_delay")),
        full_{{view, options, "main timer", options.duration("sched_interval")}},
        cycle_{{view, options, "backfill timer", options.duration("bf_interval")}} {
    if (!is_fill(view) && options.word("SchedulerType") == "sched/backfill") plan_.emplace(view, selector_, options);
    view.listen(*this);
  }

 private:
  struct Turns {
    SlurmTimer timer;
    SimTime due = never;
  };

  void admit(Dispatcher& dispatcher) override {
    if (!controller_) set_up(dispatcher);
    const SimTime now = view_.now();
    const bool is_own_wake = now == full_.due || now == cycle_.due || now == submit_due_;
    const bool has_changed =
        std::exchange(has_freed_, false) || (!is_own_wake && joined_.empty()) || now >= next_change_;
    const bool has_news = take_in_jobs();
    const bool is_full = is_time(full_);
    if (has_news && submit_due_ == never) submit_due_ = max_time(now, last_pass_ + submit_delay_);
    if (is_full || has_changed || submit_due_ <= now) {
      run_main_loop(dispatcher, is_full);
    } else if (has_news && submit_due_ != woken_for_) {
      dispatcher.actions().wake_at(woken_for_ = submit_due_);
    }
    if (is_fill(view_)) return controller_->pending().remove(view_.newest());
    if (backfill_) {
      const bool is_cycle = is_time(cycle_);
      // Starts bring further jobs within a cycle's reach.
      if (could_start_any() && (!is_cycle || backfill_->run())) ask_for_turn(dispatcher, cycle_);
    }
    wake_for_next_change(dispatcher);
  }

  void set_up(Dispatcher& dispatcher) {
    controller_.emplace(dispatcher, selector_, options_);
    main_loop_.emplace(dispatcher, *controller_, options_);
    if (plan_) backfill_.emplace(*controller_, *plan_, options_);
    preempts_ = options_.word("PreemptType") != "preempt/none";
  }

  /// Says whether any jobs have become pending.
  bool take_in_jobs() {
    controller_->pending().refresh();
    const bool has_news = controller_->release_requeued() || !joined_.empty();
    for (const JobId job : joined_) {
      const SimTime arrival = view_.job(job).arrival;
      if (view_.is_waiting(job))
        controller_->pending().add(job, held_ != nullptr ? held_->submitted(job) : arrival, arrival);
    }
    joined_.clear();
    return has_news;
  }

  void run_main_loop(Dispatcher& dispatcher, bool is_full) {
    bool was_cut_short = false;
    dispatcher.repeat_after_stops([&] {
      if (!joined_.empty()) take_in_jobs();
      was_cut_short = main_loop_->run(is_full);
    });
    last_pass_ = view_.now();
    submit_due_ = never;
    if (was_cut_short && could_start_any()) ask_for_turn(dispatcher, full_);
  }

  bool could_start_any() {
    return controller_->pending().size() > 0 && (preempts_ || view_.queue().least_gpus() <= view_.space().free_gpus());
  }

  /// Whether a loop's turn is now. One that was asked for may come late, in a policy that decides in rounds.
  bool is_time(Turns& turns) const {
    if (turns.due > view_.now() && turns.timer.floor(view_.now()) != view_.now()) return false;
    turns.due = never;
    return true;
  }

  void ask_for_turn(const Dispatcher& dispatcher, Turns& turns) const {
    if (turns.due == never) dispatcher.actions().wake_at(turns.due = turns.timer.after(view_.now()));
  }

  /// Priorities change, and reservations begin and end, though no job comes or goes.
  void wake_for_next_change(const Dispatcher& dispatcher) {
    const SimTime now = view_.now();
    if (next_change_ <= now) next_change_ = never;
    if (!could_start_any()) return;
    SimTime change = view_.running_count() > 0 ? controller_->pending().next_refresh() : never;
    for (const Controller::AdvanceReservation& reservation : controller_->reservations()) {
      const SimTime start = reservation.rule->next_start(now);
      change = min_time(change, start > now ? start : start + reservation.rule->duration);
    }
    if (change < next_change_) dispatcher.actions().wake_at(next_change_ = change);
  }

  void on_arrival(JobId job) override { join(job); }
  void join(JobId job) {
    joined_.push_back(job);
    // A turn that came while nobody waited is over.
    for (Turns* turns : {&full_, &cycle_}) {
      if (view_.queue().empty() && turns->due < view_.now()) turns->due = never;
    }
  }
  void on_start(const Running& running) override {
    if (controller_) controller_->pending().remove(running.job);
    if (!plan_) return;
    const Job& job = view_.job(running.job);
    const PartitionRule& partition = selector_.partitions()[selector_.partitions().running_in(job, running.allocation)];
    plan_->add_running(running, running.start + backfill_length(job, partition, running.expected_end - running.start));
  }
  void on_stop(const Running& running, StopReason reason) override {
    if (plan_) plan_->remove_running(running);
    if (controller_ && controller_->has_requeued(running.job)) return;
    has_freed_ = true;
    if (!is_final(reason)) join(running.job);
  }
  void on_withdraw(const Piece& piece) override {
    if (plan_) plan_->withdraw(piece);
  }
  void on_restore(const Piece& piece) override {
    has_freed_ = true;
    if (plan_) plan_->restore(piece);
  }

  WaitReason why_waiting(Dispatcher& /*dispatcher*/, JobId job) override {
    if (!main_loop_ || cycle_.due != never || full_.due != never || submit_due_ != never) return {"round"};
    return {backfill_ ? "reservation" : "behind",
            main_loop_->blocker_of(selector_.partitions().of(view_.job(job).shape).front())};
  }

  View view_;
  Options options_;
  const HeldJobs* held_;
  NodeSelector selector_;
  SimTime submit_delay_;
  Turns full_;
  Turns cycle_;
  std::optional<BackfillPlan> plan_;
  // These need the other parts of the policy, and so are made at the first decision.
  std::optional<Controller> controller_;
  std::optional<MainLoop> main_loop_;
  std::optional<Backfill> backfill_;
  bool preempts_ = false;

  std::vector<JobId> joined_;  ///< The jobs that have joined the run's queue since the last decision.
  bool has_freed_ = false;
  SimTime last_pass_ = -never;
  SimTime submit_due_ = never;  ///< When the main loop will look at the jobs that have just come.
  SimTime woken_for_ = never;
  SimTime next_change_ = never;
};

}  // namespace

std::vector<Option> slurm_scheduler_options() {
  using std::chrono::seconds;
  constexpr std::int64_t all = 0;
  return {
      {.name = "SchedulerType",
       .preset = std::string("sched/backfill"),
       .meaning = "sched/builtin turns the backfill loop off",
       .words = {"sched/backfill", "sched/builtin"}},
      {.name = "SchedulerParameters",
       .preset = std::string(),
       .meaning = "The options below as slurm.conf lists them, such as bf_continue,bf_window=2880",
       .lists_options = true},
      {"default_queue_depth", std::int64_t{100},
       "How many jobs after the first the main loop tests when something changes", 1},
      {"partition_job_depth", all, "The most jobs of one partition that the main loop tests; 0 for all"},
      {"sched_interval", SimTime{seconds{60}}, "How often the main loop goes through the whole queue", 1},
      {"batch_sched_delay", SimTime{},
       "How long after its last pass the main loop looks at a new job; Slurm's default is 3s"},
      {"bf_interval", SimTime{seconds{30}}, "How often the backfill loop runs", 1, 10'800},
      {"bf_max_job_test", std::int64_t{500}, "How many waiting jobs the backfill loop tests in a cycle", 1, 1e6},
      {"bf_max_job_user", all, "The most jobs of one user that the backfill loop tests; 0 for all"},
      {"bf_max_job_part", all, "The most jobs of one partition that the backfill loop tests; 0 for all"},
      {"bf_max_job_user_part", all,
       "The most jobs of one user in one partition that the backfill loop tests; 0 for all"},
      {"bf_max_job_assoc", all, "The most jobs of one user in one project that the backfill loop tests; 0 for all"},
      {"bf_max_job_start", all, "The most jobs that the backfill loop starts in a cycle; 0 for all"},
      {"bf_max_job_array_resv", std::int64_t{20}, "The most tasks of one job array that the backfill loop plans", 0,
       1000},
      {"bf_window", std::int64_t{1440},
       "How many minutes ahead the backfill loop plans. A job that could not start by then gets no reservation", 1,
       43'200},
      {"bf_resolution", SimTime{seconds{60}}, "Planned starts and ends are rounded down to this", 1, 3600},
      {"bf_min_age_reserve", SimTime{},
       "A job that has waited less than this gets no reservation, and so blocks nobody"},
      {"bf_min_prio_reserve", all, "A job with a priority below this gets no reservation; 0 turns this off"},
      {"bf_continue", false, "Has no effect, since a simulated cycle takes no time"},
      {.name = "PreemptType",
       .preset = std::string("preempt/none"),
       .meaning = "Whom a job with no room may requeue: nobody, jobs whose QOS its own lists under preempts, or jobs "
                  "of partitions with a lower tier",
       .words = {"preempt/none", "preempt/qos", "preempt/partition_prio"}},
      {.name = "PreemptExemptTime",
       .preset = SimTime{},
       .meaning = "How long a job must have run before it can be preempted",
       .needs_unit = true},
      {"preempt_youngest_first", false, "Preempt the jobs that started last, and not those on the fewest nodes"},
      {"cred_expire", SimTime{seconds{120}}, "A requeued job is held for this long and one second"},
      SlurmTimer::option(),
  };
}

Part slurm_loops_admission() {
  return {"slurm-loops", "Slurm's main scheduling loop, its periodic backfill loop, and its preemption",
          maker<Admission, SlurmLoops>(), slurm_scheduler_options()};
}

}  // namespace farm::policies
