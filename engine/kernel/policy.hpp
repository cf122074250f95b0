#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/kernel/queue.hpp"
#include "engine/model/run_output.hpp"
#include "engine/model/space.hpp"

// The contract between the kernel and a policy: what it hears, what it may do, and what it must answer.
namespace farm {

class View;

/// One attempt of a job: its time on some GPUs, from a start until it ends or is stopped.
struct Running {
  JobId job = no_job;
  int slot = 0;       ///< Small, and unique among running jobs: an index for tables about them.
  ShapeId shape = 0;  ///< What it was granted. At another size than it asks for, this lies past the workload's shapes.
  Milli gpus = 0;     ///< Those of that shape.
  SimTime start{};
  SimTime ready_at{};  ///< When it begins to work, after restarting and fetching its data; `never` while it fetches.
  SimTime expected_end{};  ///< By its estimate, so it may be in the past.
  Allocation allocation;
};

enum class StopReason : std::uint8_t {
  finished,
  killed,       ///< By its time limit.
  preempted,    ///< By the policy; it waits again.
  interrupted,  ///< By an effect, such as a fault; it waits again.
  resized,      ///< By the policy, which gives it other GPUs at once.
};

constexpr bool is_final(StopReason reason) { return reason == StopReason::finished || reason == StopReason::killed; }

/// Hears the changes of a run, each just after the free capacity has changed. It must not act on the run meanwhile.
class Listener {
 public:
  virtual ~Listener() = default;

  /// A job has arrived, was not rejected, and is about to join the queue.
  virtual void on_arrival(JobId /*job*/) {}
  virtual void on_start(const Running& /*running*/) {}
  /// A job that will wait again joins the queue after this.
  virtual void on_stop(const Running& /*running*/, StopReason /*reason*/) {}
  /// An effect has taken free capacity away, for a time that policies do not know.
  virtual void on_withdraw(const Piece& /*piece*/) {}
  virtual void on_restore(const Piece& /*piece*/) {}
};

/// What a limit says of a waiting job. The wider answers let a scan of the queue pass over many jobs at once.
enum class LimitVerdict : std::uint8_t {
  allows,
  holds_job,
  holds_longer,    ///< Also the jobs of its sub-queue whose estimates are no shorter.
  holds_subqueue,  ///< Every job with the same shape and limit key, until the decision ends.
};

/// A condition for starting, other than room: a quota, a cap on a user's jobs, a power budget. An admission passes over
/// the jobs that a limit holds, as if they were not waiting.
class Limit {
 public:
  virtual ~Limit() = default;

  /// What `farm explain` calls a wait for this limit.
  virtual std::string_view name() const = 0;
  virtual LimitVerdict check(JobId job) const = 0;
  /// Whether it allows a waiting job to start on that many GPUs, which need not be those that the job asks for.
  virtual bool allows_size(JobId job, Milli /*gpus*/) const { return check(job) == LimitVerdict::allows; }
  /// A job for which this is false is rejected on arrival.
  virtual bool could_ever_allow(JobId /*job*/) const { return true; }
  /// Words that follow "it asks for more than", for a job that it could never allow.
  virtual std::string most_allowed(JobId /*job*/) const { return std::string(name()) + " allows"; }
  /// Jobs with equal keys and shapes are alike to this limit. For a quota, the key is the job's project.
  virtual int limit_key(JobId /*job*/) const { return 0; }
};

/// What stopping a job costs it.
struct StopCost {
  SimTime restart{};           ///< Spent on the GPUs, without working, when it next starts.
  bool loses_unsaved = false;  ///< Work since its last checkpoint must be done again.
};

/// Some of a node's GPUs. A share counts as one.
struct NodeGpus {
  NodeId node = 0;
  int gpus = 0;

  bool operator==(const NodeGpus&) const = default;
};

/// Where a job is to run from now on. With no nodes, it waits.
struct Grant {
  JobId job = no_job;
  std::vector<NodeGpus> nodes;
};

/// In order of nodes, with each named once.
std::vector<NodeGpus> nodes_of(const Allocation& allocation);
/// Appends the pieces that a grant would take for that part of a job, on idle devices. False if the node has no room.
bool append_part(const Space& space, const Shape& shape, NodeGpus part, Allocation& allocation);

/// What a policy can do. Each is checked and applied at once; an illegal one throws RunError, which fails the run.
class Actions {
 public:
  virtual ~Actions() = default;

  /// Starts a waiting job on free capacity, laid out as one of its shape's layouts.
  virtual void start(JobId job, const Allocation& allocation) = 0;
  /// Sends a running job back to the queue.
  virtual void stop(JobId job, const StopCost& cost) = 0;
  /// Starts, resizes, moves and suspends jobs, all at once, so that they may swap GPUs. Any split over eligible nodes
  /// will do if its total is within the job's range; CPUs and memory are taken in proportion. A job that already runs
  /// so is left alone, and any other running job pays for a restart. One that a limit holds, or whose nodes lack CPUs
  /// or memory, is left waiting.
  virtual void reallocate(std::span<const Grant> grants) = 0;
  void resize(JobId job, std::vector<NodeGpus> nodes) {
    const Grant grant{job, std::move(nodes)};
    reallocate({&grant, 1});
  }
  /// Asks the policy again for a waiting job's place in the queue.
  virtual void requeue(JobId job) = 0;
  /// Asks for a decision at a later time, whether or not anything changes.
  virtual void wake_at(SimTime time) = 0;
  /// Tries changes on the free capacity itself. The trial must end before any other action.
  Trial trial() const { return Trial(space_); }

 protected:
  explicit Actions(Space& space) : space_(space) {}

 private:
  Space& space_;
};

/// What a policy asks of its run while it is being made. Whatever it points to must last as long as the policy.
struct Setup {
  std::vector<Listener*> listeners;
  std::vector<NodeWatcher*> watchers;
  GroupRanks group_ranks;
  SimTime round{};            ///< The longest that it puts a decision off.
  bool spreads_jobs = false;  ///< It may put a job on more nodes than the job's layouts have.
  bool resizes_jobs = false;  ///< An elastic job is then rejected only if its least size could never run.
  /// False promises that it asks `Space::fits` before each start, and that its times would be the same whichever empty
  /// nodes a job got. A flat pool is then simulated as a count of GPUs, which is quicker.
  bool tells_nodes_apart = true;
};

/// A policy's own reason for not starting a job that has room.
struct WaitReason {
  std::string_view cause = "policy";  ///< "behind", "reservation", "round", or a limit's name.
  JobId other = no_job;               ///< The job that it waits behind, or that holds the reservation.
};

/// Decides which jobs run, and where. An instance serves one run.
class Policy {
 public:
  virtual ~Policy() = default;

  /// Called once at each instant at which something happens, after all ends, effects and arrivals.
  virtual void decide(const View& view, Actions& actions) = 0;
  /// Asked when a job joins the queue. By default jobs wait in arrival order.
  virtual QueuePlace queue_place(const View& /*view*/, JobId /*job*/) { return {}; }
  /// Asked between decisions, and only in a replay, so it may be slow.
  virtual WaitReason why_waiting(const View& /*view*/, JobId /*job*/) { return {}; }
  /// Adds metrics of its own after the run.
  virtual void report(RunOutput& /*output*/) const {}
};

/// Makes a fresh policy for one run. The view outlives the policy. Called from many threads at once.
using PolicyFactory = std::function<std::unique_ptr<Policy>(const View&)>;

}  // namespace farm
