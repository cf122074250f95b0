#pragma once

#include <span>
#include <vector>

#include "engine/effects/profiles/profiles.hpp"
#include "policies/api/registry.hpp"
#include "policies/goodput/pools.hpp"

namespace farm::policies {

/// A number of GPUs in one pool.
struct Size {
  int pool = no_pool;
  int gpus = 0;

  bool operator==(const Size&) const = default;
};

struct SizeSpeed {
  Size size;
  double speed = 0;
};

/// A job that has arrived and not ended.
struct ActiveJob {
  JobId id = no_job;
  SimTime arrival{};
  int least = 0;
  std::vector<int> most;  ///< By pool; 0 where it cannot run.
  bool is_stray = false;  ///< No one pool holds it, or it needs no GPU. It starts on what is left over, and stays.

  Size held;
  int held_nodes = 0;
  SimTime held_since = never;
  SimTime ready_at{};
  int starts = 0;
  int largest_run = 0;  ///< The most GPUs that it has made progress on.
  int allowed = 0;      ///< The most GPUs that quotas and other limits leave it now.
  Size wanted;

  /// Speeds that a policy has looked up. They are cleared when they change, and the last when the job moves.
  std::vector<SizeSpeed> speeds;
  int speeds_up_to = 0;
  int revision = 0;
  double held_speed = 0;
};

/// A policy that gives out all GPUs afresh in each round: it chooses a size for every job, and those whose size has
/// changed are then placed.
class Allocator : public Policy, private Listener {
 public:
  struct Rules {
    bool also_at_events = false;  ///< It decides at arrivals and ends too.
    bool pins_restarting = true;  ///< A job keeps its GPUs until it has made progress on them.
    Pools::Fit fit = Pools::Fit::tightest;
  };

  Allocator(const View& view, const Options& options, Rules rules);

 protected:
  /// Sets each job's `wanted`, which is none at first, within the GPUs of each pool. The jobs come by arrival, and the
  /// policy may put them in the order in which to place them.
  virtual void choose(std::span<ActiveJob*> jobs, std::vector<int> capacity) = 0;
  virtual void on_finish(JobId /*job*/) {}

  const View& view() const { return view_; }
  const Pools& pools() const { return pools_; }
  const Scaling& scaling() const { return scaling_; }
  /// Null without profiles.
  const Profiles* profiles() const { return profiles_; }
  /// The GPUs of the cluster over the number of jobs, rounded up.
  int fair_share() const;

 private:
  void decide(const View& view, Actions& actions) final;
  WaitReason why_waiting(const View& view, JobId job) final;
  void on_arrival(JobId job) final { arrived_.push_back(job); }
  void on_stop(const Running& running, StopReason reason) final;

  SimTime next_decision() const;
  void admit(JobId id);
  void refresh(ActiveJob& job);
  const Limit* holder_of(JobId job, int gpus) const;
  /// The most further GPUs, up to that many, that the limits allow.
  int allowance(JobId job, int most) const;
  void allocate(Actions& actions);
  std::vector<Grant> place();
  void start_within_limits(Grant grant, Actions& actions) const;

  View view_;
  const Scaling& scaling_;
  const Profiles* profiles_;
  Rules rules_;
  SimTime round_;
  Pools pools_;
  std::vector<JobId> arrived_;
  std::vector<ActiveJob> jobs_;
  std::vector<ActiveJob*> contenders_;
  bool has_news_ = false;
  SimTime decided_at_ = -never;
  SimTime woken_at_ = -never;
};

/// The option that every Allocator has.
Option round_option();

}  // namespace farm::policies
