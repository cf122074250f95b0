#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "engine/workload/inputs/trace.hpp"
#include "experiments/traces/table/job_format.hpp"
#include "experiments/traces/table/key_index.hpp"

namespace farm::experiments::traces {

/// What joining the rows of jobs leaves for the trace's builder to do.
struct JoinedRows {
  std::map<std::string_view, std::int64_t> skipped, remarks;  ///< Counts, by a record's `skip` and `remark`.
  std::vector<std::int32_t> dropped;                          ///< The rows that are no job of their own.
  /// By row, if it has room for them: when a job's first attempt was submitted. Other rows are left alone.
  std::vector<SimTime> submits;
};

/// Makes jobs of Slurm's accounting rows. An id has several where exports overlap, where its job was requeued or
/// resized, and where it was used again. The order of the rows does not matter.
class Attempts {
 public:
  /// `job` is what the trace holds for the record.
  void add(const JobRecord& record, const Job& job);
  /// Changes the trace's jobs, which must still be in the order of their rows. `largest_limit` is 0 if there is none.
  void join(Trace& trace, SimTime largest_limit, JoinedRows& joined);

 private:
  struct Row {
    std::int32_t id, cluster, user, row;
    SimTime submit;
    SimTime start, end;  ///< `never` if there is none.
    RowState state;
    std::string_view remark;
  };
  class Joiner;

  KeyIndex ids_, clusters_;
  std::vector<Row> rows_;
};

}  // namespace farm::experiments::traces
