#include "experiments/forecast/snapshot.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/effects/tenancy/tres.hpp"
#include "engine/model/cluster.hpp"
#include "engine/model/errors.hpp"
#include "experiments/text/dates.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/traces/site/tres.hpp"

namespace farm::experiments {
namespace {

using traces::SlurmRecord;

constexpr std::size_t most_live_jobs = 1'000'000;

/// The whole number that a field opens with, as in "2-4" nodes.
std::int64_t leading_count(const SlurmRecord& record, std::string_view field, std::int64_t otherwise) {
  const std::string_view text = record[field];
  if (text.empty()) return otherwise;
  const auto count = parse_integer(text.substr(0, text.find('-', 1)));
  if (!count || std::abs(*count) > std::numeric_limits<int>::max()) record.refuse(field, "is not a count");
  return *count;
}

/// A job's resources are TRES until Slurm 22.05, and then ReqTRES and AllocTRES.
std::string_view tres_field(const SlurmRecord& job) {
  return !job["AllocTRES"].empty() ? "AllocTRES" : !job["ReqTRES"].empty() ? "ReqTRES" : "TRES";
}

TresList tres_in(const SlurmRecord& job) {
  try {
    return parse_tres_list(job[tres_field(job)], TresNumbers::amounts);
  } catch (const InputError& error) {
    throw InputError(error.what(), {.place = job.place()});
  }
}

/// The count is in the TRES only where GPUs are accounted for. The model is one that the job asked for, not one that it
/// got.
GpuCount gpus_of_job(const SlurmRecord& job, std::int64_t nodes) {
  GpuCount gpus{gpus_in(job, tres_field(job)).count, gpus_in(job, "ReqTRES").model};
  for (const auto& [field, times] : {std::pair{"TresPerJob", std::int64_t{1}},
                                     {"TresPerNode", nodes},
                                     {"TresPerTask", leading_count(job, "NumTasks", nodes)}}) {
    const GpuCount each = gpus_in(job, field);
    if (gpus.count == 0) gpus.count = each.count * times;
    if (gpus.model.empty()) gpus.model = each.model;
  }
  return gpus;
}

/// Those of the smallest node of the job's partition.
std::int64_t cpus_of_a_node(const SlurmRecord& job, const traces::Site& site) {
  const SlurmRecord* partition = partition_named(job["Partition"], site);
  std::vector<std::string> hosts = partition != nullptr ? partition->hosts("Nodes") : std::vector<std::string>();
  std::ranges::sort(hosts);
  std::int64_t least = 0;
  for (const SlurmRecord& node : site.nodes) {
    if (!std::ranges::binary_search(hosts, node["NodeName"])) continue;
    const std::int64_t cpus = leading_count(node, "CPUEfctv", leading_count(node, "CPUTot", 0));
    least = least == 0 ? cpus : std::min(least, cpus);
  }
  return least;
}

/// Where it does not, a job's memory is only for show.
bool schedules_memory(const traces::Site& site) {
  return std::ranges::none_of(site.config.list("SelectTypeParameters"), [](std::string_view flag) {
    return same_but_for_case(flag, "CR_CPU") || same_but_for_case(flag, "CR_Core") ||
           same_but_for_case(flag, "CR_Socket");
  });
}

Request request_of(const SlurmRecord& job, const traces::Site& site) {
  TresList amounts = tres_in(job);
  const std::int64_t nodes = std::max<std::int64_t>(1, leading_count(job, "NumNodes", 1));
  std::int64_t cpus = leading_count(job, "NumCPUs", std::llround(amounts[tres::cpus]));
  if (job["OverSubscribe"] == "NO" && job["JobState"] == "PENDING")
    cpus = std::max(cpus, nodes * cpus_of_a_node(job, site));
  const GpuCount gpus = gpus_of_job(job, nodes);
  Request request{.gpus = gpus.count * one_gpu,
                  .cpus = cpus * one_cpu,
                  .memory = schedules_memory(site) ? std::llround(amounts[tres::memory]) : 0,
                  .pool = std::string(job["Partition"]),
                  .constraint = std::string(job["Features"])};
  if (const auto profile = parse_mig_profile(traces::mig_profile_in(gpus.model))) {
    request.gpus = gpus.count * profile->share;
    request.gpu_memory = profile->gpu_memory;
    request.workers = static_cast<int>(gpus.count);
    return request;
  }
  request.models = split_list(gpus.model);
  request.one_worker_per_node = gpus.count == 0 || gpus.count >= nodes;
  request.workers = request.one_worker_per_node ? static_cast<int>(nodes) : 0;
  return request;
}

/// "3", or "5-20:2,30%4" for tasks that wait.
std::vector<std::int64_t> tasks_of(const SlurmRecord& job) {
  std::string_view text = job["ArrayTaskId"];
  std::vector<std::int64_t> tasks;
  for (const std::string& range : split(take_until(text, '%'), ',')) {
    std::string_view step = range;
    std::string_view last = take_until(step, ':');
    const auto from = parse_integer(take_until(last, '-'));
    const auto to = last.empty() ? from : parse_integer(last);
    const auto by = step.empty() ? 1 : parse_integer(step);
    constexpr std::int64_t largest_task = 4'000'000;
    if (!from || !to || by < 1 || by > largest_task || *to > largest_task || tasks.size() > most_live_jobs) {
      job.refuse("ArrayTaskId", "is not a list of tasks", "if it is cut short, export with SLURM_BITSTR_LEN=0");
    }
    for (std::int64_t task = *from; task <= *to; task += *by) tasks.push_back(task);
  }
  return tasks;
}

std::string obstacle_of(const SlurmRecord& job) {
  if (job["Reason"] == "DependencyNeverSatisfied") return "its dependency has failed";
  return job["Priority"] == "0" ? "it is held" : "";
}

/// A partition that is down or inactive starts no job. One that drains still starts those that wait.
void avoid_stopped_partitions(const traces::Site& site, LiveJob& job) {
  const auto is_stopped = [&](std::string_view name) {
    const SlurmRecord* partition = partition_named(name, site);
    const std::string_view state = partition != nullptr ? (*partition)["State"] : std::string_view();
    return same_but_for_case(state, "DOWN") || same_but_for_case(state, "INACTIVE");
  };
  std::vector<std::string> names = split(job.request.pool, ',');
  if (std::erase_if(names, is_stopped) == 0) return;
  if (!names.empty()) {
    job.request.pool = fmt::format("{}", fmt::join(names, ","));
  } else if (job.obstacle.empty()) {
    job.obstacle = "its partition is down";
  }
}

std::filesystem::path required_file(const std::filesystem::path& folder, const char* name) {
  if (exists(folder / name)) return folder / name;
  throw InputError(fmt::format("there is no {}, which a forecast starts from", name),
                   {.place = folder.string(), .advice = "farm site export writes it"});
}

}  // namespace

GpuCount gpus_in(const SlurmRecord& record, std::string_view field) {
  GpuCount typed;
  std::int64_t untyped = 0;
  for (std::string entry : record.list(field)) {
    std::ranges::replace(entry, '=', ':');
    std::vector<std::string> words =
        split(entry.starts_with("gres/") || entry.starts_with("gres:") ? entry.substr(5) : entry, ':');
    if (words.empty() || words.front() != "gpu") continue;
    const auto count = words.size() > 1 ? parse_integer(words.back()) : std::nullopt;
    if (count) words.pop_back();
    if (words.size() > 2 || count.value_or(1) < 0 || count > most_gpus) record.refuse(field, "is not a number of GPUs");
    (words.size() > 1 ? typed.count : untyped) += count.value_or(1);
    if (words.size() > 1) typed.model += (typed.model.empty() ? "" : "|") + words.back();
  }
  return {std::max(typed.count, untyped), typed.model};
}

const SlurmRecord* partition_named(std::string_view list, const traces::Site& site) {
  const std::string_view name = take_until(list, ',');
  const auto found = std::ranges::find_if(site.partitions, [&](const SlurmRecord& partition) {
    return name.empty() ? partition.is_yes("Default") : partition["PartitionName"] == name;
  });
  return found == site.partitions.end() ? nullptr : &*found;
}

void add_live_jobs(const SlurmRecord& record, const traces::Site& site, Snapshot& snapshot) {
  const std::string_view state = record["JobState"];
  const bool runs = state == "RUNNING" || state == "CONFIGURING";
  if (!runs && state != "PENDING") return;
  const SimTime now = snapshot.taken_at;
  std::string_view user = record["UserId"];
  LiveJob job{.id = std::string(record["JobId"]),
              .raw_id = std::string(record["JobId"]),
              .array = std::string(record["ArrayJobId"]),
              .name = std::string(record["JobName"]),
              .user = std::string(take_until(user, '(')),
              .account = std::string(record["Account"]),
              .qos = std::string(record["QOS"]),
              .request = request_of(record, site),
              .time_limit = record["TimeLimit"] == "Partition_Limit" ? std::nullopt : record.span("TimeLimit"),
              .nice = static_cast<int>(leading_count(record, "Nice", 0)),
              .throttle = static_cast<int>(leading_count(record, "ArrayTaskThrottle", 0)),
              .reservation = std::string(record["Reservation"]),
              .submitted = std::min(now, record.moment("SubmitTime").value_or(now))};
  if (job.time_limit == SimTime{}) job.time_limit.reset();
  if (runs) {
    job.start = std::min(now, record.moment("StartTime").value_or(now));
    job.eligible = job.submitted = std::min(job.submitted, *job.start);
    job.hosts = record.hosts("NodeList");
  } else {
    job.eligible = std::max(job.submitted, record.moment("EligibleTime").value_or(now));
    job.dependency = record["Dependency"];
    job.obstacle = obstacle_of(record);
    avoid_stopped_partitions(site, job);
  }
  if (job.array.empty()) snapshot.jobs.push_back(job);
  for (const std::int64_t task : job.array.empty() ? std::vector<std::int64_t>() : tasks_of(record)) {
    snapshot.jobs.emplace_back(job).id = fmt::format("{}_{}", job.array, task);
    if (snapshot.jobs.size() > most_live_jobs) {
      throw InputError(fmt::format("a forecast takes at most {} jobs", most_live_jobs), {.place = record.place()});
    }
  }
}

Snapshot read_snapshot(const std::filesystem::path& folder, const traces::Site& site) {
  const std::filesystem::path clock = required_file(folder, "taken-at.txt");
  const std::optional<Date> date = parse_date(trimmed(traces::read_slurm_text(clock)));
  if (!date) {
    throw InputError("this is not a date", {.place = clock.string(), .advice = "write it as 2025-03-01T09:30:00"});
  }
  Snapshot snapshot{.taken_at = date->since_epoch};
  for (const SlurmRecord& job : traces::read_scontrol_records(required_file(folder, "scontrol-job.txt"), "JobId")) {
    add_live_jobs(job, site, snapshot);
  }
  if (!exists(folder / "sshare.txt")) return snapshot;
  for (const SlurmRecord& row : traces::read_slurm_table(folder / "sshare.txt")) {
    if (row["User"].empty()) continue;
    snapshot.usage.push_back(
        {std::string(row["User"]), std::string(row["Account"]), row.number("RawUsage").value_or(0)});
  }
  return snapshot;
}

}  // namespace farm::experiments
