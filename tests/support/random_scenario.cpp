#include "tests/support/random_scenario.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <initializer_list>

#include "engine/model/random.hpp"

namespace farm::testing {
namespace {

class ScenarioDrawer {
 public:
  ScenarioDrawer(std::uint64_t seed, const Variety& variety) : random_({seed}, "test scenario"), has_(variety) {
    for (bool* feature : {&has_.mixed_groups, &has_.shares, &has_.gpu_memory, &has_.hosts, &has_.workers,
                          &has_.wrong_estimates, &has_.overruns, &has_.limits, &has_.rejected}) {
      *feature = *feature && !one_in(3);
    }
    has_.cpu_jobs = has_.cpu_jobs && one_in(3);
    has_.large = has_.large && one_in(5);
    whole_nodes_only_ = one_in(6);
  }

  TestScenario draw() {
    const int groups = has_.mixed_groups && (!whole_nodes_only_ || one_in(3)) ? between(2, 4) : 1;
    for (int group = 0; group < groups; ++group) scenario_.groups.push_back(draw_group(has_.large && group == 0));
    // Few distinct requests make several jobs of one kind wait at once.
    std::vector<TestJob> kinds(between(3, 14));
    for (TestJob& kind : kinds) draw_request(kind);
    const SimTime tick = any_of({1s, 10s});
    const int longest_gap = any_of({1, 2, 5});
    for (SimTime now{}; std::ssize(scenario_.jobs) < has_.jobs; now += between(0, longest_gap) * tick) {
      TestJob job = kinds[random_.below(std::ssize(kinds))];
      job.arrival = now;
      draw_times(job, tick);
      job.priority = between(0, 2);
      job.user = fmt::format("user{}", between(1, 3));
      job.project = fmt::format("project{}", between(1, 3));
      scenario_.jobs.push_back(job);
    }
    scenario_.jobs.front().request = {};  // A workload needs one job that can run.
    scenario_.jobs.front().gpus = scenario_.groups.front().type.gpus;
    if (has_.cpu_jobs && one_in(2)) scenario_.groups.push_back(nodes(1, 0, {.cpus = 8 * one_cpu}));
    return scenario_;
  }

 private:
  bool one_in(int count) { return random_.below(count) == 0; }
  int between(int least, int most) { return least + static_cast<int>(random_.below(most - least + 1)); }
  template <class Item>
  Item any_of(std::initializer_list<Item> items) {
    return items.begin()[random_.below(std::ssize(items))];
  }

  NodeGroup draw_group(bool large) {
    NodeGroup group{.count = between(1, 4)};
    NodeType& type = group.type;
    type.gpus = any_of({1, 2, 4, 4, 8, 8});
    if (large && one_in(2)) {
      type.gpus = any_of({65, 72, 130});
    } else if (large) {
      type.gpus = any_of({1, 2});
      group.count = between(65, 70);
    }
    type.model = any_of({"A100", "H100"});
    if (has_.mixed_groups && one_in(8)) type.cluster = "annex";
    if (has_.gpu_memory && !one_in(4)) type.gpu_memory = any_of({16'000, 40'000, 81'920});
    if (has_.hosts && !one_in(4)) type.cpus = type.gpus * one_cpu * any_of({4, 8});
    if (has_.hosts && !one_in(4)) type.memory = type.gpus * MiB{any_of({32'000, 64'000})};
    return group;
  }

  void draw_request(TestJob& job) {
    const NodeGroup& group = scenario_.groups[one_in(2) ? 0 : random_.below(std::ssize(scenario_.groups))];
    const int size = group.type.gpus;
    Request& request = job.request;
    if (has_.rejected && one_in(12)) {
      job.gpus = 10'000;
    } else if (whole_nodes_only_) {
      job.gpus = size * between(1, group.count);
    } else if (has_.cpu_jobs && one_in(5)) {
      job.gpus = 0;
      request.cpus = between(1, 8) * one_cpu;
    } else if (one_in(4)) {
      job.gpus = between(1, size * group.count);
    } else {
      job.gpus = has_.shares && one_in(2) ? any_of({0.125, 0.25, 0.33, 0.5, 0.625, 0.75}) : between(1, size);
      if (has_.workers && one_in(3)) job.gpus *= request.workers = between(1, 4);
    }
    if (whole_nodes_only_) return;
    const auto gpus = static_cast<Milli>(job.gpus * one_gpu);
    if (has_.hosts && gpus > 0) request.cpus = gpus * any_of({0, 2, 4, 6, 12});
    if (has_.hosts) request.memory = std::max<Milli>(gpus, 200) * any_of({0, 10, 30, 50});
    if (has_.gpu_memory && gpus > 0) request.gpu_memory = any_of({0, 0, 6000, 12'000, 30'000});
    if (has_.mixed_groups && gpus > 0 && one_in(4)) request.models = {group.type.model};
  }

  void draw_times(TestJob& job, SimTime tick) {
    const int ticks = between(1, one_in(4) ? 40 : 12);
    job.runtime = job.estimate = ticks * tick;
    if (has_.wrong_estimates && !one_in(4)) job.estimate = between(ticks, 4 * ticks) * tick;
    if (has_.wrong_estimates && has_.overruns && one_in(6)) job.estimate = between(1, ticks) * tick;
    if (has_.limits && one_in(4)) job.limit = std::max(job.estimate, between(1, ticks) * tick);
  }

  Random random_;
  Variety has_;
  bool whole_nodes_only_ = false;
  TestScenario scenario_;
};

}  // namespace

TestScenario random_scenario(std::uint64_t seed, const Variety& variety) {
  return ScenarioDrawer(seed, variety).draw();
}

std::string describe(const TestScenario& scenario) {
  const auto amount = [](std::int64_t value) { return value == unlimited ? "unlimited" : std::to_string(value); };
  std::string text;
  for (const NodeGroup& group : scenario.groups) {
    const NodeType& type = group.type;
    text += fmt::format("{} nodes of {} {} [{}]: GPU memory {}, CPUs {}, memory {}\n", group.count, type.gpus,
                        type.model, type.cluster, amount(type.gpu_memory), amount(type.cpus), amount(type.memory));
  }
  int id = 0;
  for (const TestJob& job : scenario.jobs) {
    const Request& request = job.request;
    text += fmt::format(
        "job {} at {}: runs {}, estimate {}, limit {}, priority {}; {} GPUs [{}], {} workers, GPU memory {}, CPUs {}, "
        "memory {}\n",
        id++, to_seconds(job.arrival), to_seconds(job.runtime), to_seconds(job.estimate),
        job.limit == never ? -1 : to_seconds(job.limit), job.priority, job.gpus, fmt::join(request.models, " "),
        request.workers, request.gpu_memory, request.cpus, request.memory);
  }
  return text;
}

}  // namespace farm::testing
