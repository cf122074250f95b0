#include "policies/order/multifactor.hpp"

#include <algorithm>
#include <cmath>

#include "engine/effects/tenancy/qos.hpp"
#include "policies/api/parts.hpp"
#include "policies/api/registry.hpp"
#include "policies/order/fair_tree.hpp"

namespace farm::policies {
namespace {

/// Slurm's priority/multifactor: a weighted sum of age, fair share, size and QOS, plus the job's own priority.
///
/// No job is ever re-sorted as time passes. The parts of the sum that differ between an association's jobs are fixed,
/// and make the key; the parts that move are the same for all of them, and make the group's rank. A job that has
/// reached the greatest age moves once, to its association's second group.
class Multifactor final : public Order, private Listener {
 public:
  Multifactor(const View& view, const Options& options)
      : view_(view),
        qos_(view.find<Qos>()),
        age_weight_(weight(options, "Age")),
        share_weight_(weight(options, "Fairshare")),
        size_weight_(weight(options, "JobSize")),
        qos_weight_(weight(options, "QOS")),
        favors_small_(options.is_on("PriorityFavorSmall")),
        max_age_(options.duration("PriorityMaxAge")),
        period_(std::chrono::minutes{options.count("PriorityCalcPeriod")}),
        origin_(view.now()),
        tree_(view, options.duration("PriorityDecayHalfLife")) {
    view.setup().group_ranks = {&ranks_, 1 / keys_per_point};
    view.listen(*this);
  }

 private:
  static constexpr double keys_per_point = 1024;

  static double weight(const Options& options, const std::string& factor) {
    return static_cast<double>(options.count("PriorityWeight" + factor));
  }

  double age_points(SimTime span) const { return age_weight_ * to_seconds(span) / to_seconds(max_age_); }
  bool is_oldest(JobId job) const { return job < first_ageing_; }

  double fixed_points(JobId id) const {
    const Job& job = view_.job(id);
    const Request& request = view_.shape_of(id).request;
    const double capacity = to_gpus(view_.cluster().capacity(view_.shape_of(id).device_class));
    const double gpus = to_gpus(request.gpus);
    double points = job.priority +
                    size_weight_ * (favors_small_ ? std::min(1.0, (capacity - gpus + 1) / capacity) : gpus / capacity);
    if (qos_ != nullptr && qos_->highest_priority() > 0) {
      const double priority = qos_->rule_of(job).priority;
      points += qos_weight_ * priority / qos_->highest_priority() - priority;
    }
    return points + (is_oldest(id) ? age_weight_ : -age_points(job.arrival - origin_));
  }

  QueuePlace place_of(const View& /*view*/, JobId job) override {
    const auto most = static_cast<double>(never.count());
    return {.key = static_cast<std::int64_t>(std::clamp(-fixed_points(job) * keys_per_point, -most, most)),
            .group = 2 * association_of_[job] + int{is_oldest(job)}};
  }

  void refresh(int group) {
    const double share = share_weight_ > 0 ? share_weight_ * tree_.factor(group / 2) : 0;
    ranks_[group] = -(share + (group % 2 == 0 ? age_points(view_.now() - origin_) : 0));
  }

  Priority priority_of(const View& view, JobId job) override {
    const QueuePlace place = place_of(view, job);
    refresh(place.group);
    return {.rank = ranks_[place.group] + static_cast<double>(place.key) / keys_per_point};
  }

  void update(const View& view, Actions& actions) override {
    while (age_weight_ > 0 && first_ageing_ < std::ssize(association_of_) &&
           view.job(first_ageing_).arrival + max_age_ <= view.now()) {
      const JobId job = first_ageing_++;
      if (view.is_waiting(job)) actions.requeue(job);
    }
    if (share_weight_ > 0 && (view.now() / period_ != ranked_period_ || tree_.size() != ranked_size_)) {
      tree_.rank(view.now());
      ranked_period_ = view.now() / period_;
      ranked_size_ = tree_.size();
    }
    for (const int subqueue : view.queue().subqueues()) refresh(view.queue().subqueue(subqueue).group);
  }

  SimTime next_change(const View& view) override { return age_weight_ > 0 || share_weight_ > 0 ? view.now() : never; }

  void on_arrival(JobId job) override {
    association_of_.resize(job + 1);
    if (share_weight_ > 0) association_of_[job] = tree_.association_of(view_.job(job));
    ranks_.resize(2 * std::max<std::size_t>(1, tree_.size()));
  }
  void on_start(const Running& running) override { charge(running, +1); }
  void on_stop(const Running& running, StopReason /*reason*/) override { charge(running, -1); }
  void charge(const Running& running, int sign) {
    if (share_weight_ == 0) return;
    tree_.charge(association_of_[running.job], sign * view_.shape_of(running).main_gpus(), view_.now());
  }

  View view_;
  const Qos* qos_;
  double age_weight_;
  double share_weight_;
  double size_weight_;
  double qos_weight_;
  bool favors_small_;
  SimTime max_age_;
  SimTime period_;
  SimTime origin_;

  FairTree tree_;
  std::int64_t ranked_period_ = 0;
  int ranked_size_ = 0;
  std::vector<int> association_of_;  ///< By job, for those that have arrived.
  JobId first_ageing_ = 0;
  std::vector<double> ranks_;
};

std::vector<Option> priority_options(std::int64_t major_weight, std::int64_t minor_weight) {
  constexpr double most_weight = 4294967295;
  return {
      {"PriorityWeightAge", minor_weight, "Points for having waited PriorityMaxAge", 0, most_weight},
      {"PriorityWeightFairshare", major_weight, "Points for the least served user, by Fair Tree", 0, most_weight},
      {"PriorityWeightJobSize", minor_weight, "Points for asking for every GPU", 0, most_weight},
      {"PriorityWeightQOS", major_weight, "Points for the QOS with the highest priority", 0, most_weight},
      {"PriorityFavorSmall", false, "Give the points for size to small jobs instead"},
      {"PriorityMaxAge", SimTime{std::chrono::days{7}}, "The age beyond which a job gains no more", 1},
      {"PriorityDecayHalfLife", SimTime{std::chrono::days{7}}, "How long until past use counts half; 0 never forgets"},
      {"PriorityCalcPeriod", std::int64_t{5}, "Minutes between the times that fair shares are worked out", 1, 1e6},
  };
}

}  // namespace

std::vector<Option> slurm_priority_options() { return priority_options(0, 0); }

Part multifactor_order() {
  return {"multifactor", "Slurm's weighted sum of age, fair share, size and QOS", maker<Order, Multifactor>(),
          priority_options(10'000, 1'000)};
}

}  // namespace farm::policies
