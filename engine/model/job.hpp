#pragma once

#include <algorithm>
#include <compare>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/model/units.hpp"

namespace farm {

enum class Accelerator : std::uint8_t { gpu, npu };

/// What a job asks for, on any cluster. Requests sort by `gpus` first.
struct Request {
  /// The job's total. Each worker's part (or the whole, without workers) is below one GPU or a whole number of them.
  /// Whole GPUs that the workers cannot share equally are split as evenly as they can be.
  Milli gpus = 0;
  MiB gpu_memory = 0;               ///< On each GPU; 0 takes the same share of memory as of the device.
  Milli cpus = 0;                   ///< The job's total.
  MiB memory = 0;                   ///< The job's total of host memory.
  int workers = 0;                  ///< Equal pieces, none of which spans nodes; 0 packs the job on the fewest nodes.
  std::vector<std::string> models;  ///< The GPU models allowed; empty allows all.
  std::string pool;                 ///< Or several, joined by commas. Binds only on a cluster that declares pools.
  Accelerator accelerator = Accelerator::gpu;
  /// The range of sizes that a policy may give the job in place of `gpus`, in whole GPUs. 0 stands for `gpus`.
  Milli min_gpus = 0;
  Milli max_gpus = 0;

  Milli least_gpus() const { return min_gpus > 0 ? min_gpus : gpus; }
  Milli most_gpus() const { return max_gpus > 0 ? max_gpus : gpus; }
  bool is_elastic() const { return least_gpus() < most_gpus(); }
  bool has_whole_gpus() const { return gpus >= std::max(workers, 1) * one_gpu; }
  /// The three sizes in devices, where each share counts as one.
  int devices() const {
    return has_whole_gpus() || gpus == 0 ? static_cast<int>(gpus / one_gpu) : std::max(workers, 1);
  }
  int least_devices() const { return is_elastic() ? static_cast<int>(least_gpus() / one_gpu) : devices(); }
  int most_devices() const { return is_elastic() ? static_cast<int>(most_gpus() / one_gpu) : devices(); }
  bool one_worker_per_node = false;  ///< As in Slurm's `--nodes`. Only the `slurm` policy heeds it.
  std::string constraint;            ///< Node features, such as "ib&(a|b)". Binds only on a cluster that declares some.

  auto operator<=>(const Request&) const = default;
};

/// Numbers the distinct names of one sort in order of first use. The empty name is 0.
class Names {
 public:
  NameId add(std::string_view name) {
    if (const auto known = find(name)) return *known;
    names_.emplace_back(name);
    return ids_.emplace(name, size() - 1).first->second;
  }

  std::optional<NameId> find(std::string_view name) const {
    const auto found = ids_.find(name);
    return found == ids_.end() ? std::nullopt : std::optional(found->second);
  }

  const std::string& operator[](NameId id) const { return names_[id]; }
  NameId size() const { return static_cast<NameId>(names_.size()); }

 private:
  std::vector<std::string> names_{""};
  std::map<std::string, NameId, std::less<>> ids_{{"", 0}};
};

/// The names that jobs refer to by number.
struct JobNames {
  Names users;
  Names projects;
  Names qos;
  Names classes;
};

enum class JobType : std::uint8_t { training, inference };

/// All that a scheduler may know of a job. It has no run time.
struct Job {
  SimTime arrival{};
  SimTime estimate{};     ///< Positive in a run; 0 in a trace that gives none.
  SimTime limit = never;  ///< The job is killed once it has run this long.
  ShapeId shape = 0;
  std::int32_t priority = 0;  ///< Higher goes first.
  std::int32_t row = -1;      ///< The trace row that it came from, or -1.
  NameId user = 0;
  NameId project = 0;
  NameId qos = 0;
  NameId job_class = 0;  ///< The sort of program, which effects use to tell how it responds to hardware.
  JobType type = JobType::training;
  std::uint8_t source = 0;    ///< Its source's place in the mix.
  bool is_unlimited = false;  ///< It was submitted with no time limit, so its estimate is only a stand-in.
};

/// The texts that go with a workload's jobs.
class JobTexts {
 public:
  virtual ~JobTexts() = default;

  /// The id that users know a job by.
  virtual std::string id_of(const Job& /*job*/, JobId number) const { return std::to_string(number); }
  /// The job's cell in a further column of its trace.
  virtual std::string_view column(const Job& /*job*/, std::string_view /*name*/) const { return {}; }

  JobNames names;
};

/// Published by a run whose jobs come one by one and never end, as in `workload.mode: fill`.
struct FillMode {};

}  // namespace farm
