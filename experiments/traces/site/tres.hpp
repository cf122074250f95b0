#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/model/mig.hpp"
#include "experiments/traces/table/column_reader.hpp"

// The resources of a Slurm job, as its accounting spells them.
namespace farm::experiments::traces {

/// Trackable resources. Each is 0 where the list does not name it.
struct Tres {
  bool is_listed = false;  ///< The cell is not empty.
  std::int64_t cpus = 0;
  std::int64_t nodes = 0;
  std::int64_t gpus = 0;  ///< As Slurm counts them: a MIG instance is one.
  MiB memory = 0;
  std::string_view model;         ///< If all its GPUs are whole ones of one named type.
  std::optional<MigRequest> mig;  ///< If some are MIG instances: the mean share of all, and the least memory.
  bool has_gpu_shares = false;    ///< Through gres/shard or gres/mps.
};

/// The part of a type such as "nvidia_a100_3g.20gb" or "1g.10gb+me" that could name a MIG profile, if any.
std::string_view mig_profile_in(std::string_view type);

/// A list by name ("cpu=8,gres/gpu=2") or by the Supercloud's numbers ("1=8,1002=2").
Tres read_tres(const ColumnReader& column);

/// The entries of a list of generic resources, less their sockets: "gpu:a100:4" and "mps:400" for
/// "gpu:a100:4(S:0,1),mps:400". Other text than such a list is refused.
std::vector<std::string_view> gres_entries(const ColumnReader& column);

/// The GPUs in AllocGRES or ReqGRES, which Slurm had before 20.11: "gpu:v100:2,mps:50". A count that does not say
/// what it is for is taken `times` times.
Tres read_job_gres(const ColumnReader& column, std::int64_t times);

/// A whole cell, or 0 if it is empty.
std::int64_t read_slurm_count(const ColumnReader& column);

}  // namespace farm::experiments::traces
