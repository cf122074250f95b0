#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// All that happened in one run, as a replay records it. Times are on the run's clock, as in `/jobs`.
namespace farm::analysis {

using Microseconds = std::int64_t;

constexpr double seconds_of(Microseconds time) { return static_cast<double>(time) / 1e6; }

/// Stands for no job.
inline constexpr int nobody = -1;
/// Shares of a device are thousandths.
inline constexpr int whole_device = 1000;

struct Schedule {
  /// Consecutive equal nodes.
  struct Nodes {
    int first = 0;
    int count = 0;
    int devices = 0;     ///< On each.
    double cpus = 0;     ///< On each, or 0 if they are not counted.
    int mig_slices = 0;  ///< The compute slices of each device, or 0 without MIG.
    bool is_npu = false;
    std::string model;
    std::string cluster;
    std::vector<std::string> pools;
  };

  struct JobFacts {
    std::string id;  ///< Unique: the second job that a trace calls "a" is "a#2".
    std::string project;
    std::string pool;
    std::string type;
    std::string outcome;    ///< "finished", "killed" or "rejected".
    std::string rejection;  ///< Of a rejected job, the words that follow "for asking for".
    double devices = 0;
    double cpus = 0;
    bool is_npu = false;
    bool measured = false;
    Microseconds arrival = 0;
  };

  /// Why no job can have some devices. A node in a planned downtime counts as that, even if it has also failed.
  enum class Outage : std::uint8_t { fault, downtime, owner };

  /// A job's time on its devices, or with `nobody` an outage.
  struct Attempt {
    int job = nobody;
    Microseconds from = 0;
    Microseconds to = 0;
    bool preempted = false;         ///< An attempt that is none of this, resized and its job's last was interrupted.
    bool resized = false;           ///< The policy gave it other devices at once.
    Outage outage = Outage::fault;  ///< With `nobody`.
    double devices = 0;
    double next_devices = 0;  ///< Of its job's next attempt.
  };

  /// What an attempt holds: the same consecutive devices on each of some consecutive nodes.
  struct Hold {
    int attempt = 0;
    int node = 0;
    int nodes = 0;
    int device = 0;
    int devices = 0;
    int share = 0;
    double cpus = 0;  ///< On each node. An outage of a node has all that are counted, or else 1.
  };

  struct Cause {
    std::string name;
    std::string meaning;
  };

  /// From this moment until the next change, the jobs of a sub-queue wait for this cause.
  struct Change {
    Microseconds time = 0;
    int cause = 0;
    int other = nobody;  ///< The job that they wait behind, or that holds the reservation.
  };

  /// A job's time in the queue, which is never empty.
  struct Wait {
    int job = 0;
    int subqueue = 0;
    Microseconds from = 0;
    Microseconds to = 0;
    std::vector<Microseconds> by_cause;  ///< May be shorter than the causes.
  };

  /// The cause of the first job of a sub-queue while a change names that job itself as `other`.
  static constexpr int own_turn = 0;

  std::size_t run = 0;
  std::string title;  ///< The policy and the swept values.
  int replication = 0;
  /// Two runs in which this is equal met the same jobs, so that an id means one job in both.
  std::size_t workload_hash = 0;
  /// Time 0, counted from 1970, if the run replays a log with dates at its own pace.
  std::optional<Microseconds> origin;
  bool has_owners = false;  ///< The nodes are desktops, which owners take back and no fault does.
  Microseconds start = 0;
  Microseconds end = 0;
  Microseconds window_start = 0;  ///< The window of the run's time averages.
  Microseconds window_end = 0;

  std::vector<Nodes> nodes;
  std::vector<JobFacts> jobs;     ///< In arrival order.
  std::vector<Attempt> attempts;  ///< By start.
  std::vector<Hold> holds;        ///< By attempt.
  std::vector<Cause> causes;
  /// Waiting jobs that are alike in request, queue group and limits share a sub-queue, and so their causes.
  std::vector<std::vector<Change>> subqueues;
  std::vector<Wait> waits;             ///< By end.
  std::vector<double> seconds_blamed;  ///< By job: how long measured jobs waited with it as `other`.

  const Nodes& group_of(int node) const { return *(std::ranges::upper_bound(nodes, node, {}, &Nodes::first) - 1); }
};

}  // namespace farm::analysis
