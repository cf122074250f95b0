#include "experiments/runner/capacity/capacity_range.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/effects/elastic/speed_table.hpp"
#include "engine/model/errors.hpp"
#include "engine/model/starting_state.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

/// From the load that fills the cluster down to almost none.
class LoadRange final : public CapacityRange {
 public:
  explicit LoadRange(const Scenario& base) : base_(base) {
    const double gpus = to_gpus(base.cluster().capacity_of(base.workload().loaded_kind()));
    const double most_work = gpus * highest_speed(base);
    full_ = static_cast<int>(
        std::ceil(std::min(steps_in_one * most_work / base.settings().workload.load_on.value_or(gpus), 1e9)));
  }

  int start() const override { return full_ / 2; }
  int last() const override { return full_ - 1; }
  double value(int step) const override { return (full_ - step) / steps_in_one; }
  int hard_end(int may_meet) const override { return std::max(may_meet - 1, 0); }  // It may lie between two steps.

  Scenario scenario(int step) const override {
    ScenarioSettings settings = base_.settings();
    settings.workload.load = value(step);
    settings.workload.rate.reset();
    return Scenario(std::move(settings));
  }
  JobList jobs(const Scenario& at, Seed seed) const override { return at.workload().draw(seed); }

  double expected_load(const Scenario& at) const override { return at.workload().expected_load(); }

 private:
  static constexpr double steps_in_one = 200;

  const Scenario& base_;
  int full_;
};

std::size_t group_named(const std::vector<NodeGroup>& groups, const std::string& name) {
  if (name.empty() && groups.size() == 1) return 0;
  std::vector<std::string> keys;
  for (std::size_t place = 0; place < groups.size(); ++place) {
    const std::string number = std::to_string(place);
    if (!name.empty() && (name == groups[place].name || name == number)) return place;
    keys.push_back(fmt::format("cluster.nodes.{}.count", groups[place].name.empty() ? number : groups[place].name));
  }
  if (name.empty()) {
    throw InputError(fmt::format("the cluster has {} node groups", groups.size()),
                     {.advice = fmt::format("say which may grow, as in --vary {}", keys.back())});
  }
  throw InputError(fmt::format("the cluster has no node group \"{}\"", name),
                   {.advice = suggest("cluster.nodes." + name + ".count", keys)});
}

/// A step is the count of one node group. Every size gets the jobs that the spec draws for its own cluster.
class SizeRange final : public CapacityRange {
 public:
  SizeRange(const Scenario& base, const std::string& group)
      : base_(base), group_(group_named(base.settings().nodes, group)) {
    constexpr int least_reach = 4096;
    constexpr int most_growth = 16;
    const std::int64_t room = std::min<std::int64_t>(
        most_nodes - base.cluster().node_count(),
        (most_gpus - base.cluster().device_count()) / std::max(1, base.settings().nodes[group_].type.gpus));
    last_ = static_cast<int>(std::min<std::int64_t>(std::max(least_reach, most_growth * start()), start() + room));

    // A sample's load leaves out the jobs that its own cluster cannot run. Otherwise all that any size can run count.
    const bool by_load = base.workload().mode() == Mode::sample && base.settings().workload.load;
    const Cluster largest(settings_with(last_).nodes);
    for (const Shape& shape : base.workload().shapes()) {
      must_run_.push_back(by_load ? shape.can_run() : make_shape(shape.request, largest).can_run());
    }
  }

  int start() const final { return base_.settings().nodes[group_].count; }
  int last() const override { return last_; }
  double value(int step) const override { return step; }
  int hard_end(int may_meet) const override { return may_meet; }

  Scenario scenario(int step) const override {
    ScenarioSettings settings = settings_with(step);
    // It lends only its nodes and shapes, so a load that it could not reach is no obstacle.
    if (settings.workload.mode == Mode::replay) settings.workload.load.reset();
    return Scenario(std::move(settings));
  }

  bool rejects_more(const Scenario& at, const JobList& jobs) const override {
    const std::vector<Shape>& shapes = at.workload().shapes();
    return std::any_of(jobs.jobs.begin(), jobs.jobs.end(),
                       [&](const Submission& job) { return must_run_[job.shape] && !shapes[job.shape].can_run(); });
  }
  JobList jobs(const Scenario& at, Seed seed) const override {
    JobList list = counted(at, base_.workload().draw(seed));
    list.totals.offered_load *= shrinkage(at);
    return list;
  }
  JobList counted(const Scenario& at, JobList list) const override {
    const std::vector<Shape>& shapes = at.workload().shapes();
    // A starting state names its jobs by their numbers, so those stay.
    const SimTime opening = list.start != nullptr ? list.start->time : -never;
    std::erase_if(list.jobs, [&](const Submission& job) {
      return job.arrival >= opening && !must_run_[job.shape] && shapes[job.shape].can_run();
    });
    return list;
  }
  double expected_load(const Scenario& at) const override {
    const bool by_load = base_.settings().workload.load.has_value();
    return by_load ? base_.workload().expected_load() * shrinkage(at) : at.workload().expected_load();
  }

 private:
  ScenarioSettings settings_with(int count) const {
    ScenarioSettings settings = base_.settings();
    settings.nodes[group_].count = count;
    settings.largest_node = std::max(settings.largest_node, settings.nodes[group_].type.gpus);
    return settings;
  }

  double shrinkage(const Scenario& at) const {
    const Accelerator sort = base_.workload().loaded_kind();
    return to_gpus(base_.cluster().capacity_of(sort)) / to_gpus(at.cluster().capacity_of(sort));
  }

  const Scenario& base_;
  std::size_t group_;
  int last_ = 0;
  std::vector<bool> must_run_;  ///< By shape; the table of requests is the same on every cluster.
};

void refuse_fill(const Scenario& base) {
  if (base.workload().mode() != Mode::fill) return;
  throw InputError("a fill has no clock, and so no capacity to search for",
                   {.advice = "farm run gives its gpu_utilization at every load; or choose another workload.mode"});
}

/// On any model, at any size that the request allows. A curve is linear between its points.
double best_speed_per_gpu(const ClassSpeeds& speeds, const Request& request) {
  double best = 0;
  for (const auto& [model, curve] : speeds) {
    for (const auto& point : curve.points()) {
      const int gpus = std::clamp(point.first, request.least_devices(), request.most_devices());
      best = std::max(best, curve.at(gpus) / gpus);
    }
  }
  return best;
}

/// The most by which `hardware.speeds` can raise a job's work for each GPU-second, on another model or at another size.
double highest_gain(const Scenario& scenario) {
  const HardwareSettings& hardware = scenario.settings().hardware;
  const SpeedSettings& settings = *hardware.speeds;
  const auto sources = hardware.measured_on.empty() ? std::vector<std::string>{""} : hardware.measured_on;
  const auto cost_on = [&](int gpus) { return settings.serial * gpus + 1 - settings.serial; };
  double highest = 1;
  for (const Shape& shape : scenario.workload().shapes()) {
    const Request& request = shape.request;
    if (request.gpus == 0) continue;
    const double packing = request.is_elastic() ? settings.across_nodes : 1;
    highest = std::max(highest, packing * cost_on(request.devices()) / cost_on(request.least_devices()));
    for (const auto& [job_class, speeds] : settings.table) {
      const double best = best_speed_per_gpu(speeds, request);
      for (const std::string& model : sources) {
        const double reference = speeds.reference(model, request.devices());
        if (reference > 0) highest = std::max(highest, packing * best * request.devices() / reference);
      }
    }
  }
  return highest;
}

}  // namespace

double highest_speed(const Scenario& scenario) {
  const HardwareSettings& hardware = scenario.settings().hardware;
  const Names& classes = scenario.workload().names().classes;
  double highest = 1;
  for (const std::string& name : hardware.measured_on) {
    const DeviceModel* reference = hardware.models.find(name);
    for (const NodeType& type : scenario.cluster().types()) {
      const DeviceModel* model = hardware.models.find(type.model);
      if (reference == nullptr || model == nullptr || type.accelerator != reference->accelerator) continue;
      for (NameId id = 0; id < classes.size(); ++id) {
        highest = std::max(highest, model->speed_for(classes[id]) / reference->speed_for(classes[id]));
      }
    }
  }
  return hardware.speeds ? highest * highest_gain(scenario) : highest;
}

std::unique_ptr<CapacityRange> range_of_loads(const Scenario& base) {
  refuse_fill(base);
  if (base.workload().mode() == Mode::batch) {
    throw InputError("a batch has no load to vary", {.advice = "search for the fewest nodes with --vary nodes"});
  }
  return std::make_unique<LoadRange>(base);
}

std::unique_ptr<CapacityRange> range_of_sizes(const Scenario& base, const std::string& group) {
  refuse_fill(base);
  return std::make_unique<SizeRange>(base, group);
}

}  // namespace farm::experiments
