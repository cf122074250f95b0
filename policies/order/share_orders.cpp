#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "engine/effects/tenancy/tenant_rules.hpp"
#include "engine/model/starting_state.hpp"
#include "policies/api/parts.hpp"
#include "policies/api/registry.hpp"
#include "policies/order/decayed_usage.hpp"

namespace farm::policies {
namespace {

/// Serves first the user or project that has had least for its share, and its jobs by arrival.
class ShareOrder : public Order, private Listener {
 protected:
  ShareOrder(const View& view, const Options& options) : view_(view), by_project_(groups_projects(view, options)) {
    shares_.resize(view.names().users.size(), 1);
    if (by_project_) {
      shares_.clear();
      for (const ProjectRule& rule : rules_by_project(*view.find<TenantRules>(), view.names().projects)) {
        shares_.push_back(rule.share);
      }
    }
    ranks_.resize(shares_.size());
    view.setup().group_ranks = {.by_group = &ranks_, .are_noted = true};
    view.listen(*this);
  }

  const View& view() const { return view_; }
  int group_count() const { return static_cast<int>(shares_.size()); }
  double rank_for(int group, double use) const { return use / shares_[group]; }
  void set_use(int group, double use) {
    const double rank = rank_for(group, use);
    if (std::exchange(ranks_[group], rank) != rank) view_.queue().note_new_rank(group);
  }
  int group_of(NameId project, NameId user) const { return by_project_ ? project : user; }
  int group_of(JobId job) const { return group_of(view_.job(job).project, view_.job(job).user); }

  QueuePlace place_of(const View& /*view*/, JobId job) override { return {.group = group_of(job)}; }
  Priority priority_of(const View& /*view*/, JobId job) override { return {.rank = ranks_[group_of(job)]}; }

 private:
  static bool groups_projects(const View& view, const Options& options) {
    if (options.word("by") != "auto") return options.word("by") == "project";
    return !view.find<TenantRules>()->projects.empty() || view.names().users.size() == 1;
  }

  /// The job has begun (+1) or ceased (-1) to hold what it asks for.
  virtual void count(const Running& running, int sign) = 0;

  void on_start(const Running& running) override { count(running, +1); }
  void on_stop(const Running& running, StopReason /*reason*/) override { count(running, -1); }

  View view_;
  bool by_project_;
  std::vector<double> shares_;
  std::vector<double> ranks_;
};

/// An idle group's usage stands still, so a decision works out only the ranks of those that both wait and run.
class FairShare final : public ShareOrder {
 public:
  FairShare(const View& view, const Options& options)
      : ShareOrder(view, options),
        usage_(options.duration("half_life"), view.now()),
        start_(view.find<StartingState>()),
        is_watched_(group_count()) {}

 private:
  void count(const Running& running, int sign) override {
    usage_.advance(view().now());
    usage_.change(group_of(running.job), sign * view().shape_of(running).main_gpus());
    if (view().queue().has_group(group_of(running.job))) watch(group_of(running.job));
  }

  QueuePlace place_of(const View& view, JobId job) override {
    watch(group_of(job));
    return ShareOrder::place_of(view, job);
  }

  void update(const View& view, Actions& /*actions*/) override {
    usage_.advance(view.now());
    if (start_ != nullptr) take_past_usage(*std::exchange(start_, nullptr));
  }

  void sort_queue(const View& view, Actions& /*actions*/) override {
    const Queue& queue = view.queue();
    if (std::exchange(ranked_from_, usage_.origin()) != usage_.origin()) {
      for (const int subqueue : queue.subqueues()) watch(queue.subqueue(subqueue).group);
    }
    std::size_t kept = 0;
    for (const int group : watched_) {
      if (queue.has_group(group)) refresh(group);
      if (queue.has_group(group) && usage_.is_busy(group)) {
        watched_[kept++] = group;
      } else {
        is_watched_[group] = false;
      }
    }
    watched_.resize(kept);
  }

  Priority priority_of(const View& view, JobId job) override {
    refresh(group_of(job));
    return ShareOrder::priority_of(view, job);
  }

  SimTime next_change(const View& view) override { return view.now(); }
  void refresh(int group) { set_use(group, usage_.of(group)); }
  void watch(int group) {
    if (!is_watched_[group]) watched_.push_back(group);
    is_watched_[group] = true;
  }

  void take_past_usage(const StartingState& start) {
    for (const StartingState::EndedJob& job : start.ended) {
      usage_.add_past(group_of(job.project, job.user), to_gpus(view().shapes()[job.shape].main_gpus()), job.start,
                      job.end);
    }
  }

  DecayedUsage usage_;
  const StartingState* start_;    ///< Until its usage has been taken in.
  std::vector<int> watched_;      ///< The groups with waiting jobs whose ranks may be out of date, and perhaps others.
  std::vector<bool> is_watched_;  ///< By group.
  SimTime ranked_from_ = never;   ///< The origin of the usage in the ranks.
};

/// Dominant resource fairness (Ghodsi et al., NSDI 2011) over GPUs, NPUs, CPUs and host memory.
///
/// A running job stands where its group would without it and those that started after it. That is where it would stand
/// as a waiting job, so stopping it gives it no right to stop another in turn.
class DominantShare final : public ShareOrder {
 public:
  DominantShare(const View& view, const Options& options) : ShareOrder(view, options), groups_(group_count()) {
    const Cluster& cluster = view.cluster();
    for (TypeId id = 0; id < std::ssize(cluster.types()); ++id) {
      const NodeType& type = cluster.types()[id];
      const Amounts each = amounts(cluster.class_for(type.accelerator), type.capacity(), type.cpus, type.memory);
      for (std::size_t resource = 0; resource < each.size(); ++resource) {
        capacity_[resource] += static_cast<double>(each[resource]) * cluster.count_of(id);
      }
    }
  }

 private:
  /// The devices of each class, and then CPUs and memory.
  using Amounts = std::array<std::int64_t, most_device_classes + 2>;

  static Amounts amounts(DeviceClass device_class, Milli devices, Milli cpus, MiB memory) {
    Amounts all{};
    all[device_class] = devices;
    all[most_device_classes] = cpus;
    all[most_device_classes + 1] = memory;
    return all;
  }

  /// Adds the job's request to `held`, or takes it away, and gives the dominant share of the result.
  double add(Amounts& held, const Shape& shape, int sign) const {
    const Amounts asked = amounts(shape.device_class, shape.gpus(), shape.request.cpus, shape.request.memory);
    double dominant = 0;
    for (std::size_t resource = 0; resource < asked.size(); ++resource) {
      if (capacity_[resource] == 0) continue;
      held[resource] += sign * asked[resource];
      dominant = std::max(dominant, static_cast<double>(held[resource]) / capacity_[resource]);
    }
    return dominant;
  }

  void charge(JobId job, const Shape& shape, int sign) {
    set_use(group_of(job), add(groups_[group_of(job)].held, shape, sign));
  }

  void count(const Running& running, int sign) override {
    charge(running.job, view().shape_of(running), sign);
    if (running.slot >= std::ssize(attempts_)) attempts_.resize(2 * running.slot + 1);
    Group& group = groups_[group_of(running.job)];
    group.is_ranked = false;
    Attempt& attempt = attempts_[running.slot];
    if (sign > 0) attempt = {.previous = group.last};
    (attempt.previous == none ? group.first : attempts_[attempt.previous].next) =
        sign > 0 ? running.slot : attempt.next;
    (attempt.next == none ? group.last : attempts_[attempt.next].previous) = sign > 0 ? running.slot : attempt.previous;
  }

  bool suppose_started(const View& /*view*/, JobId job, int sign) override {
    charge(job, view().shape_of(job), sign);
    return true;
  }

  Priority priority_of(const View& view, JobId job) override {
    if (!view.is_running(job)) return ShareOrder::priority_of(view, job);
    if (!std::exchange(groups_[group_of(job)].is_ranked, true)) rank_running(group_of(job));
    return {.rank = attempts_[view.running(job).slot].rank};
  }

  /// A victim's group must be left with at least the share that this job's would then have.
  Priority claim_of(const View& /*view*/, JobId job) override {
    Amounts held = groups_[group_of(job)].held;
    return {.rank = rank_for(group_of(job), add(held, view().shape_of(job), +1)), .key = -1};
  }

  void rank_running(int group) {
    Amounts held{};
    double share = 0;
    for (int slot = groups_[group].first; slot != none; slot = attempts_[slot].next) {
      attempts_[slot].rank = rank_for(group, share);
      share = add(held, view().shape_of(view().in_slot(slot)), +1);
    }
  }

  static constexpr int none = -1;

  /// A group's running jobs form a list of slots, in the order in which they started.
  struct Group {
    Amounts held{};
    int first = none;
    int last = none;
    bool is_ranked = false;  ///< The ranks of its attempts are up to date.
  };
  struct Attempt {
    int previous = none;
    int next = none;
    double rank = 0;
  };

  std::vector<Group> groups_;
  std::vector<Attempt> attempts_;  ///< By slot.
  std::array<double, 4> capacity_{};
};

Option grouping_option() {
  return {.name = "by",
          .preset = std::string("auto"),
          .meaning =
              "Whether users or projects share the cluster. auto means projects if the spec has a projects section or "
              "the jobs name no users, and otherwise users",
          .words = {"auto", "user", "project"}};
}

}  // namespace

Part fair_share_order() {
  return {"fair-share",
          "Jobs of the user or project with the least recent GPU time for its share go first\n"
          "Past GPU time includes running jobs, and decays continuously.",
          maker<Order, FairShare>(),
          {grouping_option(),
           {"half_life", SimTime{std::chrono::days{7}}, "The half-life of past usage; 0 never forgets"}}};
}

Part drf_order() {
  return {"drf",
          "Dominant resource fairness: the user or project that now holds the least goes first\n"
          "What it holds is its largest fraction of the cluster's GPUs, NPUs, CPUs or memory, divided by its share.",
          maker<Order, DominantShare>(),
          {grouping_option()}};
}

}  // namespace farm::policies
