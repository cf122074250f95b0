#include <algorithm>
#include <vector>

#include "policies/admission/queue_scan.hpp"
#include "policies/api/registry.hpp"
#include "policies/preemption/jobs_behind.hpp"
#include "policies/preemption/stopper.hpp"

namespace farm::policies {
namespace {

/// The pass of Tiresias and its successors. Running and waiting jobs are ranked together, running ones first in a tie,
/// and each that fits into what is left of the cluster's GPU count is chosen. Running jobs that are not chosen stop,
/// and only chosen jobs may start. The count ignores nodes, so a chosen job may find no place. Each class of
/// devices has a count of its own.
class Rerank final : public Preemption, private Limit {
 public:
  Rerank(const View& view, const Options& options) : stopper_(view, options), behind_(view, stopper_) {
    for (NodeId node = 0; node < view.cluster().node_count(); ++node) {
      if (view.cluster().class_of(node) != main_class) other_nodes_.push_back(node);
    }
  }

 private:
  using Budget = ByDeviceClass<Milli>;

  Budget free_devices(const View& view) const {
    Budget budget{view.space().free_gpus()};
    for (const NodeId node : other_nodes_) {
      budget[main_class] -= view.space().node(node).gpus;
      budget[view.cluster().class_of(node)] += view.space().node(node).gpus;
    }
    return budget;
  }
  static Milli& part_for(const View& view, JobId job, Budget& budget) {
    return budget[view.shape_of(job).device_class];
  }

  const Limit* start_limit() const override { return this; }
  std::string_view name() const override { return "outranked"; }
  LimitVerdict check(JobId job) const override {
    return is_choosing_ || std::ranges::binary_search(chosen_, job) ? LimitVerdict::allows
                                                                    : LimitVerdict::holds_subqueue;
  }

  bool make_room(Dispatcher& /*dispatcher*/, JobId /*job*/) override { return false; }

  void prepare(Dispatcher& dispatcher) override {
    chosen_.clear();
    outranked_.clear();
    is_choosing_ = true;
    if (!choose_all(dispatcher)) choose_by_rank(dispatcher);
    is_choosing_ = false;
    std::ranges::sort(chosen_);
    for (const JobId job : outranked_) stopper_.stop(dispatcher, job);
  }

  /// If the free GPUs cover every waiting job, the running ones need no look.
  bool choose_all(Dispatcher& dispatcher) {
    const View& view = dispatcher.view();
    Budget budget = free_devices(view);
    scan_.open(dispatcher, unlimited, [](const SubQueue&) { return never; });
    while (const Waiting next = scan_.next()) {
      Milli& left = part_for(view, next.job, budget);
      left -= view.shape_of(next.job).gpus();
      if (left < 0) return false;
      chosen_.push_back(next.job);
      scan_.pass();
    }
    return true;
  }

  void choose_by_rank(Dispatcher& dispatcher) {
    const View& view = dispatcher.view();
    Order& order = dispatcher.order();
    chosen_.clear();
    behind_.begin_decision();
    const std::vector<Stoppable>& behind = behind_.all(dispatcher, order.priority_of(view, dispatcher.first().job));
    Budget budget = free_devices(view);
    for (const Stoppable& candidate : behind) part_for(view, candidate.job, budget) += candidate.gpus;

    auto running = behind.rbegin();
    const auto settle_running_up_to = [&](const Priority& bar) {
      for (; running != behind.rend() && running->priority <= bar; ++running) {
        if (Milli& left = part_for(view, running->job, budget); running->gpus <= left) {
          left -= running->gpus;
        } else {
          outranked_.push_back(running->job);
        }
      }
    };
    scan_.open(dispatcher, std::ranges::max(budget), [](const SubQueue&) { return never; });
    while (const Waiting next = scan_.next()) {
      settle_running_up_to(order.priority_of(view, next.job));
      const Milli gpus = view.shape_of(next.job).gpus();
      Milli& left = part_for(view, next.job, budget);
      if (gpus > left) {
        scan_.close_subqueue();
        continue;
      }
      left -= gpus;
      chosen_.push_back(next.job);
      if (order.suppose_started(view, next.job, +1)) scan_.note_new_ranks();
      scan_.pass();
    }
    for (const JobId job : chosen_) order.suppose_started(view, job, -1);
    if (!behind.empty()) settle_running_up_to(behind.front().priority);
  }

  Stopper stopper_;
  JobsBehind behind_;
  QueueScan scan_;
  std::vector<NodeId> other_nodes_;  ///< Those whose devices are not of the main class.
  std::vector<JobId> outranked_;
  std::vector<JobId> chosen_;  ///< Waiting jobs, sorted.
  bool is_choosing_ = false;
};

}  // namespace

Part rerank_preemption() {
  return {"rerank",
          "At each decision, only the first jobs in the order that add up to the cluster's GPUs may run\n"
          "All others are stopped. It counts GPUs and ignores nodes, as Lucid's simulator does, so it can stop a job "
          "for one that then finds no place. Use it only to reproduce published figures.",
          maker<Preemption, Rerank>(), with_stop_options()};
}

}  // namespace farm::policies
