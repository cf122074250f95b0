#include "experiments/forecast/unsent_job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "engine/effects/tenancy/tres.hpp"
#include "engine/model/errors.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"
#include "experiments/traces/slurm/sbatch.hpp"

namespace farm::experiments {
namespace {

using traces::SlurmRecord;

constexpr std::array honoured_options{
    "account",         "array",       "constraint", "cpus-per-gpu",  "cpus-per-task", "dependency",
    "exclusive",       "gpus",        "gres",       "gpus-per-node", "gpus-per-task", "mem",
    "mem-per-cpu",     "mem-per-gpu", "nice",       "nodes",         "no-requeue",    "ntasks",
    "ntasks-per-node", "partition",   "qos",        "requeue",       "reservation",   "time"};

void check_options(const SlurmRecord& given) {
  for (const auto& field : given.fields) {
    const std::string& name = field.first;
    const auto known = std::ranges::find(traces::sbatch_options(), name, &traces::SbatchOption::name);
    const bool is_harmless = known != traces::sbatch_options().end() && !known->bears_on_scheduling;
    if (is_harmless || std::ranges::count(honoured_options, name) > 0) continue;
    throw InputError(fmt::format("a forecast cannot honour the option {}", in_quotes(name)),
                     {.place = given.file, .advice = fmt::format("it knows {}", fmt::join(honoured_options, ", "))});
  }
  for (const std::string& entry : given.list("gres")) {
    std::string_view text = entry;
    if (text.starts_with("gres/") || text.starts_with("gres:")) text.remove_prefix(5);
    if (const std::string_view name = take_until(text, ':'); name == "gpu" || name == "none") continue;
    throw InputError(fmt::format("a forecast cannot honour the GRES {}", in_quotes(entry)),
                     {.place = given.file, .advice = "it knows only gpu, as in --gres=gpu:2"});
  }
}

/// The CPUs of the partition's largest node; 0 if that is not known.
std::int64_t most_cpus_of_a_node(const SlurmRecord& partition, const traces::Site& site) {
  std::vector<std::string> hosts = partition.hosts("Nodes");
  std::ranges::sort(hosts);
  double most = 0;
  for (const SlurmRecord& node : site.nodes) {
    if (!hosts.empty() && !std::ranges::binary_search(hosts, node["NodeName"])) continue;
    most = std::max(most, node.number("CPUEfctv").value_or(node.number("CPUTot").value_or(0)));
  }
  return std::llround(most);
}

/// Works out a job's resources from its options, the partition's defaults and the site's.
class Resources {
 public:
  Resources(const SlurmRecord& given, const SlurmRecord& partition, const traces::Site& site)
      : given_(given), partition_(partition), config_(site.config), node_cpus_(most_cpus_of_a_node(partition, site)) {}

  void write_to(SlurmRecord& job) const {
    const std::int64_t nodes = count("nodes", fewest_nodes());
    const std::int64_t tasks = count("ntasks", nodes * count("ntasks-per-node", 1));
    GpuCount gpus = gpus_in(given_, "gres");
    gpus.count *= nodes;
    for (const auto& [option, times] : {std::pair{"gpus-per-node", nodes}, {"gpus-per-task", tasks}, {"gpus", 1}}) {
      if (given_[option].empty()) continue;
      gpus = gpus_in({{{option, fmt::format("gpu:{}", given_[option])}}, given_.file}, option);
      gpus.count *= times;
    }
    const SlurmRecord defaults = traces::parse_slurm_options(
        partition_["JobDefaults"].empty() ? config_["JobDefaults"] : partition_["JobDefaults"], partition_);
    const std::int64_t per_gpu = given_["cpus-per-task"].empty()
                                     ? count("cpus-per-gpu", std::llround(defaults.number("DefCpuPerGPU").value_or(0)))
                                     : 0;
    const std::int64_t cpus = std::max(tasks * count("cpus-per-task", 1), gpus.count * per_gpu);
    job.fields.insert(job.fields.end(), {{"NumNodes", std::to_string(nodes)},
                                         {"NumCPUs", std::to_string(cpus)},
                                         {"TRES", fmt::format("mem={}M", memory(defaults, nodes, cpus, gpus.count))},
                                         {"TresPerJob", fmt::format("gpu:{}:{}", gpus.model, gpus.count)}});
  }

 private:
  /// Without --nodes, Slurm takes as many as the tasks need.
  std::int64_t fewest_nodes() const {
    const std::int64_t tasks_per_node = count("ntasks-per-node", node_cpus_ / count("cpus-per-task", 1));
    return tasks_per_node == 0 ? 1 : (count("ntasks", 1) + tasks_per_node - 1) / tasks_per_node;
  }

  std::int64_t count(std::string_view option, std::int64_t otherwise) const {
    std::string_view text = given_[option];
    if (text.empty()) return otherwise;
    const auto number = parse_integer(take_until(text, '-'));
    if (number < 1 || number > 1'000'000) given_.refuse(option, "is not a count from 1 to 1,000,000");
    return *number;
  }

  MiB memory(const SlurmRecord& defaults, std::int64_t nodes, std::int64_t cpus, std::int64_t gpus) const {
    struct Rule {
      const SlurmRecord& record;
      const char* field;
      std::int64_t times;
    };
    for (const auto& [record, field, times] : {Rule{given_, "mem", nodes},
                                               {given_, "mem-per-cpu", cpus},
                                               {given_, "mem-per-gpu", gpus},
                                               {defaults, "DefMemPerGPU", gpus},
                                               {partition_, "DefMemPerCPU", cpus},
                                               {partition_, "DefMemPerNode", nodes},
                                               {config_, "DefMemPerCPU", cpus},
                                               {config_, "DefMemPerNode", nodes}}) {
      if (record[field].empty() || times == 0) continue;
      const TresList each = parse_tres_list(fmt::format("mem={}", record[field]), TresNumbers::amounts);
      return std::llround(each.at(tres::memory) * static_cast<double>(times));
    }
    return 0;
  }

  const SlurmRecord& given_;
  const SlurmRecord& partition_;
  const SlurmRecord& config_;
  std::int64_t node_cpus_;
};

void add_owner(const SlurmRecord& given, const std::string& user, const traces::Site& site, const Trace& log,
               SlurmRecord& job) {
  std::string account(given["account"]);
  std::string qos(given["qos"]);
  const auto latest = std::find_if(log.jobs.rbegin(), log.jobs.rend(), [&](const Job& old) {
    return log.names.users[old.user] == user && (account.empty() || log.names.projects[old.project] == account);
  });
  const auto association = std::ranges::find_if(site.associations, [&](const SlurmRecord& row) {
    return row["User"] == user && (account.empty() || row["Account"] == account);
  });
  if (latest != log.jobs.rend()) {
    account = log.names.projects[latest->project];
    if (qos.empty()) qos = log.names.qos[latest->qos];
  } else if (association != site.associations.end()) {
    account = (*association)["Account"];
    if (qos.empty()) qos = (*association)["Def QOS"];
  } else if (!site.associations.empty()) {
    throw InputError(fmt::format("the site has no user {}{}", in_quotes(user),
                                 account.empty() ? "" : " in the account " + in_quotes(account)),
                     {.advice = "say whose job it is with --user"});
  }
  if (qos.empty() && !site.qos.empty()) qos = "normal";
  if (!site.qos.empty() && std::ranges::none_of(site.qos, [&](const SlurmRecord& row) { return row["Name"] == qos; })) {
    throw InputError(fmt::format("the site has no QOS {}", in_quotes(qos)), {.place = given.file});
  }
  job.fields.insert(job.fields.end(), {{"UserId", user}, {"Account", account}, {"QOS", qos}});
}

const SlurmRecord& known_partition(std::string_view name, const SlurmRecord& given, const traces::Site& site) {
  static const SlurmRecord none;
  const SlurmRecord* partition = partition_named(name, site);
  if (partition != nullptr || site.partitions.empty()) return partition != nullptr ? *partition : none;
  std::vector<std::string> names;
  names.reserve(site.partitions.size());
  for (const SlurmRecord& other : site.partitions) names.emplace_back(other["PartitionName"]);
  throw InputError(name.empty() ? "the site has no default partition" : "the site has no partition " + in_quotes(name),
                   {.place = given.file, .advice = fmt::format("give -p one of: {}", fmt::join(names, ", "))});
}

/// The first of the job's partitions, which gives its defaults. The site must have them all.
const SlurmRecord& partition_for(const SlurmRecord& given, const traces::Site& site) {
  for (const std::string& name : given.list("partition")) known_partition(name, given, site);
  return known_partition(given["partition"], given, site);
}

}  // namespace

void add_unsent_job(std::string_view options, const std::string& user, const traces::Site& site, const Trace& log,
                    Snapshot& snapshot) {
  SlurmRecord given = traces::parse_sbatch(options);
  given.file = "--submit";
  if (given.fields.empty()) {
    throw InputError("--submit holds no option of sbatch",
                     {.advice = "write it as --submit '--gres=gpu:4 -t 2:00:00'"});
  }
  check_options(given);
  const SlurmRecord& partition = partition_for(given, site);
  const auto either = [](std::string_view first, std::string_view second) {
    return std::string(first.empty() ? second : first);
  };
  const std::string_view partition_limit = partition["DefaultTime"] == "NONE" ? "" : partition["DefaultTime"];
  std::string_view throttle = given["array"];
  const std::string tasks(take_until(throttle, '%'));
  SlurmRecord job{{{"JobId", std::string(unsent_id)},
                   {"JobState", "PENDING"},
                   {"Partition", either(given["partition"], partition["PartitionName"])},
                   {"TimeLimit", either(given["time"], either(partition_limit, partition["MaxTime"]))},
                   {"OverSubscribe", given.find("exclusive") != nullptr || given["mem"] == "0" ? "NO" : "OK"},
                   {"ArrayJobId", std::string(tasks.empty() ? "" : unsent_id)},
                   {"ArrayTaskId", tasks},
                   {"ArrayTaskThrottle", std::string(throttle)},
                   {"Features", std::string(given["constraint"])},
                   {"Dependency", std::string(given["dependency"])},
                   {"Reservation", std::string(given["reservation"])},
                   {"Nice", std::string(given["nice"])}},
                  given.file};
  Resources(given, partition, site).write_to(job);
  add_owner(given, user, site, log, job);
  add_live_jobs(job, site, snapshot);
}

}  // namespace farm::experiments
