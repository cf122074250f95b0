#include "engine/effects/tenancy/project_meter.hpp"

#include <algorithm>
#include <limits>

#include "engine/metrics/jobs/wait_sample.hpp"

namespace farm {
namespace per_project {

constexpr Quantity jobs{"project_jobs", "jobs", Better::neither, "A project's measured jobs", {.has_subject = true}};
constexpr Quantity wait_mean{"project_wait_mean",
                             "s",
                             Better::lower,
                             "Mean wait of a project's jobs",
                             {.grows_with_backlog = true, .has_subject = true, .topic = Topic::wait_by_project}};
constexpr Quantity wait_p95{"project_wait_p95",
                            "s",
                            Better::lower,
                            "95th percentile of a project's waits",
                            {.grows_with_backlog = true, .has_subject = true}};
constexpr Quantity gpu_hours{"project_gpu_hours",
                             "GPU-hours",
                             Better::neither,
                             "GPU time that a project's measured jobs held",
                             {.has_subject = true}};
constexpr Quantity npu_hours{"project_npu_hours",
                             "NPU-hours",
                             Better::neither,
                             "NPU time that a project's measured jobs held, on a cluster that also has GPUs",
                             {.has_subject = true}};
constexpr Quantity cost{"project_cost",
                        "money",
                        Better::lower,
                        "A project's GPU and NPU time at its nodes' prices, each split evenly over the node's devices",
                        {.has_subject = true}};
constexpr Quantity wait_fairness{"fairness_wait", "share", Better::higher,
                                 "Jain's index of the projects' mean waits: 1 if they are equal"};
constexpr Quantity usage_fairness{"fairness_usage", "share", Better::higher,
                                  "Jain's index of the projects' GPU time in the window, each over its share"};

/// With more projects than this, only those that the spec names get columns.
constexpr NameId most_reported = 100;
constexpr double seconds_per_hour = 3600;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct Waits {
  WaitBins bins;
  std::vector<SimTime> all;

  void add(SimTime wait) {
    all.push_back(wait);
    bins.add(wait);
  }
};

class JainIndex {
 public:
  void add(double value) {
    ++count_;
    sum_ += value;
    squares_ += value * value;
  }
  double value() const {
    if (count_ == 0) return not_a_number;
    return squares_ == 0 ? 1 : sum_ * sum_ / (count_ * squares_);
  }

 private:
  int count_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

}  // namespace per_project

ProjectMeter::ProjectMeter(const RunState& state, const TenantRules& tenants)
    : state_(state), tenants_(tenants), accounts_(state.texts.names.projects.size()) {
  const Cluster& cluster = state.cluster;
  if (std::ranges::none_of(cluster.groups(), [](const NodeGroup& group) { return group.price > 0; })) return;
  prices_below_.push_back(0);
  for (NodeId node = 0; node < cluster.node_count(); ++node) {
    prices_below_.push_back(prices_below_.back() + cluster.groups()[cluster.group_id(node)].price);
  }
}

std::vector<const Quantity*> ProjectMeter::metrics() {
  using namespace per_project;
  return {&jobs, &wait_mean, &wait_p95, &gpu_hours, &npu_hours, &cost, &wait_fairness, &usage_fairness};
}

double ProjectMeter::hourly_price(const Allocation& allocation) const {
  double price = 0;
  for (const Piece& piece : allocation) {
    if (piece.device_count == 0) continue;
    const double part = to_gpus(Milli{piece.device_count} * piece.share) / state_.cluster.type_of(piece.node).gpus;
    price += part * (prices_below_[piece.node + piece.nodes] - prices_below_[piece.node]);
  }
  return price;
}

void ProjectMeter::on_stop(const Running& running, StopReason /*reason*/) {
  const Submission& job = state_.job(running.job);
  Account& account = accounts_[job.project];
  const Request& request = state_.shape_of(running).request;
  const double gpus = to_gpus(state_.shape_of(running).main_gpus());
  const SimTime in_window = std::min(state_.now, window_to_) - std::max(running.start, window_from_);
  account.window_gpu_seconds += gpus * to_seconds(std::max(in_window, SimTime{}));
  if (!job.measured) return;
  const double seconds = to_seconds(state_.now - running.start);
  account.gpu_seconds += gpus * seconds;
  account.npu_seconds += (to_gpus(request.gpus) - gpus) * seconds;
  if (!prices_below_.empty())
    account.cost += hourly_price(running.allocation) * seconds / per_project::seconds_per_hour;
}

void ProjectMeter::report(const RunState& state, RunOutput& output) {
  using namespace per_project;
  const Names& names = state.texts.names.projects;
  const std::vector<ProjectRule> rules = rules_by_project(tenants_, names);
  std::vector<Waits> waits(names.size());
  for (JobId id = 0; id < state.job_count(); ++id) {
    const Submission& job = state.job(id);
    if (job.measured && state.states[id].phase != Phase::rejected) waits[job.project].add(state.wait_of(id));
  }
  JainIndex of_waits;
  JainIndex of_usage;
  for (NameId id = 1; id < names.size(); ++id) {
    const auto& [bins, all] = waits[id];
    const Account& account = accounts_[id];
    if (!all.empty()) {
      of_waits.add(bins.mean());
      of_usage.add(account.window_gpu_seconds / rules[id].share);
    }
    if (names.size() - 1 > most_reported && rules[id].name != names[id]) continue;
    output.add(jobs, static_cast<double>(all.size()), names[id]);
    output.add(wait_mean, bins.mean(), names[id]);
    output.add(wait_p95, bins.percentile(95, all), names[id]);
    output.add(gpu_hours, account.gpu_seconds / seconds_per_hour, names[id]);
    if (!state.cluster.has_one_class()) output.add(npu_hours, account.npu_seconds / seconds_per_hour, names[id]);
    output.add(cost, prices_below_.empty() ? not_a_number : account.cost, names[id]);
  }
  output.add(wait_fairness, of_waits.value());
  output.add(usage_fairness, of_usage.value());
}

}  // namespace farm
