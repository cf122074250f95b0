#include <policies/plugin.hpp>
#include <set>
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

constexpr Quantity nodes_used{"nodes_used", "", Better::neither, "Nodes on which a job began"};
constexpr Quantity held_seen_idle{"held_seen_idle", "", Better::neither, "Starts after which the node looked idle"};

/// An order that listens, and looks at the nodes that it hears of.
class NodeCounter final : public Order, private Listener {
 public:
  explicit NodeCounter(const View& view) : view_(view) { view.listen(*this); }

 private:
  QueuePlace place_of(const View& /*view*/, JobId /*job*/) override { return {}; }
  void on_start(const Running& running) override {
    const NodeId node = running.allocation.front().node;
    nodes_.insert(node);
    if (view_.space().node(node).idle > 0) ++seen_idle_;
  }
  void report(RunOutput& output) const override {
    output.add(nodes_used, static_cast<double>(nodes_.size()));
    output.add(held_seen_idle, seen_idle_);
  }

  View view_;
  std::set<NodeId> nodes_;
  int seen_idle_ = 0;
};

/// With the next, the two kinds of part that no example shows.
class FirstOnly final : public Admission {
  void admit(Dispatcher& dispatcher) override {
    while (const Waiting next = dispatcher.first()) {
      if (!dispatcher.try_start_or_preempt(next.job)) return;
    }
  }
};

class StopsEarlier final : public Preemption {
  bool make_room(Dispatcher& dispatcher, JobId job) override {
    if (job == 0 || !dispatcher.view().is_running(job - 1)) return false;
    dispatcher.actions().stop(job - 1, {});
    return true;
  }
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
  registry.add({"node-counter", "Counts the nodes that jobs begin on", maker<Order, NodeCounter>()});
  registry.add({"first-only", "As strict", maker<Admission, FirstOnly>()});
  registry.add({"stops-earlier", "Stops the job that came just before", maker<Preemption, StopsEarlier>()});
  registry.add({"own-parts", "Three of the above", Recipe([](const Options&) {
                  return PolicyChoice{.parts = {{"by-rank"}, {"first-only"}, {"stops-earlier"}}};
                })});
  registry.add({"greedy", "Ignores what is held", maker<Policy, Greedy>()});
}
