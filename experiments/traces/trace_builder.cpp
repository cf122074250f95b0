#include "experiments/traces/trace_builder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <tuple>

#include "analysis/statistics/readable.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/traces/shaping.hpp"

namespace farm::experiments::traces {
namespace {

/// Names go into results files, whose readers fail on text that is not UTF-8.
void require_utf8(std::string_view name, const Table& table) {
  namespace utf = boost::locale::utf;
  char all_bits = 0;
  for (const char letter : name) all_bits = static_cast<char>(all_bits | letter);
  if ((all_bits & 0x80) == 0) return;
  for (auto at = name.begin(); at != name.end();) {
    if (utf::is_valid_codepoint(utf::utf_traits<char>::decode(at, name.end()))) continue;
    table.fail(fmt::format("{} is not UTF-8 text", in_quotes(name)), "save the file as CSV in UTF-8");
  }
}

}  // namespace

TraceBuilder::TraceBuilder(const std::vector<std::string>& extra_columns) {
  for (const std::string& name : extra_columns) {
    const auto [column, is_new] = trace_.extras.try_emplace(name);
    extras_.push_back(is_new ? &column->second : nullptr);
  }
}

void TraceBuilder::add(const JobRecord& record, const JobReader& reader) {
  if (!record.skip.empty()) {
    ++rows_.skipped[record.skip];
    return;
  }
  if (trace_.jobs.size() == trace_.jobs.capacity()) make_room(reader.table());
  for (const std::string_view name : {record.id, record.user, record.project, record.qos, record.job_class}) {
    if (!name.empty()) require_utf8(name, reader.table());
  }
  if (!record.id.empty()) set_id(record.id);
  const auto positive = [](const std::optional<SimTime>& time) {
    return std::max(time.value_or(SimTime{}), SimTime{});
  };
  const auto row = static_cast<std::int32_t>(trace_.jobs.size());
  Submission& job = trace_.jobs.emplace_back();
  job.row = row;
  job.arrival = record.arrival.value_or(SimTime{});
  job.duration = positive(record.duration);
  job.estimate = positive(record.estimate);
  job.limit = positive(record.limit) > SimTime{} ? *record.limit : never;
  job.shape = shape_of(record);
  job.priority = record.priority;
  job.type = record.type;
  job.user = users_.add(record.user);
  job.project = projects_.add(record.project);
  job.qos = qos_.add(record.qos);
  job.job_class = classes_.add(record.job_class);

  if (record.global_batch > 0) {
    trace_.batch_sizes.resize(row);
    trace_.batch_sizes.push_back(record.global_batch);
  }
  if (record.wait) {
    trace_.recorded_waits.resize(row, SimTime{-1});
    trace_.recorded_waits.push_back(*record.wait);
  }
  for (std::size_t extra = 0; extra < extras_.size(); ++extra) {
    if (extras_[extra] != nullptr) extras_[extra]->push_back(reader.extras()[extra].name());
  }
  if (reader.format().has_attempts) {
    attempts_.add(record, job);
    if (record.submitted_with != nullptr) submissions_.add(record, row);
  } else {
    if (!record.remark.empty()) ++rows_.remarks[record.remark];
    if (record.state == RowState::pending) trace_.pending.push_back(job);
    if (record.state == RowState::partial) partial_rows_.push_back(row);
  }
  if (record.is_unlimited) unlimited_rows_.push_back(row);
  if (record.outlives_log && record.start) open_starts_.emplace_back(row, *record.start);
  largest_limit_ = std::max(largest_limit_, job.estimate);
  if (job.arrival == never) return;
  last_moment_ = std::max({last_moment_, job.arrival, positive(record.start), positive(record.end)});
}

// Growing straight to about the final size spares copying the jobs, and holding them twice meanwhile.
void TraceBuilder::make_room(const Table& table) {
  const auto rows = static_cast<double>(trace_.jobs.size());
  if (rows >= most_trace_jobs) table.fail(fmt::format("the trace is over the limit of {} jobs", most_trace_jobs));
  const double expected = std::clamp(1.15 * rows / table.share_read(), 1.5 * rows, std::max(4 * rows, 16e6));
  const auto room = static_cast<std::size_t>(std::clamp<double>(expected, 1024, most_trace_jobs));
  trace_.jobs.reserve(room);
  if (trace_.ids.size() > 0) trace_.ids.reserve(room);
  if (!trace_.recorded_waits.empty()) trace_.recorded_waits.reserve(room);
}

void TraceBuilder::set_id(std::string_view id) {
  while (trace_.ids.size() < trace_.jobs.size()) trace_.ids.push_back("");
  trace_.ids.push_back(id);
}

// A job's parts add up to it, unless it also has a row for the whole.
void TraceBuilder::end_log() {
  struct Whole {
    std::int32_t row;
    bool is_sum;
  };
  auto& jobs = trace_.jobs;
  std::map<std::string_view, Whole> wholes;
  for (const std::int32_t row : partial_rows_) {
    if (jobs[row].arrival != never) wholes.try_emplace(trace_.ids[row], Whole{row, true});
  }
  for (std::int32_t row = first_row_of_log_; row < std::ssize(jobs) && !partial_rows_.empty(); ++row) {
    const auto whole = wholes.find(trace_.ids[row]);
    if (whole != wholes.end() && !std::ranges::binary_search(partial_rows_, row)) whole->second = {row, false};
  }
  for (const std::int32_t row : partial_rows_) {
    const auto whole = wholes.find(trace_.ids[row]);
    if (whole != wholes.end() && whole->second.row == row) continue;
    rows_.dropped.push_back(row);
    ++rows_.skipped[whole == wholes.end() ? "with no time of arrival" : "that are parts of a job in another row"];
    if (whole == wholes.end() || !whole->second.is_sum) continue;
    SimTime& duration = jobs[whole->second.row].duration;
    duration = std::min(duration + jobs[row].duration, longest_time);
  }
  partial_rows_.clear();
  first_row_of_log_ = static_cast<std::int32_t>(jobs.size());
}

NameId TraceBuilder::model_list_of(std::string_view models) {
  const auto spelling = static_cast<std::size_t>(model_spellings_.add(models));
  if (spelling == list_by_spelling_.size()) {
    list_by_spelling_.push_back(model_lists_.add(fmt::format("{}", fmt::join(split_list(models), "|"))));
  }
  return list_by_spelling_[spelling];
}

ShapeId TraceBuilder::shape_of(const JobRecord& record) {
  const NameId models = record.models.empty() ? 0 : model_list_of(record.models);
  const RequestKey key{record.gpus,
                       record.gpu_memory,
                       record.cpus,
                       record.memory,
                       std::int64_t{constraints_.add(record.constraint)} << 34 | std::int64_t{record.workers} << 2 |
                           (record.one_worker_per_node ? 2 : 0) | static_cast<int>(record.accelerator),
                       std::int64_t{models} << 32 | pools_.add(record.pool),
                       std::int64_t{record.min_gpus} << 32 | record.max_gpus};
  std::uint64_t mixed = 0;
  for (const std::int64_t part : key) mixed = 31 * mixed + static_cast<std::uint64_t>(part);
  RecentRequest& recent = recent_requests_[mixed * 0x9E3779B97F4A7C15 >> 54];
  const auto as_tuple = [](const RequestKey& parts) { return std::tuple_cat(parts); };
  if (as_tuple(key) != as_tuple(recent.key)) recent = {key, look_up_request(key, record)};
  return recent.shape;
}

ShapeId TraceBuilder::look_up_request(RequestKey key, const JobRecord& record) {
  const ShapeId shape = requests_.add({reinterpret_cast<const char*>(key.data()), sizeof key});
  if (shape == std::ssize(trace_.requests)) {
    trace_.requests.push_back({.gpus = record.gpus,
                               .gpu_memory = record.gpu_memory,
                               .cpus = record.cpus,
                               .memory = record.memory,
                               .workers = record.workers,
                               .models = split_list(record.models),
                               .pool = std::string(record.pool),
                               .accelerator = record.accelerator,
                               .min_gpus = record.min_gpus * one_gpu,
                               .max_gpus = record.max_gpus * one_gpu});
    trace_.requests.back().one_worker_per_node = record.one_worker_per_node;
    trace_.requests.back().constraint = record.constraint;
  }
  return shape;
}

Names TraceBuilder::NameIndex::names() const {
  Names names;
  for (NameId id = 1; id < index.size(); ++id) names.add(index.keys()[id]);
  return names;
}

void TraceBuilder::drop_joined_rows() {
  if (rows_.dropped.empty()) return;
  std::vector<bool> is_dropped(trace_.jobs.size());
  for (const std::int32_t row : rows_.dropped) is_dropped[row] = true;
  std::erase_if(unlimited_rows_, [&](std::int32_t row) { return is_dropped[row]; });
  std::erase_if(trace_.jobs, [&](const Job& job) { return is_dropped[job.row]; });
}

void TraceBuilder::write_notes() {
  if (largest_limit_ > SimTime{} && !unlimited_rows_.empty()) {
    rows_.remarks["have no time limit, and take the log's largest as their estimate"] = std::ssize(unlimited_rows_);
  }
  if (!trace_.pending.empty()) {
    rows_.remarks["were still pending, and count in the recorded wait with their wait so far"] =
        std::ssize(trace_.pending);
  }
  for (const auto& [reason, count] : rows_.skipped) trace_.skipped.emplace(reason, count);
  for (const auto& [remark, count] : rows_.remarks) {
    trace_.notes.push_back(fmt::format("jobs that {}: {}", remark, count));
  }
  if (trace_.lost_gpu_hours > 0) {
    trace_.notes.push_back(fmt::format("GPU-hours lost in the earlier attempts of requeued jobs, and not replayed: {}",
                                       analysis::readable(trace_.lost_gpu_hours)));
  }
}

Trace TraceBuilder::finish(bool has_dates) && {
  auto& jobs = trace_.jobs;
  for (const auto& [row, start] : open_starts_) jobs[row].duration = last_moment_ - start;
  for (const std::int32_t row : unlimited_rows_) {
    jobs[row].estimate = largest_limit_;
    jobs[row].is_unlimited = true;
  }
  if (!submissions_.is_empty()) rows_.submits.assign(jobs.size(), never);
  attempts_.join(trace_, largest_limit_, rows_);
  drop_joined_rows();
  submissions_.settle(trace_, rows_.submits);
  sort_by_arrival(jobs);
  if (has_dates && !jobs.empty()) {
    trace_.origin = jobs.front().arrival;
    for (Job& job : jobs) job.arrival -= *trace_.origin;
    for (Job& job : trace_.pending) job.arrival -= *trace_.origin;
  }
  trace_.names = {users_.names(), projects_.names(), qos_.names(), classes_.names()};
  write_notes();
  return std::move(trace_);
}

}  // namespace farm::experiments::traces
