#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "engine/kernel/observer.hpp"
#include "experiments/replay/replayer.hpp"

// Figures that a results file lacks, from replays.
namespace farm::experiments {

/// Lets `read` see a run as it ends.
class FinalStateReader final : public Observer {
 public:
  explicit FinalStateReader(std::function<void(const RunState&)> read) : read_(std::move(read)) {}

  void report(const RunState& state, RunOutput& /*output*/) override { read_(state); }

 private:
  std::function<void(const RunState&)> read_;
};

/// The same for a replay. Throws InputError unless that is the stored run.
void read_final_state(const Replay& replay, const std::function<void(const RunState&)>& read);

enum class Grouping : std::uint8_t { user, project, pool, qos };
inline constexpr std::array<const char*, 4> grouping_names{"user", "project", "pool", "qos"};

/// Empty if the job names none.
std::string_view group_name(const RunState& state, JobId job, Grouping by);

/// The name of a job's group, such as its user, or nothing to leave it out.
using GroupOf = std::function<std::optional<std::string_view>(JobId)>;

/// The waits, completion times and counts of each group of a finished run's measured jobs.
std::map<std::string, RunOutput> metrics_by_group(const RunState& state, const GroupOf& group_of);

}  // namespace farm::experiments
