#include "experiments/python/stepped_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "experiments/spec/load/load_plan.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::python {
namespace {

Scenario only_scenario(const experiments::Plan& plan) {
  if (plan.scenarios.size() > 1) {
    throw InputError(fmt::format("the spec has {} scenarios, and a simulation needs one", plan.scenarios.size()),
                     {.advice = R"(give each swept key one value, as in set={"workload.load": 0.7})"});
  }
  if (plan.cells.front().mode == Mode::fill) {
    throw InputError("a fill has no clock, so it cannot be stepped", {.advice = "write a @farm.placement for it"});
  }
  return plan.scenarios.front()();
}

}  // namespace

PlacementMaker placement_named(const std::string& name, const policies::Registry& registry) {
  std::vector<std::string> names;
  for (const policies::Part& part : registry.parts()) {
    const auto* make = std::get_if<policies::Maker<policies::Placement>>(&part.make);
    if (make == nullptr || names.emplace_back(part.name) != name) continue;
    policies::Options options;
    for (const policies::Option& option : part.options) options.emplace(option.name, option.preset);
    return [make = *make, options](const View& view) { return make(view, options); };
  }
  throw InputError(fmt::format("unknown placement \"{}\"", name), {.advice = experiments::suggest(name, names)});
}

LoadedScenario::LoadedScenario(policies::Registry parts, const std::string& spec,
                               const std::vector<std::string>& overrides, const std::string& folder)
    : registry(std::move(parts)),
      plan(experiments::load_plan(spec, overrides, registry, folder)),
      scenario(only_scenario(plan)) {}

/// Stands in the policy's place, to hear the run for the caller.
class SteppedRun::Caller final : public Policy, private Listener {
 public:
  Caller(SteppedRun& run, const View& view, const PlacementMaker& make_placement)
      : run_(run), session_(view, make_placement(view), false) {
    run.session_ = &session_;
    view.listen(*this);
  }

 private:
  void decide(const View& /*view*/, Actions& /*actions*/) override {}

  double slowdown_rate(JobId job) const {
    constexpr double shortest = 10;
    return 1 / std::max(to_seconds(run_.state_->job(job).duration), shortest);
  }
  void on_arrival(JobId job) override { run_.slowdown_rate_ += slowdown_rate(job); }
  void on_start(const Running& running) override { run_.slowdown_rate_ -= slowdown_rate(running.job); }
  void on_stop(const Running& running, StopReason reason) override {
    if (!is_final(reason)) on_arrival(running.job);
  }

  SteppedRun& run_;
  Session session_;
};

SteppedRun::SteppedRun(std::shared_ptr<const LoadedScenario> loaded, std::int64_t replication,
                       const std::string& placement, bool resizes, bool record_jobs)
    : loaded_(std::move(loaded)) {
  const Workload& workload = loaded_->scenario.workload();
  const int count = workload.window_count().value_or(std::numeric_limits<int>::max());
  if (replication < 0 || replication >= count) {
    throw InputError(fmt::format("there is no replication {}; they go from 0 to {}", replication, count - 1));
  }
  const Seed seed{loaded_->plan.cells.front().seed, static_cast<std::uint32_t>(replication)};
  const PlacementMaker make_placement = placement_named(placement, loaded_->registry);
  const PolicyFactory make_policy = [&](const View& view) {
    view.setup().resizes_jobs = resizes;
    return std::make_unique<Caller>(*this, view, make_placement);
  };
  run_.emplace(loaded_->scenario, workload.draw(seed), make_policy,
               RunOptions{.seed = seed, .record_jobs = record_jobs});
  state_ = &run_->simulation().state();
}

void SteppedRun::end_decision() {
  if (!is_open_) throw RunError("the simulation has finished or failed");
  if (is_deciding_) session_->actions();  // Refuses a call from within a placement.
  session_->begin_decision(nullptr);
  is_open_ = is_deciding_ = false;
}

bool SteppedRun::advance() {
  end_decision();
  const SimTime before = state_->now;
  const int waiting = state_->queue.size();
  if (waiting == 0) slowdown_rate_ = 0;  // Drops what rounding has left.
  const Totals rates{static_cast<double>(waiting), static_cast<double>(state_->running_count), slowdown_rate_};
  is_deciding_ = run_->advance();
  is_open_ = true;
  if (is_deciding_) session_->begin_decision(&run_->simulation());
  const double seconds = to_seconds(state_->now - before);
  totals_.waited += rates.waited * seconds;
  totals_.ran += rates.ran * seconds;
  totals_.slowdown += rates.slowdown * seconds;
  return is_deciding_;
}

RunOutput SteppedRun::finish() {
  end_decision();
  return run_->finish();
}

}  // namespace farm::python
