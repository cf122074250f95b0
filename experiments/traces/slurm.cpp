#include "experiments/traces/slurm.hpp"

#include <algorithm>

#include "experiments/text/quantities.hpp"

namespace farm::experiments::traces {
namespace {

constexpr std::int64_t largest_slurm_count = 1'000'000'000;
/// Slurm takes a little while to end a job at its limit. One that ran longer was not held to it.
constexpr SimTime longest_overrun = std::chrono::minutes{5};

/// The quick reading of a part of a cell, if it is only digits.
std::optional<std::int64_t> plain_count(std::string_view text) {
  constexpr std::size_t most_digits = 9;
  std::uint64_t count = 0;
  if (text.empty() || text.size() > most_digits) return std::nullopt;
  return append_digits(text.data(), count) == text.data() + text.size() ? std::optional(count) : std::nullopt;
}

/// Without --noconvert, sacct writes 2048 as "2K".
int slurm_count(std::string_view text, const Column& column) {
  if (const auto plain = plain_count(text)) return static_cast<int>(*plain);
  const double factor = text.ends_with('K') ? 0x1p10 : text.ends_with('M') ? 0x1p20 : 1;
  const auto count = parse_number(factor > 1 ? text.substr(0, text.size() - 1) : text);
  if (!count || *count < 0 || *count * factor > largest_slurm_count) column.fail("has a count that cannot be read");
  return static_cast<int>(std::lround(*count * factor));
}

/// A list of trackable resources, by name ("cpu=8,gres/gpu=2") or by the Supercloud's numbers ("1=8,1002=2").
struct Tres {
  std::int64_t cpus = 0;
  std::int64_t nodes = 0;
  std::int64_t gpus = 0;
  MiB memory = 0;
  std::string_view model;  ///< If all its GPUs are of one named type.
  bool has_gpu_shares = false;
};

Tres read_tres(const Column& column) {
  constexpr std::string_view typed = "gres/gpu:";
  Tres tres;
  std::int64_t typed_gpus = 0;
  std::string_view list = column.text();
  if (list == "\\N") return tres;
  while (!list.empty()) {
    std::string_view value = take_until(list, ',');
    const std::string_view name = trimmed(take_until(value, '='));
    if (value.empty()) column.fail("is not a list such as cpu=8,mem=64G,gres/gpu=2");
    if (name == "cpu" || name == "1") {
      tres.cpus = slurm_count(value, column);
    } else if (name == "node" || name == "4") {
      tres.nodes = slurm_count(value, column);
    } else if (name == "mem" || name == "2") {
      auto memory = plain_count(value);
      if (!memory) memory = parse_memory(value, 0x1p20);
      if (!memory) column.fail("has an amount of memory that cannot be read");
      tres.memory = *memory;
    } else if (name == "gres/gpu") {
      tres.gpus = slurm_count(value, column);
    } else if (name.starts_with(typed) || name == "1001" || name == "1002") {
      tres.model = typed_gpus == 0 && name.starts_with(typed) ? name.substr(typed.size()) : std::string_view{};
      typed_gpus += slurm_count(value, column);
    } else if (name.starts_with("gres/shard") || name.starts_with("gres/mps")) {
      tres.has_gpu_shares = true;
    }
  }
  // Where both are tracked, the plain count is the total of the typed ones.
  if (tres.gpus > typed_gpus) tres.model = {};
  tres.gpus = std::max(tres.gpus, typed_gpus);
  return tres;
}

Column first_of(Columns& columns, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (Column column = columns.find(name); column.exists()) return column;
  }
  return columns.find("");
}

/// The rules that all of Slurm's logs share.
struct SlurmColumns {
  explicit SlurmColumns(Columns& columns)
      : eligible(first_of(columns, {"Eligible", "time_eligible"})),
        allocated(first_of(columns, {"AllocTRES", "tres_alloc"})),
        requested(first_of(columns, {"ReqTRES", "tres_req"})),
        gres(first_of(columns, {"AllocGRES", "gres_alloc"})),
        nodes(first_of(columns, {"NNodes", "AllocNodes", "nodes_alloc"})),
        cpus(first_of(columns, {"NCPUS", "AllocCPUS", "cpus_req"})) {}

  void read_request(JobRecord& job) const {
    const Tres given = read_tres(allocated);
    const Tres asked = requested.text() == allocated.text() ? given : read_tres(requested);
    const auto count = [](std::int64_t first, std::int64_t second, const Column& last) -> std::int64_t {
      return first > 0 ? first : second > 0 ? second : last.text().empty() ? 0 : slurm_count(last.text(), last);
    };
    std::int64_t gpus = given.gpus > 0 ? given.gpus : asked.gpus;
    if (gpus == 0) {
      for (const GresGpus& some : gpus_in_gres(gres)) gpus += some.count;
    }
    job.gpus = gpus * one_gpu;
    job.cpus = count(given.cpus, asked.cpus, cpus) * one_cpu;
    job.workers = static_cast<int>(count(given.nodes, asked.nodes, nodes));
    job.memory = given.memory > 0 ? given.memory : asked.memory;
    job.models = asked.model;
    job.pool = job.pool.substr(0, job.pool.find(','));
    if (gpus == 0 && given.has_gpu_shares) job.remark = "use GPUs through shard or mps, and count as having none";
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

  Column eligible, allocated, requested, gres, nodes, cpus;
};

}  // namespace

Refiner sacct_rules(Columns& columns) {
  columns.spelling.as_slurm = true;
  const SlurmColumns slurm(columns);
  if (columns.table().header().dialect.separator == ' ') {
    columns.table().fail("this is sacct's aligned output, which cuts long values", "run sacct with --parsable2");
  }
  if (!slurm.allocated.exists() && !slurm.requested.exists() && !slurm.gres.exists() && !columns.is_chosen("gpus")) {
    columns.table().fail("this looks like sacct's output, but has no column AllocTRES, which holds the GPUs",
                         "add it to sacct's --format; for another kind of table, give columns:");
  }
  Column limit = first_of(columns, {"Timelimit", "TimelimitRaw"});
  limit.unit = microseconds_per("min");
  return [slurm, limit](JobRecord& job) {
    if (job.id.find('.') != std::string_view::npos) {
      job.skip = "that are job steps";
      return;
    }
    const auto is = [&](std::string_view word) { return same_but_for_case(limit.text(), word); };
    job.is_unlimited = is("UNLIMITED") || is("Partition_Limit") || is("INFINITE") || is("INVALID");
    slurm.read_times(job, job.is_unlimited ? std::nullopt : limit.span());
    slurm.read_request(job);
    if (job.start && !job.end && job.duration > SimTime{})
      job.remark = "had no end yet, and count with their time so far";
  };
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

std::vector<GresGpus> gpus_in_gres(const Column& gres) {
  std::vector<GresGpus> found;
  for (std::string_view list = gres.text(); !list.empty();) {
    // The sockets in brackets may hold commas too; what follows one of those does not begin with "gpu".
    std::string_view entry = trimmed(take_until(list, ','));
    entry = take_until(entry, '(');
    if (!same_but_for_case(take_until(entry, ':'), "gpu")) continue;
    const std::size_t colon = entry.rfind(':');
    if (colon != std::string_view::npos) {
      found.push_back({std::string(entry.substr(0, entry.find(':'))), slurm_count(entry.substr(colon + 1), gres)});
    } else if (parse_integer(entry)) {
      found.push_back({"", slurm_count(entry, gres)});
    } else {
      found.push_back({std::string(entry), 1});
    }
  }
  return found;
}

}  // namespace farm::experiments::traces
