#include <policies/plugin.hpp>
#include <stdexcept>
#include <string>

using namespace farm;
using namespace farm::policies;

namespace {

constexpr Quantity decisions{"decisions", "", Better::neither, "Decisions made"};

/// Puts every job on the first GPU, held or not.
class Greedy final : public Policy {
  void decide(const View& view, Actions& actions) override {
    ++decisions_;
    while (const Waiting next = view.queue().front())
      actions.start(next.job, {{.devices = 1, .device_count = 1, .share = one_gpu}});
  }
  void report(RunOutput& output) const override { output.add(decisions, decisions_); }

  int decisions_ = 0;
};

class Repeats final : public Order {
  QueuePlace place_of(const View& /*view*/, JobId /*job*/) override { return {}; }
  void report(RunOutput& output) const override { output.metrics.push_back(output.metrics.front()); }
};

class RepeatsHistogram final : public Order {
  QueuePlace place_of(const View& /*view*/, JobId /*job*/) override { return {}; }
  void report(RunOutput& output) const override { output.histograms.push_back(output.histograms.front()); }
};

}  // namespace

FARM_PLUGIN(registry) {
  registry.add({"by-rank", "By the trace's column rank", order_by([](const View& view, JobId job) {
                  return std::stol(std::string(view.column(job, "rank")));
                })});
  registry.add(
      {"throws", "Fails", order_by([](const View&, JobId) -> int { throw std::logic_error("out of ideas"); })});
  registry.add({"repeats", "Reports a metric that there already is", maker<Order, Repeats>()});
  registry.add({"repeats-histogram", "The same with a histogram", maker<Order, RepeatsHistogram>()});
  registry.add({"greedy", "Ignores what is held", maker<Policy, Greedy>()});
}
