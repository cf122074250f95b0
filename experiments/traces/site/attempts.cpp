#include "experiments/traces/site/attempts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <span>
#include <string>
#include <tuple>

namespace farm::experiments::traces {
namespace {

/// After this long without an event, a log has no more to say of a job.
constexpr SimTime longest_silence = std::chrono::days{30};

/// The waiting tasks of an array, "7_[3-9%2]", go by the first of them, whose row in a later export replaces theirs.
std::string first_task_of(std::string_view id) {
  const std::size_t bracket = id.find('[');
  const std::string_view tasks = id.substr(bracket + 1);
  return fmt::format("{}{}", id.substr(0, bracket), tasks.substr(0, tasks.find_first_not_of("0123456789")));
}

/// Clocks go back early on a Sunday.
bool may_be_in_repeated_hour(SimTime moment) {
  using namespace std::chrono;
  const days day = floor<days>(moment);
  return weekday(sys_days(day)) == Sunday && moment - day < hours{4};
}

}  // namespace

class Attempts::Joiner {
 public:
  Joiner(Trace& trace, JoinedRows& joined) : trace_(trace), joined_(joined) {}

  /// Of the rows for one attempt, keeps the one that has seen most of it.
  void drop_repeats(std::vector<Row>& rows) {
    const auto attempt = [](const Row& row) { return std::tuple(row.id, row.cluster, row.user, row.submit); };
    std::ranges::sort(rows, {}, [&](const Row& row) {
      return std::tuple(attempt(row), row.start, row.end == never, -job_of(row).duration, -row.row);
    });
    std::size_t kept = 0;
    for (const Row& row : rows) {
      if (kept > 0 && attempt(rows[kept - 1]) == attempt(row) &&
          (row.start == never || row.start == rows[kept - 1].start)) {
        drop(row, "that repeat another row");
      } else {
        rows[kept++] = row;
      }
    }
    rows.resize(kept);
  }

  /// A log does not say when it was taken. That was no earlier than its last event, or than its running jobs show.
  void settle_running_jobs(std::vector<Row>& rows, SimTime largest_limit) {
    SimTime last_event = -never;
    for (const Row& row : rows) {
      for (const SimTime moment : {row.submit, row.start, row.end}) {
        if (moment != never) last_event = std::max(last_event, moment);
      }
    }
    taken_at_ = last_event;
    for (Row& row : rows) {
      if (row.state != RowState::running) continue;
      Submission& job = job_of(row);
      if (job.duration == SimTime{}) job.duration = std::min(last_event - row.start, job.limit);
      if (job.limit == never && row.start + job.duration > last_event + longest_silence) {
        job.duration = std::min(job.duration, largest_limit > SimTime{} ? largest_limit : last_event - row.start);
        row.remark = "have no limit and no end a month after the log's last event, and are cut as orphaned records";
      } else {
        taken_at_ = std::max(taken_at_, row.start + job.duration);
        row.remark = "had no end yet, and count with their time so far";
      }
    }
  }

  /// Takes rows in the order that `drop_repeats` leaves.
  void join_jobs(std::span<Row> rows) {
    int uses_of_id = 0;
    for (std::size_t first = 0, end = 1; first < rows.size(); first = end++) {
      while (end < rows.size() && continues(rows[end - 1], rows[end])) ++end;
      if (first == 0 || rows[first - 1].id != rows[first].id) uses_of_id = 0;
      for (const Row& row : join_attempts(rows.subspan(first, end - first))) {
        if (++uses_of_id > 1 && !trace_.ids[row.row].empty()) suffixes_[row.row] = uses_of_id;
        if (!row.remark.empty()) ++joined_.remarks[row.remark];
      }
    }
    if (!suffixes_.empty()) number_repeated_ids();
  }

 private:
  Submission& job_of(const Row& row) { return trace_.jobs[row.row]; }
  SimTime& wait_of(const Row& row) { return trace_.recorded_waits[row.row]; }

  void drop(const Row& row, std::string_view reason) {
    joined_.dropped.push_back(row.row);
    ++joined_.skipped[reason];
  }

  static bool is_resize(const Row& before, const Row& row) {
    return row.start != never && (before.state == RowState::resized || row.start == before.start);
  }

  /// Slurm submits a job again as it requeues it. An id that comes long after its job has ended is another job's.
  bool continues(const Row& before, const Row& row) {
    if (std::tie(before.id, before.cluster, before.user) != std::tie(row.id, row.cluster, row.user)) return false;
    if (is_resize(before, row)) return true;
    if (before.state == RowState::interrupted || before.end == never) {
      const SimTime last_seen = before.start == never ? before.submit : before.start + job_of(before).duration;
      return row.submit - last_seen <= longest_silence;
    }
    const SimTime longest_gap = std::chrono::minutes{before.state == RowState::ended ? 10 : 24 * 60};
    return row.start >= before.end && row.submit - before.end <= longest_gap;
  }

  /// Gives the rows that remain: the last attempt that ran, which has a row for each size that it had.
  std::span<Row> join_attempts(std::span<Row> rows) {
    std::size_t first = 0;
    std::size_t end = 1;
    for (std::size_t place = 0; place < rows.size(); ++place) {
      const bool is_later_size = place > 0 && is_resize(rows[place - 1], rows[place]);
      if (is_later_size) {
        keep_time_since_resize(rows[place]);
      } else {
        settle_wait(rows[place]);
      }
      if (rows[place].start == never || (job_of(rows[place]).duration == SimTime{} && !is_later_size)) continue;
      if (!is_later_size) first = place;
      end = place + 1;
    }
    for (const Row& row : rows.first(first)) {
      const Submission& job = job_of(row);
      trace_.lost_gpu_hours += to_gpus(trace_.requests[job.shape].gpus) * to_seconds(job.duration) / 3600;
      drop(row, "that are earlier attempts of requeued jobs");
    }
    for (const Row& row : rows.subspan(end)) drop(row, "that are attempts of requeued jobs which did not run");
    job_of(rows[first]).arrival = job_of(rows[0]).arrival;
    wait_of(rows[first]) = wait_of(rows[0]);
    if (!joined_.submits.empty()) joined_.submits[rows[first].row] = rows[0].submit;
    if (rows[first].state == RowState::pending && wait_of(rows[first]) >= SimTime{}) {
      trace_.pending.push_back(job_of(rows[first]));
    }
    return rows.subspan(first, end - first);
  }

  /// The row after a resize is submitted at that moment, but may have the first start and the whole run time.
  void keep_time_since_resize(Row& row) {
    Submission& job = job_of(row);
    const SimTime resized_at = std::max(row.start, row.submit);
    const SimTime end = row.end != never ? row.end : row.start + job.duration;
    job.duration = std::clamp(end - resized_at, SimTime{}, job.duration);
    job.arrival = resized_at;
    wait_of(row) = SimTime{-1};
    row.remark = "are the rest of a resized job, and arrive at the resize";
  }

  void settle_wait(const Row& row) {
    constexpr SimTime hour = std::chrono::hours{1};
    SimTime& wait = wait_of(row);
    if (row.state == RowState::pending) {
      wait = taken_at_ - job_of(row).arrival;
    } else if (row.start < row.submit && wait >= -hour && may_be_in_repeated_hour(row.start)) {
      wait += hour;
    } else if (row.start < row.submit) {  // It was resized, and the export lacks its first row.
      job_of(row).arrival = row.start;
    }
  }

  void number_repeated_ids() {
    TextColumn ids;
    for (std::int32_t row = 0; row < static_cast<std::int32_t>(trace_.ids.size()); ++row) {
      const auto suffix = suffixes_.find(row);
      ids.push_back(suffix == suffixes_.end() ? trace_.ids[row]
                                              : fmt::format("{}#{}", trace_.ids[row], suffix->second));
    }
    trace_.ids = std::move(ids);
  }

  Trace& trace_;
  JoinedRows& joined_;
  SimTime taken_at_{};
  std::map<std::int32_t, int> suffixes_;  ///< By row.
};

void Attempts::add(const JobRecord& record, const Job& job) {
  rows_.push_back(
      {.id = record.slurm_id.ends_with(']') ? ids_.add(first_task_of(record.slurm_id)) : ids_.add(record.slurm_id),
       .cluster = clusters_.add(record.cluster),
       .user = job.user,
       .row = job.row,
       .submit = record.submit,
       .start = record.start.value_or(never),
       .end = record.end.value_or(never),
       .state = record.state,
       .remark = record.remark});
}

void Attempts::join(Trace& trace, SimTime largest_limit, JoinedRows& joined) {
  if (rows_.empty()) return;
  trace.recorded_waits.resize(trace.jobs.size(), SimTime{-1});
  Joiner joiner(trace, joined);
  joiner.drop_repeats(rows_);
  joiner.settle_running_jobs(rows_, largest_limit);
  joiner.join_jobs(rows_);
}

}  // namespace farm::experiments::traces
