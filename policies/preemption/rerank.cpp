#include <algorithm>
#include <vector>

#include "engine/model/accelerators.hpp"
#include "policies/admission/walk.hpp"
#include "policies/preemption/stopper.hpp"
#include "policies/registry.hpp"

namespace farm::policies {
namespace {

/// The pass of Tiresias and its successors. Running and waiting jobs are ranked together, running ones first in a tie,
/// and each that fits into what is left of the cluster's GPU count is chosen. Running jobs that are not chosen stop,
/// and only chosen jobs may start. The count ignores nodes, so a chosen job may find no place. NPUs beside GPUs
/// have a count of their own.
class Rerank final : public Preemption, private Gate {
 public:
  Rerank(const View& view, const Options& options) : stopper_(view, options) {
    const MainDevices main(view.cluster());
    for (NodeId node = 0; !main.are_all() && node < view.cluster().node_count(); ++node) {
      if (!main.include(node)) npu_nodes_.push_back(node);
    }
  }

 private:
  struct Budget {
    Milli main = 0;
    Milli npus = 0;  ///< Beside GPUs.
  };

  Budget free_devices(const View& view) const {
    Milli npus = 0;
    for (const NodeId node : npu_nodes_) npus += view.space().node(node).gpus;
    return {view.space().free_gpus() - npus, npus};
  }
  Milli& part_for(const View& view, JobId job, Budget& budget) const {
    return npu_nodes_.empty() || view.shape_of(job).request.accelerator == Accelerator::gpu ? budget.main : budget.npus;
  }

  const Gate* gate() const override { return this; }
  std::string_view name() const override { return "outranked"; }
  Passage check(JobId job) const override {
    return is_choosing_ || std::ranges::binary_search(chosen_, job) ? Passage::open : Passage::closed_to_lane;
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
    walk_.open(dispatcher, unlimited, [](const Lane&) { return never; });
    while (const Waiting next = walk_.next()) {
      Milli& left = part_for(view, next.job, budget);
      left -= view.shape_of(next.job).gpus();
      if (left < 0) return false;
      chosen_.push_back(next.job);
      walk_.pass();
    }
    return true;
  }

  void choose_by_rank(Dispatcher& dispatcher) {
    const View& view = dispatcher.view();
    Order& order = dispatcher.order();
    chosen_.clear();
    stopper_.list_behind(dispatcher, order.standing_of(view, dispatcher.first().job), behind_);
    Budget budget = free_devices(view);
    for (const Stoppable& candidate : behind_) part_for(view, candidate.job, budget) += candidate.gpus;

    auto running = behind_.rbegin();
    const auto settle_running_up_to = [&](const Standing& bar) {
      for (; running != behind_.rend() && running->standing <= bar; ++running) {
        if (Milli& left = part_for(view, running->job, budget); running->gpus <= left) {
          left -= running->gpus;
        } else {
          outranked_.push_back(running->job);
        }
      }
    };
    walk_.open(dispatcher, std::max(budget.main, budget.npus), [](const Lane&) { return never; });
    while (const Waiting next = walk_.next()) {
      settle_running_up_to(order.standing_of(view, next.job));
      const Milli gpus = view.shape_of(next.job).gpus();
      Milli& left = part_for(view, next.job, budget);
      if (gpus > left) {
        walk_.close_lane();
        continue;
      }
      left -= gpus;
      chosen_.push_back(next.job);
      if (order.suppose_started(view, next.job, +1)) walk_.note_new_ranks();
      walk_.pass();
    }
    for (const JobId job : chosen_) order.suppose_started(view, job, -1);
    if (!behind_.empty()) settle_running_up_to(behind_.front().standing);
  }

  Stopper stopper_;
  Walk walk_;
  std::vector<NodeId> npu_nodes_;  ///< Empty unless the cluster has GPUs too.
  std::vector<Stoppable> behind_;  ///< The running jobs that some waiting job outranks.
  std::vector<JobId> outranked_;
  std::vector<JobId> chosen_;  ///< Waiting jobs, sorted.
  bool is_choosing_ = false;
};

}  // namespace

Part rerank_preemption() {
  return {"rerank", "Only the first jobs in the order that add up to the cluster's GPUs may run, as in Tiresias",
          maker<Preemption, Rerank>(), with_stop_options()};
}

}  // namespace farm::policies
