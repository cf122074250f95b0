#include "experiments/runner/slurm/status.hpp"

#include <fmt/format.h>

#include <map>

#include "engine/model/errors.hpp"
#include "experiments/runner/slurm/client.hpp"
#include "experiments/runner/slurm/job_folder.hpp"
#include "experiments/runner/store/run_store.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments::slurm {
namespace {

std::string state_of(const Survey& found) {
  if (found.running) return "running";
  if (found.has_journal) return "unfinished";
  return found.has_file ? "written" : "not written";
}

/// Such as "3 pending, 1 running".
std::string tally(const std::map<std::string, int>& states) {
  std::string text;
  for (const auto& [state, count] : states) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, state);
  for (char& letter : text) letter = lower_case(letter);
  return text;
}

std::string describe_runs(const Inventory& stored, const Plan* plan, std::size_t total) {
  std::size_t done = 0;
  std::size_t failed = 0;
  const auto count = [&](Stored kind, Stored needed) {
    done += kind >= needed ? 1 : 0;
    failed += kind == Stored::failure ? 1 : 0;
  };
  if (plan != nullptr) {
    const PlannedRuns planned(*plan);
    const std::vector<RunId> runs = planned.of({});
    total = runs.size();
    for (const RunId& run : runs) count(stored.find(planned.key(run)), needed_for(planned.records_jobs(run)));
  } else {
    for (const auto& [key, kind] : stored.runs) {
      if (key.replication != RunKey::probe) count(kind, Stored::result);
    }
  }
  const std::string of_total =
      total == 0 || total < done ? "" : fmt::format(" of {} ({}%)", fmt::group_digits(total), done * 100 / total);
  return fmt::format("runs: {}{} done{}\n", fmt::group_digits(done), of_total,
                     failed == 0 ? "" : fmt::format(", {} failed", fmt::group_digits(failed)));
}

std::string describe_job(std::string_view what, const std::string& job) {
  if (job.empty()) return {};
  std::string state;
  try {
    state = tally(queued_tasks(job));
  } catch (const std::runtime_error& fault) {
    state = fmt::format("unknown, as {}", fault.what());
  }
  return fmt::format("{} job {}: {}\n", what, job_id(job), state.empty() ? "ended" : state);
}

}  // namespace

std::string describe_status(const std::filesystem::path& output, const Plan* plan) {
  const JobFolder folder(output);
  const SubmittedJobs last = folder.last_submission();
  Inventory stored;
  std::map<std::string, int> shard_states;
  for (const auto& stem : {folder.shard_stem(), std::filesystem::path(output).replace_extension()}) {
    for (const std::filesystem::path& shard : shards_named(stem)) {
      const Survey found = survey(shard, true);
      stored.add(found.inventory);
      ++shard_states[state_of(found)];
    }
  }
  // The output comes last: if its shards have just gone, their runs are in it.
  const Survey whole = survey(output);
  stored.add(whole.inventory);
  if (plan == nullptr && !whole.has_file && !whole.has_journal && shard_states.empty() && last.shards == 0) {
    throw InputError(fmt::format("nothing has been run or submitted for {}", output.string()));
  }
  std::string text = fmt::format("{}: {}\n", output.string(), state_of(whole)) + describe_runs(stored, plan, last.runs);
  if (!shard_states.empty()) text += fmt::format("shards: {}\n", tally(shard_states));
  text += describe_job("array", last.array_job) + describe_job("merge", last.merge_job);
  return last.shards == 0 ? text : text + fmt::format("logs: {}\n", folder.path().string());
}

}  // namespace farm::experiments::slurm
