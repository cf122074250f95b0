#include "policies/slurm/multifactor.hpp"

#include <algorithm>
#include <utility>

#include "engine/effects/tenancy/qos.hpp"

namespace farm::policies {
namespace {

constexpr double keys_per_point = 1024;

bool is_weighted(const Options& options) { return options.word("PriorityType") == "priority/multifactor"; }

double priority_weight(const Options& options, const std::string& factor) {
  return is_weighted(options) ? static_cast<double>(options.count("PriorityWeight" + factor)) : 0;
}

bool has_priority_flag(const Options& options, const std::string& flag) {
  return ("," + options.word("PriorityFlags") + ",").find("," + flag + ",") != std::string::npos;
}

void check_tres_weights(std::string_view text) { parse_tres_list(text, TresNumbers::amounts); }

std::vector<Option> priority_options(std::int64_t major_weight, std::int64_t minor_weight) {
  constexpr double most_weight = 4294967295;
  constexpr std::int64_t none = 0;
  constexpr SimTime week = std::chrono::days{7};
  return {
      {.name = "PriorityType",
       .preset = std::string("priority/multifactor"),
       .meaning = "priority/basic turns all the weights off",
       .words = {"priority/multifactor", "priority/basic"}},
      {"PriorityWeightAge", minor_weight,
       "The weight of age: the time since the job became eligible, over PriorityMaxAge", 0, most_weight},
      {"PriorityWeightFairshare", major_weight, "The weight of fair share: the user's rank by Fair Tree", 0,
       most_weight},
      {"PriorityWeightJobSize", minor_weight,
       "The weight of size: the mean of the job's shares of all nodes and of all CPUs", 0, most_weight},
      {"PriorityWeightQOS", major_weight, "The weight of the QOS's priority, taken over the highest", 0, most_weight},
      {"PriorityWeightPartition", none, "The weight of the partition's job_factor, taken over the highest", 0,
       most_weight},
      {"PriorityWeightAssoc", none, "The weight of the project's or user's priority, taken over the highest", 0,
       most_weight},
      {.name = "PriorityWeightTRES",
       .preset = std::string(),
       .meaning = "The weights of the job's share of each resource in its partition, such as CPU=1000,GRES/gpu=2000",
       .check = check_tres_weights},
      {"PriorityFavorSmall", false, "Make the size factor favour small jobs instead of large ones"},
      {"PriorityFlags", std::string(), "Of Slurm's flags, MAX_TRES and SMALL_RELATIVE_TO_TIME have an effect"},
      {.name = "PriorityMaxAge",
       .preset = week,
       .meaning = "The age beyond which a job gains no more",
       .least = 1,
       .needs_unit = true},
      {.name = "PriorityDecayHalfLife",
       .preset = week,
       .meaning = "The half-life of past usage; 0 never forgets",
       .needs_unit = true},
      {"PriorityCalcPeriod", std::int64_t{5}, "The minutes between two calculations of priority", 1, 1e6},
      SlurmTimer::option(),
  };
}

}  // namespace

Multifactor::Multifactor(const View& view, const Options& options)
    : view_(view),
      qos_(view.find<Qos>()),
      partitions_(view.cluster(), view.shapes(), *view.find<TenantRules>()),
      age_weight_(priority_weight(options, "Age")),
      share_weight_(priority_weight(options, "Fairshare")),
      size_weight_(priority_weight(options, "JobSize")),
      qos_weight_(priority_weight(options, "QOS")),
      association_weight_(priority_weight(options, "Assoc")),
      partition_weight_(priority_weight(options, "Partition")),
      cluster_cpus_(partitions_.total(0, tres::cpus)),
      favors_small_(options.is_on("PriorityFavorSmall")),
      is_size_by_time_(has_priority_flag(options, "SMALL_RELATIVE_TO_TIME")),
      bills_largest_(has_priority_flag(options, "MAX_TRES")),
      max_age_(options.duration("PriorityMaxAge")),
      points_per_tick_(age_weight_ / static_cast<double>(max_age_.count())),
      timer_(view, options, "priority timer", std::chrono::minutes{options.count("PriorityCalcPeriod")}),
      origin_(view.now()),
      tree_(view, options.duration("PriorityDecayHalfLife")),
      calculated_(view.now()),
      next_calculation_(age_weight_ > 0 || share_weight_ > 0 ? timer_.after(view.now()) : never) {
  int highest_factor = 1;
  const TresList weights =
      parse_tres_list(is_weighted(options) ? options.word("PriorityWeightTRES") : "", TresNumbers::amounts);
  for (PartitionId partition = 0; partition < partitions_.size(); ++partition) {
    highest_factor = std::max(highest_factor, partitions_[partition].job_factor);
    for (auto& [name, weight] : tres_weights_.emplace_back(weights)) {
      const double total = partitions_.total(partition, name);
      weight = total > 0 ? weight / total : 0;
    }
  }
  partition_weight_ /= highest_factor;
  view.setup().group_ranks = {.by_group = &ranks_, .key_weight = 1 / keys_per_point, .are_noted = true};
  view.listen(*this);
}

// Slurm measures a job in nodes and CPUs. Where CPUs are not counted, its share of the GPUs stands for both.
double Multifactor::size_factor(const Job& job) const {
  const Shape& shape = view_.shapes()[job.shape];
  const bool has_cpus = cluster_cpus_ > 0 && shape.request.cpus > 0;
  const double capacity = std::max(1.0, to_gpus(view_.cluster().capacity(shape.device_class)));
  const double cpus =
      has_cpus ? tres_of(shape, tres::cpus, view_.cluster()) / cluster_cpus_ : to_gpus(shape.gpus()) / capacity;
  const double nodes = has_cpus ? tres_of(shape, tres::nodes, view_.cluster()) / view_.cluster().node_count() : cpus;
  const double size =
      is_size_by_time_ ? std::max(nodes, cpus) / std::ceil(to_seconds(job.estimate) / 60) : (nodes + cpus) / 2;
  return std::clamp(favors_small_ ? 1 - size : size, 0.0, 1.0);
}

double Multifactor::fixed_points(JobId id, PartitionId partition) const {
  const Job& job = view_.job(id);
  double points = job.priority + partition_weight_ * partitions_[partition].job_factor;
  if (size_weight_ > 0) points += size_weight_ * size_factor(job);
  if (association_weight_ > 0) points += association_weight_ * tree_.priority_factor(jobs_[id].association);
  for (const auto& [name, weight] : tres_weights_[partition])
    points += weight * tres_of(view_.shape_of(id), name, view_.cluster());
  if (qos_ != nullptr && qos_->highest_priority() > 0) {
    const double priority = qos_->rule_of(job).priority;  // The effect has added it to the job's own.
    points += qos_weight_ * priority / qos_->highest_priority() - priority;
  }
  return points;
}

QueuePlace Multifactor::unranked_place(JobId id) const {
  const Job& job = view_.job(id);
  const bool is_oldest = jobs_[id].is_oldest;
  const double points = fixed_points(id, partitions_.of(job.shape).front()) +
                        (is_oldest ? age_weight_ : -age_points(job.arrival - origin_));
  const auto most = static_cast<double>(never.count());
  const int group = 2 * jobs_[id].association + int{is_oldest};
  return {.key = static_cast<std::int64_t>(std::clamp(-points * keys_per_point, -most, most)), .group = group};
}

// All jobs that still age gain alike, so it is the oldest that lose.
void Multifactor::refresh(int group) {
  const double rank = -share_points(group / 2) + (group % 2 == 0 ? 0 : age_points(view_.now() - origin_));
  if (std::exchange(ranks_[group], rank) != rank) view_.queue().note_new_rank(group);
}

void Multifactor::refresh_waiting() {
  if (std::exchange(ranks_are_stale_, false) || oldest_wait_) {
    oldest_wait_ = false;
    for (const int subqueue : view_.queue().subqueues()) {
      const int group = view_.queue().subqueue(subqueue).group;
      oldest_wait_ = oldest_wait_ || group % 2 == 1;
      refresh(group);
    }
  } else {
    for (const int group : joined_) refresh(group);
  }
  joined_.clear();
}

QueuePlace Multifactor::place_of(const View& /*view*/, JobId job) {
  if (!orders_queue_) return {};
  const QueuePlace place = unranked_place(job);
  if (!ranks_are_stale_) joined_.push_back(place.group);
  oldest_wait_ = oldest_wait_ || jobs_[job].is_oldest;
  return place;
}

Priority Multifactor::priority_of(const View& /*view*/, JobId job) {
  const QueuePlace place = unranked_place(job);
  refresh(place.group);
  return {.rank = ranks_[place.group] + static_cast<double>(place.key) / keys_per_point};
}

void Multifactor::update(const View& view, Actions& actions) {
  catch_up();
  for (; !ageing_.empty() && view.job(ageing_.front()).arrival + max_age_ <= view.now(); ageing_.pop_front()) {
    jobs_[ageing_.front()].is_oldest = true;
    if (orders_queue_ && view.is_waiting(ageing_.front())) actions.requeue(ageing_.front());
  }
}

// A job that waits alone needs no rank, which spares ranking the users.
void Multifactor::sort_queue(const View& view, Actions& /*actions*/) {
  if (!orders_queue_) return;
  if (view.queue().size() > 1) return refresh_waiting();
  ranks_are_stale_ = true;
  joined_.clear();
}

void Multifactor::catch_up() {
  if (start_ != nullptr && view_.now() >= start_->time) take_past_usage(*std::exchange(start_, nullptr));
  calculate_up_to(view_.now());
}

// Balances are as of the last calculation, as sshare's are.
void Multifactor::take_past_usage(const StartingState& start) {
  if (share_weight_ == 0) return;
  calculate_up_to(start.time);
  if (!start.balances.empty()) tree_.restate(start.balances);
  std::vector<double> billing;
  billing.reserve(view_.shapes().size());
  for (ShapeId shape = 0; shape < std::ssize(view_.shapes()); ++shape) {
    billing.push_back(partitions_.billing(view_.shapes()[shape], partitions_.of(shape).front(), bills_largest_));
  }
  for (const StartingState::EndedJob& job : start.ended) {
    tree_.charge_past(job, billing[job.shape] * (qos_ != nullptr ? qos_->rule_of({.qos = job.qos}).usage_factor : 1));
  }
  ranks_are_stale_ = true;
}

void Multifactor::calculate_up_to(SimTime time) {
  if (time < next_calculation_) return;
  calculated_ = timer_.floor(time);
  next_calculation_ = timer_.after(calculated_);
  if (share_weight_ == 0) return;
  tree_.advance(calculated_);
  ranks_are_stale_ = true;
}

void Multifactor::on_arrival(JobId job) {
  if (job >= std::ssize(jobs_)) jobs_.resize(2 * job + 1);
  if (share_weight_ > 0 || association_weight_ > 0)
    jobs_[job].association = tree_.association_of(view_.job(job).project, view_.job(job).user);
  if (age_weight_ > 0) ageing_.push_back(job);
  if (std::ssize(ranks_) == 2 * std::ptrdiff_t{tree_.size()}) return;
  ranks_.resize(2 * static_cast<std::size_t>(tree_.size()));
  ranks_are_stale_ = true;
}

void Multifactor::on_start(const Running& running) {
  if (share_weight_ == 0) return;
  catch_up();
  const Job& job = view_.job(running.job);
  const double billing =
      partitions_.billing(view_.shape_of(running), partitions_.running_in(job, running.allocation), bills_largest_) *
      (qos_ != nullptr ? qos_->rule_of(job).usage_factor : 1);
  if (running.slot >= std::ssize(billing_)) billing_.resize(running.slot + 1);
  billing_[running.slot] = std::llround(std::min(billing, 1e12) * 1000);
  tree_.charge(jobs_[running.job].association, billing_[running.slot], view_.now());
}

void Multifactor::on_stop(const Running& running, StopReason /*reason*/) {
  if (share_weight_ == 0) return;
  catch_up();
  tree_.charge(jobs_[running.job].association, -billing_[running.slot], view_.now());
}

std::vector<Option> slurm_priority_options() { return priority_options(0, 0); }

Part multifactor_order() {
  return {"multifactor",
          "Slurm's priority: a weighted sum of age, fair share, size, QOS and more\n"
          "Each factor runs from 0 to 1 and is multiplied by its weight, and the job's own priority is added. Outside "
          "slurm, as in multifactor+easy, the sum is not rounded, age grows continuously, and partition tiers do not "
          "count.",
          maker<Order, Multifactor>(), priority_options(10'000, 1'000)};
}

}  // namespace farm::policies
