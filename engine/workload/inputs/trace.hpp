#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/model/job_list.hpp"

namespace farm {

/// A text for each row, packed end to end.
class TextColumn {
 public:
  void push_back(std::string_view text) {
    text_ += text;
    ends_.push_back(text_.size());
  }
  /// Rows past the last are empty.
  std::string_view operator[](std::size_t row) const {
    if (row >= size()) return {};
    return std::string_view(text_).substr(ends_[row], ends_[row + 1] - ends_[row]);
  }
  std::size_t size() const { return ends_.size() - 1; }
  /// Makes room for this many rows as long as those so far.
  void reserve(std::size_t rows) {
    text_.reserve(rows * (text_.size() / ends_.size() + 2));
    ends_.reserve(rows + 1);
  }

 private:
  std::string text_;
  std::vector<std::size_t> ends_{0};
};

/// What stands for a step in the durations of a trace that counts steps.
inline constexpr std::chrono::milliseconds time_of_one_step{1};

/// A job may not start until another has started or ended. Both are named by their rows.
struct Dependency {
  enum Kind : std::uint8_t { after_start, after_end };

  std::int32_t row = 0;
  std::int32_t on_row = 0;
  Kind kind = after_end;
  bool is_alternative = false;  ///< Of a job's alternatives, one is enough.
  SimTime delay{};
};

/// What else holds a job back once it has been submitted.
struct JobTerms {
  SimTime hold{};             ///< From its submission until it may start.
  std::int32_t array = 0;     ///< Equal for the tasks of one array; 0 for none.
  std::int32_t throttle = 0;  ///< The most tasks of that array that may run at once; 0 for all.
  NameId reservation = 0;     ///< In `Trace::reservations`.
  SimTime recorded_hold{};    ///< From its submission until it was eligible on the real cluster.
};

/// The jobs of a log, apart from any cluster. Read once and shared by all runs.
struct Trace {
  std::vector<Request> requests;  ///< Distinct; a job's `shape` is a place in here.
  /// In arrival order, ties in file order. One that never ran, or ran for no time, has no duration: timed modes skip
  /// it.
  std::vector<Submission> jobs;
  JobNames names;
  TextColumn ids;                               ///< By a job's `row`.
  bool has_times = true;                        ///< False for a bare list of requests, which only `fill` can use.
  bool counts_steps = false;                    ///< Durations are training steps, which need `hardware.speeds`.
  std::map<std::string, std::int64_t> skipped;  ///< Rows left out of `jobs`, by reason.
  /// By `row`: how long the job waited on the real cluster. Negative, or past the end, where the log does not say.
  std::vector<SimTime> recorded_waits;
  std::vector<int> batch_sizes;  ///< By `row`: the samples in a training step; 0, or past the end, if not given.
  /// Those of `jobs` that were still waiting when the log was taken. Their recorded waits are those so far.
  std::vector<Job> pending;
  double lost_gpu_hours = 0;  ///< Of the whole log's attempts that ended in a requeue, which are not in `jobs`.
  std::map<std::string, TextColumn, std::less<>> extras;  ///< Further columns that were asked for, by name and `row`.
  std::optional<SimTime> origin;                          ///< If the log has dates: time 0, counted from 1970.
  std::string format;                                     ///< What kind of log it is, in words.
  std::vector<std::string> notes;                         ///< What its reader assumed or left aside.
  /// By `row`; rows past the last have none. A job with terms or dependencies arrives in `jobs` when it was submitted.
  std::vector<JobTerms> terms;
  std::vector<Dependency> dependencies;
  Names reservations;

  /// The log's id, or else the number of the row, from 1.
  std::string id_of(std::int32_t row) const {
    return ids[row].empty() ? std::to_string(row + 1) : std::string(ids[row]);
  }
  int batch_size(std::int32_t row) const { return row < std::ssize(batch_sizes) ? batch_sizes[row] : 0; }
  std::optional<SimTime> recorded_wait(std::int32_t row) const {
    const bool known = row >= 0 && row < std::ssize(recorded_waits) && recorded_waits[row] >= SimTime{};
    return known ? std::optional(recorded_waits[row]) : std::nullopt;
  }
  /// When one of `jobs` became eligible on the real cluster. Its recorded wait counts from then.
  SimTime recorded_eligible(const Job& job) const {
    return job.arrival + (job.row >= 0 && job.row < std::ssize(terms) ? terms[job.row].recorded_hold : SimTime{});
  }
};

}  // namespace farm
