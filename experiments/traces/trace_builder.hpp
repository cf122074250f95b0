#pragma once

#include <array>
#include <map>
#include <string_view>
#include <vector>

#include "engine/workload/inputs/trace.hpp"
#include "experiments/traces/job_reader.hpp"
#include "experiments/traces/site/attempts.hpp"
#include "experiments/traces/site/submissions.hpp"
#include "experiments/traces/table/key_index.hpp"

namespace farm::experiments::traces {

/// Gathers the records of one or more logs into a Trace.
class TraceBuilder {
 public:
  explicit TraceBuilder(const std::vector<std::string>& extra_columns);

  void add(const JobRecord& record, const JobReader& reader);
  /// Joins the partial rows of the log whose records came last.
  void end_log();
  /// Sorts the jobs. With `has_dates`, their times then count from the first arrival.
  Trace finish(bool has_dates) &&;

 private:
  struct NameIndex {
    NameIndex() { index.add(""); }
    NameId add(std::string_view name) { return name.empty() ? 0 : index.add(name); }
    Names names() const;
    KeyIndex index;
  };

  using RequestKey = std::array<std::int64_t, 7>;
  struct RecentRequest {
    RequestKey key{-1};
    ShapeId shape = 0;
  };

  void make_room(const Table& table);
  NameId model_list_of(std::string_view models);
  ShapeId shape_of(const JobRecord& record);
  ShapeId look_up_request(RequestKey key, const JobRecord& record);
  void drop_joined_rows();
  void write_notes();
  void set_id(std::string_view id);

  Trace trace_;
  std::vector<TextColumn*> extras_;
  NameIndex users_, projects_, qos_, classes_, pools_, model_lists_, constraints_;
  KeyIndex model_spellings_;
  std::vector<NameId> list_by_spelling_;
  KeyIndex requests_;
  std::vector<RecentRequest> recent_requests_{1 << 10};  ///< By a cheap hash; most logs have few requests.
  Attempts attempts_;
  Submissions submissions_;
  JoinedRows rows_;
  std::vector<std::int32_t> partial_rows_;  ///< Of the log being read.
  std::int32_t first_row_of_log_ = 0;
  std::vector<std::int32_t> unlimited_rows_;
  std::vector<std::pair<std::int32_t, SimTime>> open_starts_;  ///< Of the rows that outlive the log.
  SimTime last_moment_{};
  SimTime largest_limit_{};
};

}  // namespace farm::experiments::traces
