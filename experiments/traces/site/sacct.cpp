#include "experiments/traces/site/sacct.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <initializer_list>
#include <optional>

#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/traces/site/tres.hpp"
#include "experiments/traces/slurm/sbatch.hpp"

namespace farm::experiments::traces {
namespace {

/// Slurm takes a little while to end a job at its limit. One that ran longer was not held to it.
constexpr SimTime longest_overrun = std::chrono::minutes{5};

ColumnReader first_of(Columns& columns, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (ColumnReader column = columns.find(name); column.exists()) return column;
  }
  return columns.find("");
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view other) { return same_but_for_case(word, other); });
}

/// Clocks go forward early on a Sunday: in March or April, or south of the equator in September or October.
bool spans_spring_sunday(SimTime start, SimTime end) {
  using namespace std::chrono;
  for (sys_days day(ceil<days>(start - hours{4})); day.time_since_epoch() <= end; day += days{1}) {
    const month name = year_month_day(day).month();
    if (weekday(day) == Sunday && (name == March || name == April || name == September || name == October)) return true;
  }
  return false;
}

/// The rules that all of Slurm's logs share.
struct SlurmColumns {
  explicit SlurmColumns(Columns& columns)
      : eligible(first_of(columns, {"Eligible", "time_eligible"})),
        allocated(first_of(columns, {"AllocTRES", "tres_alloc"})),
        requested(first_of(columns, {"ReqTRES", "tres_req"})),
        allocated_gres(first_of(columns, {"AllocGRES", "gres_alloc"})),
        requested_gres(columns.find("ReqGRES")),
        nodes(first_of(columns, {"NNodes", "AllocNodes", "nodes_alloc"})),
        cpus(first_of(columns, {"NCPUS", "AllocCPUS", "cpus_req"})),
        has_chosen_gpus(columns.is_chosen("gpus")) {}

  bool can_tell_gpus() const {
    return has_chosen_gpus || allocated.exists() || requested.exists() || allocated_gres.exists() ||
           requested_gres.exists();
  }

  void read_request(JobRecord& job) const {
    const Tres given = read_tres(allocated);
    const Tres asked = requested.text() == allocated.text() ? given : read_tres(requested);
    const auto count = [](std::int64_t first, std::int64_t second, const ColumnReader& last) {
      return first > 0 ? first : second > 0 ? second : read_slurm_count(last);
    };
    job.cpus = count(given.cpus, asked.cpus, cpus) * one_cpu;
    job.workers = static_cast<int>(count(given.nodes, asked.nodes, nodes));
    // Where memory is not scheduled, none is allocated, and the request shows a whole node's.
    job.memory = given.is_listed ? given.memory : asked.memory;
    job.models = asked.model;
    job.pool = job.pool.substr(0, job.pool.find(','));

    Tres devices = given.gpus > 0 ? given : asked;
    if (devices.gpus == 0) devices = read_job_gres(allocated_gres, 1);
    if (devices.gpus == 0) devices = read_job_gres(requested_gres, std::max(job.workers, 1));
    job.gpus = devices.gpus * one_gpu;
    if (!has_chosen_gpus) job.profile = devices.mig || devices.gpus != asked.gpus ? devices.mig : asked.mig;
    if (job.profile) job.workers = static_cast<int>(devices.gpus);
    if (job.gpus == 0 && given.has_gpu_shares) job.remark = "use GPUs through shard or mps, and count as having none";
  }

  void read_times(JobRecord& job, std::optional<SimTime> limit) const {
    // The database holds 0 for a time that never came.
    if (job.start == SimTime{} && job.arrival > SimTime{}) job.start = job.duration = std::nullopt;
    if (const auto moment = eligible.moment(); moment > job.arrival && (!job.start || moment <= job.start)) {
      job.arrival = moment;
    }
    if (!job.duration && job.start && job.end) job.duration = *job.end - *job.start;
    job.estimate = limit;
    if (limit && job.duration <= *limit + longest_overrun) job.limit = limit;
  }

  ColumnReader eligible, allocated, requested, allocated_gres, requested_gres, nodes, cpus;
  bool has_chosen_gpus;
};

/// Reads what a job was submitted with. The columns count before SubmitLine, which lacks the options in a script.
class SubmitColumns {
 public:
  explicit SubmitColumns(Columns& columns)
      : line_(columns.find("SubmitLine")),
        partition_(columns.find("Partition")),
        constraints_(columns.find("Constraints")),
        reservation_(columns.find("Reservation")),
        raw_id_(columns.find("JobIDRaw")),
        name_(columns.find("JobName")) {}

  void read(JobRecord& job) {
    options_ = parse_sbatch(line_.text());
    const auto either = [&](const ColumnReader& column, std::string_view option) {
      return column.text().empty() ? options_[option] : column.text();
    };
    job.constraint = either(constraints_, "constraint");
    // Once a job has started, Slurm shows only the partition that it got.
    const bool got_one_asked = std::ranges::count(options_.list("partition"), job.pool) > 0;
    job.pool = got_one_asked ? options_["partition"] : partition_.name();
    if (job.models.empty() && !job.profile) job.models = model_asked();
    if (options_.find("nice") != nullptr) job.priority = -count_in(options_["nice"], 100);
    if (job.limit && job.duration) job.limit = std::max(*job.limit, *job.duration);
    if (job.remark.empty() && !options_["nodelist"].empty()) job.remark = "named their nodes, and may run on any";
    std::string_view throttle = options_["array"];
    take_until(throttle, '%');
    with_ = {.raw_id = raw_id_.text(),
             .name = name_.text(),
             .dependency = options_["dependency"],
             .reservation = either(reservation_, "reservation"),
             .throttle = std::max(count_in(throttle, 0), 0),
             .has_own_hold = options_.find("begin") != nullptr || options_.find("hold") != nullptr};
    job.submitted_with = &with_;
  }

 private:
  static int count_in(std::string_view text, int otherwise) {
    return static_cast<int>(std::clamp<std::int64_t>(parse_integer(text).value_or(otherwise), -1e9, 1e9));
  }

  /// ReqTRES names a type of GPU only if the site tracks that type. Empty unless just one is asked for.
  std::string_view model_asked() const {
    for (const char* option : {"gres", "gpus", "gpus-per-node", "gpus-per-task"}) {
      std::string_view list = options_[option];
      if (list.find(',') != std::string_view::npos) continue;
      if (option == std::string_view("gres") && take_until(list, ':') != "gpu") continue;
      const std::string_view model = take_until(list, ':');
      if (!model.empty() && !parse_integer(model) && mig_profile_in(model).empty()) return model;
    }
    return {};
  }

  ColumnReader line_, partition_, constraints_, reservation_, raw_id_, name_;
  SlurmRecord options_;
  SubmittedWith with_;
};

class SacctRules {
 public:
  explicit SacctRules(Columns& columns)
      : slurm_(columns),
        id_(first_of(columns, {"JobID", "JobIDRaw"})),
        submit_(columns.find("Submit")),
        limit_(first_of(columns, {"Timelimit", "TimelimitRaw"})),
        state_(columns.find("State")),
        end_(columns.find("End")),
        cluster_(columns.find("Cluster")),
        owner_(first_of(columns, {"Partition", "User"})),
        spelling_(&columns.spelling),
        has_chosen_arrival_(columns.is_chosen("arrival")) {
    if (columns.options().as_submitted) submitted_.emplace(columns);
    limit_.unit = microseconds_per("min");
    if (columns.table().header().dialect.separator == ' ') {
      columns.table().fail("this is sacct's aligned output, which cuts long values", "run sacct with --parsable2");
    }
    if (!slurm_.can_tell_gpus()) {
      columns.table().fail("this looks like sacct's output, but has no column AllocTRES, which holds the GPUs",
                           "add it to sacct's --format; for another kind of table, give columns:");
    }
  }

  void operator()(JobRecord& job) {
    job.slurm_id = id_.name();
    // A spreadsheet writes step 7.0 as 7. It follows its job, and has no partition or user.
    const bool is_first_step = job.slurm_id == last_job_ && owner_.exists() && owner_.text().empty();
    if (is_first_step || job.slurm_id.find('.') != std::string_view::npos) {
      job.skip = "that are job steps";
      return;
    }
    if (!owner_.text().empty()) last_job_ = job.slurm_id;
    job.submit = (job.arrival ? job.arrival : submit_.moment()).value_or(SimTime{});
    job.cluster = cluster_.name();
    job.is_unlimited = is_one_of(limit_.text(), {"UNLIMITED", "Partition_Limit", "INFINITE", "INVALID"});
    slurm_.read_times(job, job.is_unlimited ? std::nullopt : limit_.span());
    slurm_.read_request(job);
    job.one_worker_per_node = !job.profile;
    job.state = state_of(job);
    if (spelling_->clock == Clock::local_dates && job.start && job.end) check_clock(job);
    if (job.state == RowState::running && job.estimate && job.duration > *job.estimate + longest_overrun) {
      job.duration = job.limit = job.estimate;
      job.state = RowState::ended;
      job.remark = "have no end though past their time limit, and are cut at it as orphaned records";
    }
    if (submitted_) submitted_->read(job);
  }

 private:
  RowState state_of(const JobRecord& job) const {
    const std::string_view word = state_.text();
    const bool lacks_end = end_.exists() && !job.end;
    if (!job.start) {
      if (!is_one_of(word, {"PENDING", "PD"}) && !(word.empty() && lacks_end)) return RowState::ended;
      return slurm_.eligible.exists() && !slurm_.eligible.moment() ? RowState::held : RowState::pending;
    }
    if (is_one_of(word, {"RESIZING", "RS"})) return RowState::resized;
    if (is_one_of(word, {"REQUEUED", "RQ", "PREEMPTED", "PR", "NODE_FAIL", "NF"})) return RowState::interrupted;
    if (lacks_end || (!job.end && is_one_of(word, {"RUNNING", "R", "SUSPENDED", "S"}))) return RowState::running;
    return word.empty() ? RowState::unknown : RowState::ended;
  }

  /// A log does not name its time zone, so the times after a change of the clocks cannot be put right.
  void check_clock(JobRecord& job) const {
    constexpr SimTime hour = std::chrono::hours{1};
    if (job.duration < SimTime{} && job.duration >= -hour) {
      end_.fail("is before the job's start: the log is in local time, and the clocks went back",
                "run sacct with TZ=UTC, and with Elapsed in its --format");
    }
    const SimTime on_clock = *job.end - *job.start;
    const bool went_back = job.duration == on_clock + hour;
    // A suspension, too, makes Elapsed the shorter.
    if (!went_back && !(job.duration == on_clock - hour && spans_spring_sunday(*job.start, *job.end))) return;
    if (!has_chosen_arrival_) {
      end_.fail(fmt::format("is an hour from Start plus Elapsed: the log is in local time, and the clocks went {}, so "
                            "all later arrivals would be an hour off",
                            went_back ? "back" : "forward"),
                "run sacct with TZ=UTC; to take the times as they are written, give columns: {arrival: Submit}");
    }
    job.remark = "ran while the clocks changed, so that later arrivals are an hour off (run sacct with TZ=UTC)";
  }

  SlurmColumns slurm_;
  ColumnReader id_, submit_, limit_, state_, end_, cluster_, owner_;
  std::optional<SubmitColumns> submitted_;
  std::string last_job_;
  const Spelling* spelling_;
  bool has_chosen_arrival_;
};

}  // namespace

Refiner sacct_rules(Columns& columns) {
  columns.spelling.as_slurm = true;
  return SacctRules(columns);
}

Refiner supercloud_rules(Columns& columns) {
  return [slurm = SlurmColumns(columns), limit = columns.find("timelimit")](JobRecord& job) {
    // Slurm writes 2^32 - 1 for no limit, and 2^32 - 2 for the partition's.
    const double minutes = limit.number().value_or(0);
    job.is_unlimited = minutes * 60 > to_seconds(longest_time);
    slurm.read_times(job, minutes > 0 && !job.is_unlimited ? std::optional(from_seconds(minutes * 60)) : std::nullopt);
    slurm.read_request(job);
  };
}

}  // namespace farm::experiments::traces
