#include "experiments/traces/job_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/model/errors.hpp"
#include "experiments/text/dates.hpp"
#include "experiments/traces/formats/job_formats.hpp"
#include "experiments/traces/formats/philly.hpp"
#include "experiments/traces/formats/unread_logs.hpp"

namespace farm::experiments::traces {
namespace {

constexpr int most_workers = 1'000'000'000;

namespace job_field {
enum Place : std::size_t {
  id,
  arrival,
  duration,
  start,
  end,
  wait,
  gpus,
  gpu_memory,
  cpus,
  memory,
  workers,
  models,
  accelerator,
  pool,
  estimate,
  limit,
  priority,
  type,
  user,
  project,
  qos,
  job_class,
  global_batch,
  profile,
  min_gpus,
  max_gpus
};
}  // namespace job_field

/// In the order of `job_field::Place`.
constexpr auto job_fields = std::to_array<Field>({{"id"},
                                                  {"arrival", Kind::moment},
                                                  {"duration", Kind::span},
                                                  {"start", Kind::moment},
                                                  {"end", Kind::moment},
                                                  {"wait", Kind::span},
                                                  {"gpus", Kind::amount},
                                                  {"gpu_memory", Kind::memory},
                                                  {"cpus", Kind::amount},
                                                  {"memory", Kind::memory},
                                                  {"workers", Kind::number},
                                                  {"models"},
                                                  {"accelerator"},
                                                  {"pool"},
                                                  {"estimate", Kind::span},
                                                  {"limit", Kind::span},
                                                  {"priority", Kind::number},
                                                  {"type"},
                                                  {"user"},
                                                  {"project"},
                                                  {"qos"},
                                                  {"class"},
                                                  {"global_batch", Kind::number},
                                                  {"profile"},
                                                  {"min_gpus", Kind::number},
                                                  {"max_gpus", Kind::number}});

std::vector<const TableLayout*> job_layouts() {
  std::vector<const TableLayout*> layouts;
  for (const JobFormat& format : job_formats()) layouts.push_back(&format.layout);
  return layouts;
}

const JobFormat& format_of(Table& table, const ReadOptions& options) {
  flatten_philly_log(table);
  try {
    return job_formats()[recognise(table, job_layouts(), job_fields, options)];
  } catch (const InputError& error) {
    const bool is_users_table = options.columns.contains("arrival") || options.format == "csv";
    if (error.detail().key.empty() && !is_users_table) refuse_unread_log(table.beginning(), table.name());
    throw;
  }
}

/// What a job is confined to. A data frame's word for an empty cell would confine it to nodes that do not exist.
std::string_view constraint_in(const ColumnReader& column) {
  const std::string_view name = column.name();
  const auto is_name = [&](std::string_view word) { return same_but_for_case(name, word); };
  return name.size() <= 4 && (is_name("n/a") || is_name("nan") || is_name("none") || is_name("null")) ? "" : name;
}

int priority_in(const ColumnReader& column, bool is_strict) {
  constexpr double largest = std::numeric_limits<std::int32_t>::max();
  const double value = column.number().value_or(0);
  const int whole = static_cast<int>(std::clamp(value, -largest, largest));
  if (is_strict && whole != value) column.fail(fmt::format("is not a whole number within {:.0f} of 0", largest));
  return whole;
}

std::optional<MigRequest> profile_in(const ColumnReader& column) {
  if (column.name().empty()) return std::nullopt;
  const std::optional<MigRequest> asked = parse_mig_profile(column.name());
  if (!asked) column.fail("is no MIG profile", std::string(mig_profile_advice));
  return asked;
}

void check_range(const JobRecord& job, const Table& table) {
  const bool is_whole = job.gpus >= std::max(job.workers, 1) * one_gpu;
  if (is_whole && job.min_gpus * one_gpu <= job.gpus && (job.max_gpus == 0 || job.gpus <= job.max_gpus * one_gpu))
    return;
  table.fail(is_whole ? fmt::format("the job's {} GPUs are not between its min_gpus and max_gpus", to_gpus(job.gpus))
                      : "the job has min_gpus or max_gpus, but no whole GPUs",
             "gpus is the size at which its duration holds; leave the other two empty for a rigid job");
}

/// The text or number that `where:` tests a field by; nothing for a field that it cannot test.
std::optional<std::pair<std::string_view, std::optional<double>>> tested_value(const JobRecord& job,
                                                                               std::size_t field) {
  switch (field) {
    case job_field::gpus: return {{{}, to_gpus(job.gpus)}};
    case job_field::duration: return {{{}, to_seconds(job.duration.value_or(SimTime{}))}};
    case job_field::workers: return {{{}, job.workers}};
    case job_field::user: return {{job.user, {}}};
    case job_field::project: return {{job.project, {}}};
    case job_field::qos: return {{job.qos, {}}};
    case job_field::pool: return {{job.pool, {}}};
    default: return std::nullopt;
  }
}

}  // namespace

JobReader::JobReader(const std::filesystem::path& path, const ReadOptions& options)
    : options_(options),
      table_(path, most_trace_jobs),
      format_(format_of(table_, options)),
      columns_(table_, options) {}

void JobReader::bind(bool as_parts) {
  columns_.spelling.allows_negative = format_.has_gaps;
  per_worker_ = format_.per_worker || (options_.per_worker && !as_parts);
  declared_ = columns_.bind_declared(format_.layout, job_fields, !as_parts);
  if (format_.prepare != nullptr) refine_ = format_.prepare(columns_);
  if (as_parts) return;
  chosen_ = columns_.bind_chosen(job_fields);
  for (const std::string& name : options_.extra_columns) extras_.push_back(columns_.require(name, "extra_columns"));
  bind_filters();
  check_fields();
}

void JobReader::bind_filters() {
  for (const auto& [name, texts] : options_.where) {
    const std::size_t field = std::ranges::find(job_fields, name, &Field::name) - job_fields.begin();
    // Amounts are tested as farm reads them, whatever unit the file has.
    if (tested_value({}, field) && (job_fields[field].kind != Kind::text || !columns_.find(name).exists())) {
      field_filters_.push_back({field, Conditions(name, texts, job_fields[field].kind)});
    } else {
      column_filters_.push_back({columns_.require(name, "where"), Conditions(name, texts)});
    }
  }
}

bool JobReader::is_bound(std::size_t field) const {
  const auto binds = [&](const Columns::Bound& bound) { return bound.field == field && bound.column.exists(); };
  return std::ranges::any_of(declared_, binds) || std::ranges::any_of(chosen_, binds);
}

void JobReader::check_fields() {
  has_times_ = is_bound(job_field::arrival);
  const bool has_run_times =
      is_bound(job_field::duration) || (has_times_ && is_bound(job_field::global_batch)) ||
      (is_bound(job_field::end) && (is_bound(job_field::start) || format_.role != JobFormat::Role::jobs));
  if (has_times_ && !has_run_times) {
    table_.fail("the header has no column \"duration\", nor columns for both the start and the end",
                "name the file's column for it, as in columns: {duration: NAME}");
  }
  if (!has_times_ && has_run_times) {
    table_.fail("the header has no column \"arrival\"",
                "name the file's column for it, as in columns: {arrival: NAME}, or give columns: {arrival: =0}");
  }
  may_be_day_numbers_ = has_times_ && !options_.units.contains("arrival");
}

bool JobReader::next(JobRecord& job) {
  if (!table_.next()) {
    if (may_be_day_numbers_ && has_day_fractions_ && clock() == Clock::numbers) {
      throw InputError(
          "the arrivals look like a spreadsheet's day numbers, such as 45293.5 for noon on 2024-01-02",
          {.place = table_.name(), .advice = "save them as dates, or give units: {arrival: d} or {arrival: s}"});
    }
    return false;
  }
  static_cast<JobFigures&>(job) = blank_;
  for (ColumnFilter& filter : column_filters_) {
    if (filter.conditions.admit(filter.column)) continue;
    job.skip = "left out by where";
    return true;
  }
  for (const Columns::Bound& bound : declared_) read(bound, job);
  if (refine_) refine_(job);
  for (const Columns::Bound& bound : chosen_) read(bound, job);
  if (per_worker_ && job.workers > 1) {
    if (std::max({job.gpus, job.cpus, job.memory}) > unlimited / job.workers)
      table_.fail("the job is too large to count");
    job.gpus *= job.workers;
    job.cpus *= job.workers;
    job.memory *= job.workers;
  }
  if (job.profile) count_instances(job, *job.profile);
  return true;
}

void JobReader::count_instances(JobRecord& job, const MigRequest& profile) const {
  const Milli count = job.gpus / one_gpu;
  if (count < 1 || count > most_workers || job.gpus % one_gpu != 0 || (job.workers > 0 && job.workers != count)) {
    table_.fail(fmt::format("the job has a MIG profile and {} GPUs", to_gpus(job.gpus)),
                "with a profile, gpus is the number of instances, and each is one worker");
  }
  if (count > 1) job.workers = static_cast<int>(count);
  job.gpus = count * profile.share;
  job.gpu_memory = std::max(job.gpu_memory, profile.gpu_memory);
}

void JobReader::read(const Columns::Bound& bound, JobRecord& job) {
  const ColumnReader& column = bound.column;
  const auto refuse_gap = [&] {
    if (!format_.has_gaps)
      column.fail("is not a value", "every job needs one; fill it in, or leave the row out with where:");
  };
  switch (static_cast<job_field::Place>(bound.field)) {
    case job_field::id: job.id = column.name(); break;
    case job_field::arrival:
      if (!column.read_moment(job.arrival)) refuse_gap();
      may_be_day_numbers_ = may_be_day_numbers_ && holds_only(column.text(), "0123456789.,");
      break;
    case job_field::duration:  // Only an empty run time means that the job never ran.
      if (!column.read_span(job.duration) && !column.text().empty()) refuse_gap();
      break;
    case job_field::start: column.read_moment(job.start); break;
    case job_field::end: column.read_moment(job.end); break;
    case job_field::wait: column.read_span(job.wait); break;
    case job_field::gpus:
      if (!column.read_amount(job.gpus)) refuse_gap();
      break;
    case job_field::gpu_memory: job.gpu_memory = column.memory().value_or(0); break;
    case job_field::cpus: column.read_amount(job.cpus); break;
    case job_field::memory: job.memory = column.memory().value_or(0); break;
    case job_field::workers: job.workers = column.count(most_workers).value_or(0); break;
    case job_field::models: job.models = constraint_in(column); break;
    case job_field::accelerator:
      job.accelerator = column.is_second_of("gpu", "npu") ? Accelerator::npu : Accelerator::gpu;
      break;
    case job_field::pool: job.pool = constraint_in(column); break;
    case job_field::estimate: column.read_span(job.estimate); break;
    case job_field::limit: column.read_span(job.limit); break;
    case job_field::priority: job.priority = priority_in(column, format_.is_users_own()); break;
    case job_field::type:
      job.type = column.is_second_of("training", "inference") ? JobType::inference : JobType::training;
      break;
    case job_field::user: job.user = column.name(); break;
    case job_field::project: job.project = column.name(); break;
    case job_field::qos: job.qos = column.name(); break;
    case job_field::job_class: job.job_class = column.name(); break;
    case job_field::global_batch: job.global_batch = column.count(std::numeric_limits<int>::max()).value_or(0); break;
    case job_field::profile: job.profile = profile_in(column); break;
    case job_field::min_gpus: job.min_gpus = column.count(most_gpus).value_or(0); break;
    case job_field::max_gpus: job.max_gpus = column.count(most_gpus).value_or(0); break;
  }
}

void JobReader::complete(JobRecord& job) {
  if (has_times_ && !job.arrival) {
    job.skip = "with no time of arrival";
    return;
  }
  if (job.wait && !job.duration && !job.start && format_.is_users_own()) job.state = RowState::pending;
  if (job.start) {
    if (!job.duration && job.end) job.duration = *job.end - *job.start;
    if (!job.wait && job.arrival) job.wait = *job.start - *job.arrival;
    if (job.duration.value_or(SimTime{}) < SimTime{} && format_.is_users_own())
      table_.fail("the job ends before it starts");
  }
  if (may_be_day_numbers_) {
    may_be_day_numbers_ = could_be_day_number(*job.arrival);
    has_day_fractions_ |= *job.arrival % std::chrono::seconds{1} != SimTime{};
  }
  if (!job.profile && (job.workers > 1 || job.gpus % one_gpu != 0)) fit_to_workers(job);
  if (job.min_gpus > 0 || job.max_gpus > 0) check_range(job, table_);
  for (FieldFilter& filter : field_filters_) {
    const auto value = tested_value(job, filter.field);
    if (!filter.conditions.admit(value->first, value->second)) job.skip = "left out by where";
  }
  if (job.skip.empty()) tally(job);
}

void JobReader::tally(const JobRecord& job) {
  has_gpus_ |= job.gpus > 0;
  if (!job.cluster.empty() && job.cluster != cluster_) keep_to_one_cluster(job.cluster);
  if (job.allocated_gpus == 0 || !job.duration) return;
  work_ += static_cast<double>(job.gpus) * static_cast<double>(job.duration->count());
  allocated_work_ += static_cast<double>(job.allocated_gpus) * static_cast<double>(job.duration->count());
}

void JobReader::keep_to_one_cluster(std::string_view cluster) {
  const auto is_on_cluster = [](const auto& condition) { return same_but_for_case(condition.first, "Cluster"); };
  if (!cluster_.empty() && std::ranges::none_of(options_.where, is_on_cluster)) {
    table_.fail(
        fmt::format("the log has jobs of the clusters {} and {}", in_quotes(cluster_), in_quotes(cluster)),
        fmt::format("choose one with where: {{Cluster: {}}}, or list several there to pool their jobs", cluster_));
  }
  cluster_ = cluster;
}

void JobReader::fit_to_workers(JobRecord& job) const {
  const Milli workers = std::max(job.workers, 1);
  const bool are_shares = job.gpus < workers * one_gpu && job.gpus >= workers;
  if (job.gpus % (workers * one_gpu) == 0 || (are_shares && !format_.has_whole_gpus)) return;
  if (job.one_worker_per_node && job.gpus % one_gpu == 0 && job.gpus > workers * one_gpu) return;
  if (format_.is_users_own()) {
    table_.fail(workers == 1 ? fmt::format("the job has {} GPUs, which is neither below 1 nor whole", to_gpus(job.gpus))
                             : fmt::format("{} GPUs do not split evenly over {} workers", to_gpus(job.gpus), workers),
                "each worker takes a share of one GPU or a whole number of them; gpus is the job's total");
  }
  if (job.gpus % one_gpu != 0) {
    job.gpus = (job.gpus / (workers * one_gpu) + 1) * workers * one_gpu;
    job.remark = "have their GPUs rounded up to a whole number for each worker";
    return;
  }
  const Milli gpus = job.gpus / one_gpu;
  Milli each = std::clamp<Milli>(gpus / workers, 1, most_gpus_per_node);
  while (gpus % each != 0) --each;
  job.workers = static_cast<int>(std::min<Milli>(gpus / each, most_workers));
  job.remark = "had unequal numbers of GPUs on their nodes, and are split into equal workers";
}

std::vector<std::string> JobReader::notes() const {
  std::vector<std::string> notes = columns_.notes(format_.layout);
  if (!has_gpus_ && !format_.without_gpus.empty()) {
    notes.push_back(fmt::format("no job has a GPU; {}", format_.without_gpus));
  }
  if (std::abs(work_ - allocated_work_) > 0.01 * allocated_work_) {
    notes.push_back(
        fmt::format("jobs have the processors that they asked for, which make {:.0f}% of the processor-hours "
                    "allocated; columns: {{gpus: processors}} gives them those allocated",
                    100 * work_ / allocated_work_));
  }
  const auto note_unmatched = [&](const Conditions& conditions) {
    for (std::string& note : conditions.notes()) notes.push_back(std::move(note));
  };
  for (const ColumnFilter& filter : column_filters_) note_unmatched(filter.conditions);
  for (const FieldFilter& filter : field_filters_) note_unmatched(filter.conditions);
  return notes;
}

}  // namespace farm::experiments::traces
