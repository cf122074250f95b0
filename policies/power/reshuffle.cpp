#include "policies/api/registry.hpp"
#include "policies/preemption/stopper.hpp"

namespace farm::policies {
namespace {

/// Sends the running jobs back to the queue before each decision, so that all are ordered and placed afresh.
class Reshuffle final : public Preemption {
 public:
  Reshuffle(const View& view, const Options& options)
      : cost_(options.duration("cost")), stopper_(view, stop_options(cost_)) {}

 private:
  static Options stop_options(SimTime cost) {
    Options options{{"checkpoint", SimTime{}}, {"restart", cost}, {"gang_restart", SimTime{}}};
    for (const Option& option : with_stop_options()) options.emplace(option.name, option.preset);
    return options;
  }

  bool make_room(Dispatcher& /*dispatcher*/, JobId /*job*/) override { return false; }

  void prepare(Dispatcher& dispatcher) override {
    // A job that has hardly paid for its last move stays, or it might never get any work done.
    stopper_.list(dispatcher, running_, [&](const Running& running) {
      const SimTime startup = max_time(cost_, running.ready_at - running.start);
      return dispatcher.view().now() - running.start > 2 * startup ? std::optional(Priority{}) : std::nullopt;
    });
    for (const Stoppable& victim : running_) stopper_.stop(dispatcher, victim.job);
  }

  SimTime cost_;
  Stopper stopper_;
  std::vector<Stoppable> running_;
};

}  // namespace

Part reshuffle_preemption() {
  return {"reshuffle",
          "Stops all running jobs and places them afresh whenever a job waits, as in PAL\n"
          "This is slow on a large cluster. With policy.interval it happens once a round.",
          maker<Preemption, Reshuffle>(),
          {{"cost", SimTime{}, "How long each job then holds its GPUs to start again", 0, 1e9}}};
}

}  // namespace farm::policies
