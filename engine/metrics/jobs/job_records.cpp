#include "engine/metrics/jobs/job_records.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include "engine/kernel/run_state.hpp"

namespace farm {
namespace record {

template <class Value>
struct Field {
  Quantity quantity;
  Value (*of)(const RunState&, JobId);
};

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// A fill has no clock.
double seconds(const RunState& state, SimTime time) {
  return time == never || state.find<FillMode>() != nullptr ? missing : to_seconds(time);
}

const JobNames& names(const RunState& state) { return state.texts.names; }

constexpr std::array<const char*, 7> outcomes{"to come", "waiting",  "placed", "finished",
                                              "killed",  "rejected", "dropped"};

constexpr Field<std::string> id{{"id", "", Better::neither, "The job's id in its trace, or else its number"},
                                [](const RunState& run, JobId job) { return run.id_of(job); }};

constexpr std::array<Field<double>, 10> numbers{{
    {{"arrival", "s", Better::neither, "When it joined the queue"},
     [](const RunState& run, JobId job) { return seconds(run, run.job(job).arrival); }},
    {{"start", "s", Better::neither, "When it first started"},
     [](const RunState& run, JobId job) { return seconds(run, run.lifetimes[job].start); }},
    {{"end", "s", Better::neither, "When it ended"},
     [](const RunState& run, JobId job) { return seconds(run, run.lifetimes[job].end); }},
    {{"wait", "s", Better::lower, "All its time off the GPUs"},
     [](const RunState& run, JobId job) {
       return run.lifetimes[job].end == never ? missing : to_seconds(run.wait_of(job));
     }},
    {{"duration", "s", Better::neither, "Its run time at full speed, with no limit"},
     [](const RunState& run, JobId job) { return seconds(run, run.job(job).duration); }},
    {{"estimate", "s", Better::neither, "The run time that the policy was told"},
     [](const RunState& run, JobId job) { return seconds(run, run.job(job).estimate); }},
    {{"gpus", "GPUs", Better::neither, "The GPUs that it asked for"},
     [](const RunState& run, JobId job) { return to_gpus(run.shape_of(job).gpus()); }},
    {{"gpu_memory", "MiB", Better::neither, "The memory that it asked for on each GPU"},
     [](const RunState& run, JobId job) {
       const MiB memory = run.shape_of(job).request.gpu_memory;
       return memory > 0 ? static_cast<double>(memory) : missing;
     }},
    {{"priority", "", Better::neither, "Higher goes first"},
     [](const RunState& run, JobId job) { return static_cast<double>(run.job(job).priority); }},
    {{"measured", "", Better::neither, "1 if it counts in the metrics; 0 for warm-up, background and rejected jobs"},
     [](const RunState& run, JobId job) {
       return run.job(job).measured && run.states[job].phase != Phase::rejected ? 1.0 : 0.0;
     }},
}};

constexpr std::array<Field<std::string>, 6> texts{{
    {{"outcome", "", Better::neither, "finished, killed or rejected; in a fill, placed, dropped or rejected"},
     [](const RunState& run, JobId job) { return std::string(outcomes[static_cast<int>(run.states[job].phase)]); }},
    {{"type", "", Better::neither, "training or inference"},
     [](const RunState& run, JobId job) {
       return std::string(run.job(job).type == JobType::training ? "training" : "inference");
     }},
    {{"project", "", Better::neither, "Its project"},
     [](const RunState& run, JobId job) { return names(run).projects[run.job(job).project]; }},
    {{"user", "", Better::neither, "Its user"},
     [](const RunState& run, JobId job) { return names(run).users[run.job(job).user]; }},
    {{"qos", "", Better::neither, "Its QOS"},
     [](const RunState& run, JobId job) { return names(run).qos[run.job(job).qos]; }},
    {{"pool", "", Better::neither, "The pool, or Slurm partition, that it asked for"},
     [](const RunState& run, JobId job) { return run.shape_of(job).request.pool; }},
}};

constexpr Quantity nodes{"nodes", "", Better::neither,
                         "The nodes of its last attempt, numbered from 0 as the spec lists them, as in 2-4,7"};
constexpr Quantity model{"model", "", Better::neither, "The GPU models of those nodes, joined by commas"};

std::string node_ranges(Allocation allocation) {
  std::ranges::sort(allocation, {}, &Piece::node);
  std::vector<std::string> ranges;
  for (auto piece = allocation.begin(); piece != allocation.end();) {
    const NodeId first = piece->node;
    NodeId end = first;
    for (; piece != allocation.end() && piece->node <= end; ++piece) end = std::max(end, piece->node + piece->nodes);
    ranges.push_back(end - first == 1 ? fmt::to_string(first) : fmt::format("{}-{}", first, end - 1));
  }
  return fmt::to_string(fmt::join(ranges, ","));
}

std::string model_list(const Allocation& allocation, const Cluster& cluster) {
  std::set<std::string_view> models;
  for (const Piece& piece : allocation) models.insert(cluster.type_of(piece.node).model);
  models.erase("");
  return fmt::to_string(fmt::join(models, ","));
}

template <class Value>
std::vector<Value> column(const Field<Value>& field, const RunState& state) {
  std::vector<Value> values;
  values.reserve(state.job_count());
  for (JobId job = 0; job < state.job_count(); ++job) values.push_back(field.of(state, job));
  return values;
}

}  // namespace record

void JobRecords::on_begin(const RunState& state) { last_allocations_.resize(state.job_count()); }

void JobRecords::report(const RunState& state, RunOutput& output) {
  output.jobs.push_back({&record::id.quantity, {}, record::column(record::id, state)});
  for (const auto& field : record::numbers) output.jobs.push_back({&field.quantity, record::column(field, state), {}});
  for (const auto& field : record::texts) output.jobs.push_back({&field.quantity, {}, record::column(field, state)});
  JobColumn nodes{&record::nodes};
  JobColumn models{&record::model};
  for (const Allocation& allocation : last_allocations_) {
    nodes.texts.push_back(record::node_ranges(with_written_numbers(allocation, state.cluster)));
    models.texts.push_back(record::model_list(allocation, state.cluster));
  }
  output.jobs.push_back(std::move(nodes));
  output.jobs.push_back(std::move(models));
}

}  // namespace farm
