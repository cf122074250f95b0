#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <list>

#include "engine/model/errors.hpp"
#include "experiments/traces/fetch/catalogue.hpp"
#include "experiments/traces/job_reader.hpp"
#include "experiments/traces/read.hpp"
#include "experiments/traces/shaping.hpp"
#include "experiments/traces/trace_builder.hpp"

namespace farm::experiments {
namespace traces {
namespace {

/// What tables of tasks, workers or GPUs add up to for each job.
class JobParts {
 public:
  bool is_empty() const { return sums_.empty(); }

  void read(JobReader& reader) {
    reader.bind(true);
    for (JobRecord part; reader.next(part);) {
      const std::int32_t job = ids_.add(key_of(part.id));
      sums_.resize(ids_.size());
      add(part, sums_[job]);
    }
  }

  /// False if no part is the job's.
  bool apply(JobRecord& job, bool with_sizes) const {
    const auto found = ids_.find(key_of(job.id));
    if (!found) return false;
    const Sum& sum = sums_[*found];
    job.gpu_memory = sum.gpu_memory;
    if (!with_sizes) return true;
    job.gpus = sum.gpus;
    job.cpus = sum.cpus;
    job.memory = sum.memory;
    job.workers = static_cast<int>(std::min<std::int64_t>(sum.workers, most_gpus));
    if (sum.start != never) job.start = sum.start;
    if (sum.end != -never) job.end = sum.end;
    return true;
  }

 private:
  struct Sum {
    Milli gpus = 0;
    Milli cpus = 0;
    MiB memory = 0;
    MiB gpu_memory = 0;
    std::int64_t workers = 0;
    SimTime start = never;
    SimTime end = -never;
  };

  /// A data frame may have turned the id 12 into 12.0 in one of the tables.
  static std::string_view key_of(std::string_view id) { return id.ends_with(".0") ? id.substr(0, id.size() - 2) : id; }

  // A job's workers are alike, so where it has parts with GPUs, only those count.
  static void add(const JobRecord& part, Sum& sum) {
    sum.gpu_memory = std::max(sum.gpu_memory, part.gpu_memory);
    sum.start = std::min(sum.start, part.start.value_or(never));
    sum.end = std::max(sum.end, part.end.value_or(-never));
    if (part.gpus == 0 && sum.gpus > 0) return;
    if (part.gpus > 0 && sum.gpus == 0) sum.cpus = sum.memory = sum.workers = 0;
    sum.gpus = std::min(sum.gpus + part.gpus, unlimited);
    sum.cpus = std::min(sum.cpus + part.cpus, unlimited);
    sum.memory = std::min(sum.memory + part.memory, unlimited);
    sum.workers += part.workers;
  }

  KeyIndex ids_;
  std::vector<Sum> sums_;
};

/// Whether a number of seconds reads as a day from 20000101 to 20491231.
bool looks_like_a_date(SimTime arrival) {
  const std::int64_t number = arrival.count() / 1'000'000;
  const std::int64_t month = number / 100 % 100;
  return arrival.count() % 1'000'000 == 0 && number / 10'000 >= 2000 && number / 10'000 < 2050 && month >= 1 &&
         month <= 12 && number % 100 >= 1 && number % 100 <= 31;
}

class TraceReading {
 public:
  explicit TraceReading(const TraceInput& input) : builder_(input.options.extra_columns) {
    for (const auto& [label, path] : input.files) readers_.emplace_back(path, input.options);
    if (readers_.empty()) throw InputError("the trace names no file");
  }

  Trace run() && {
    readers_.remove_if([&](JobReader& reader) {
      if (!is_parts(reader)) return false;
      parts_.read(reader);
      return true;
    });
    for (JobReader& reader : readers_) read_jobs(reader);
    const JobReader& first = readers_.front();
    Trace trace = std::move(builder_).finish(clock_ == Clock::local_dates || clock_ == Clock::zoned_dates);
    trace.has_times = first.has_times();
    trace.counts_steps = first.format().counts_steps;
    trace.format = first.format().layout.title;
    trace.notes.insert(trace.notes.end(), notes_.begin(), notes_.end());
    if (trace.jobs.empty()) {
      std::string found = "the trace has no jobs";
      for (const auto& [reason, count] : trace.skipped) found += fmt::format("; rows {}: {}", reason, count);
      throw InputError(found, {.place = first.table().name(), .advice = fmt::format("{}", fmt::join(notes_, "; "))});
    }
    return trace;
  }

 private:
  using Role = JobFormat::Role;

  static bool holds_parts(const JobReader& reader) {
    return reader.format().role == Role::parts || reader.format().role == Role::parts_or_jobs;
  }

  bool is_parts(const JobReader& reader) const {
    if (!holds_parts(reader)) return false;
    const bool has_job_table = std::ranges::any_of(readers_, [&](const JobReader& other) {
      return !holds_parts(other) && other.format().layout.name == reader.format().layout.name;
    });
    if (!has_job_table && reader.format().role == Role::parts) refuse_alone(reader, "its job table");
    return has_job_table;
  }

  [[noreturn]] static void refuse_alone(const JobReader& reader, std::string_view other) {
    throw InputError(
        fmt::format("the {} needs {} too", reader.format().layout.title, other),
        {.place = reader.table().name(), .advice = "give both files, as in trace: {jobs: FILE, parts: FILE}"});
  }

  void read_jobs(JobReader& reader) {
    const bool needs_parts = reader.format().role == Role::needs_parts;
    if (needs_parts && parts_.is_empty()) refuse_alone(reader, "the table of its tasks or workers");
    reader.bind(false);
    std::int64_t joined = 0;
    for (JobRecord job; reader.next(job); builder_.add(job, reader)) {
      if (!job.skip.empty()) continue;
      if (!parts_.is_empty() && parts_.apply(job, needs_parts)) {
        ++joined;
      } else if (needs_parts) {
        job.skip = "with no tasks or workers";
        continue;
      }
      reader.complete(job);
    }
    builder_.end_log();
    if (!parts_.is_empty() && !needs_parts) notes_.push_back(fmt::format("jobs with measured GPU memory: {}", joined));
    if (holds_parts(reader))
      notes_.emplace_back("without the job table, each task is a job that arrives at its launch");
    for (const std::string& note : reader.notes()) {
      if (std::ranges::find(notes_, note) == notes_.end()) notes_.push_back(note);
    }
    if (clock_ == Clock::unknown) clock_ = reader.clock();
    if ((reader.clock() != clock_ && reader.clock() != Clock::unknown) ||
        reader.has_times() != readers_.front().has_times() ||
        reader.format().counts_steps != readers_.front().format().counts_steps) {
      throw InputError(
          fmt::format("this file and {} write their times in different ways", readers_.front().table().name()),
          {.place = reader.table().name(), .advice = "logs can be merged only if they share a clock"});
    }
  }

  std::list<JobReader> readers_;
  JobParts parts_;
  TraceBuilder builder_;
  Clock clock_ = Clock::unknown;
  std::vector<std::string> notes_;
};

}  // namespace
}  // namespace traces

Trace read_trace(const TraceInput& input) {
  Trace trace = traces::TraceReading(input).run();
  if (!trace.origin && !input.options.units.contains("arrival") &&
      std::ranges::all_of(trace.jobs, traces::looks_like_a_date, &Submission::arrival)) {
    throw InputError("the arrivals look like dates, such as 20240131",
                     {.place = input.files.begin()->second.string(),
                      .advice = R"(give date_format: "%Y%m%d", or units: {arrival: s})"});
  }
  for (const auto& [label, path] : input.files) {
    if (const auto note = traces::note_on_sample(path)) trace.notes.push_back(*note);
  }
  traces::shape(trace, input.shaping);
  return trace;
}

}  // namespace farm::experiments
