// A part's promises, such as `key_slope`, only spare work. So a policy stripped of them must make the same schedule.

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <tuple>

#include "policies/api/parts.hpp"
#include "tests/support/random_scenario.hpp"

namespace farm::testing {
namespace {

using policies::Options;
using policies::Order;
using policies::Priority;

/// Another order, with no promises, and sorted at every decision.
class PlainOrder final : public Order {
 public:
  PlainOrder(const View& view, std::unique_ptr<Order> order) : order_(std::move(order)) {
    view.setup().group_ranks.are_noted = false;
  }

 private:
  QueuePlace place_of(const View& view, JobId job) override { return order_->place_of(view, job); }
  Priority priority_of(const View& view, JobId job) override { return order_->priority_of(view, job); }
  Priority claim_of(const View& view, JobId job) override { return order_->claim_of(view, job); }
  bool suppose_started(const View& view, JobId job, int sign) override {
    return order_->suppose_started(view, job, sign);
  }
  void update(const View& view, Actions& actions) override {
    order_->update(view, actions);
    order_->sort_queue(view, actions);
  }
  SimTime next_change(const View& view) override { return order_->next_change(view); }

  std::unique_ptr<Order> order_;
};

class PlainBestFit final : public policies::Placement {
  std::optional<Spot> choose(policies::Search& search) override { return policies::best_fit(search); }
};

/// The policy's first part must be its order.
PolicyFactory without_promises(policies::PolicyChoice choice) {
  policies::Registry registry;
  policies::Part plain = *registry.find(choice.parts.front().name);
  plain.name = "plain";
  plain.make = policies::Maker<Order>(
      [make = std::get<policies::Maker<Order>>(plain.make)](const View& view, const Options& options) {
        return std::make_unique<PlainOrder>(view, make(view, options));
      });
  registry.add(plain);
  registry.add({"plain-best-fit", "", policies::maker<policies::Placement, PlainBestFit>()});
  choice.parts.front().name = "plain";
  choice.parts.push_back({"plain-best-fit"});
  return registry.resolve(choice).factory;
}

/// An overload of small jobs and gangs from 30 users, so that each shape has many sub-queues.
TestScenario crowd_of_users() {
  Random random({}, "crowd of users");
  TestScenario scenario{{nodes(10, 8)}};
  for (int job = 0; job < 400; ++job) {
    const SimTime runtime = 1s * (5 + random.below(300));
    scenario.jobs.push_back({.arrival = 5s * job,
                             .gpus = static_cast<double>(1 << random.below(1 + random.below(6))),
                             .runtime = runtime,
                             .estimate = runtime * (1 + random.below(6)) / 2,
                             .user = std::to_string(random.below(30))});
  }
  return scenario;
}

/// Returns how many jobs were preempted.
double expect_no_change(const std::string& policy, const Options& of_order = {}, const Options& of_last = {}) {
  policies::PolicyChoice choice = policy_named(policy);
  choice.parts.front().options = of_order;
  choice.parts.back().options = of_last;
  double preemptions = 0;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const ScenarioSettings settings = (seed == 0 ? crowd_of_users() : random_scenario(seed)).settings();
    const Schedule quick = run(settings, factory_of(choice));
    const Schedule plain = run(settings, without_promises(choice));
    EXPECT_EQ(std::tie(quick.starts, quick.ends, quick.nodes), std::tie(plain.starts, plain.ends, plain.nodes))
        << policy << ", seed " << seed;
    if (choice.parts.size() > 2) preemptions += quick.output.metric("preemptions");
  }
  return preemptions;
}

TEST(Promises, KeepingRunningJobsInOrderChangesNoVictim) {
  for (const std::string rest : {"+skip+preempt", "+easy+preempt", "+skip+rerank"}) {
    for (const Options& stops : {Options{}, Options{{"min_run", SimTime{15s}}}}) {
      for (const std::string order : {"sjf", "least-remaining", "aged-size"}) {
        EXPECT_GT(expect_no_change(order + rest, {}, stops), 0);
      }
      EXPECT_GT(expect_no_change("las" + rest, {{"threshold", SimTime{100s}}}, stops), 0);
    }
  }
}

TEST(Promises, SortingOnlyWhenAJobHasRoomChangesNoStart) {
  for (const std::string admission : {"+strict", "+skip", "+easy", "+easy-sjbf"}) {
    for (const std::string order : {"wfp3", "unicep", "drf"}) expect_no_change(order + admission);
    expect_no_change("fair-share" + admission, {{"half_life", SimTime{500s}}});
    expect_no_change("multifactor" + admission, {{"PriorityMaxAge", SimTime{300s}}});
  }
}

TEST(Promises, RememberingTheFirstJobChangesNoVictim) {
  for (const std::string order : {"drf", "fair-share", "multifactor"}) {
    EXPECT_GT(expect_no_change(order + "+easy+preempt") + expect_no_change(order + "+skip+preempt"), 0) << order;
  }
}

}  // namespace
}  // namespace farm::testing
