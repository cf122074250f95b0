#include "experiments/runner/slurm/submit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fcntl.h>
#include <algorithm>

#include "analysis/statistics/readable.hpp"
#include "engine/model/errors.hpp"
#include "experiments/runner/execute/resources.hpp"
#include "experiments/runner/slurm/client.hpp"
#include "experiments/runner/sweep/resume.hpp"
#include "experiments/text/shell.hpp"

namespace farm::experiments::slurm {
namespace {

namespace fs = std::filesystem;

void refuse_while_queued(const SubmittedJobs& last, const fs::path& output) {
  std::vector<std::string> queued;
  for (const std::string& job : {last.array_job, last.merge_job}) {
    if (!job.empty() && !queued_tasks(job).empty()) queued.push_back(job_id(job));
  }
  if (queued.empty()) return;
  throw InputError(fmt::format("jobs for {} are still in the queue", output.string()),
                   {.advice = fmt::format("wait for them, or stop them with: scancel {}", fmt::join(queued, " "))});
}

int shard_count(const SubmitRequest& request, const SubmittedJobs& last, std::size_t runs) {
  constexpr std::size_t usual_shards = 32;
  const int limit = std::min(array_limit(), most_shards);
  if (limit < 1)
    throw InputError("this site allows no job arrays", {.advice = "run farm run --shard I/N in plain jobs"});
  if (request.shards > limit)
    fmt::print(stderr, "note: this site allows {} in an array\n", analysis::counted(limit, "task"));
  const int by_default =
      last.shards > 0 ? last.shards : static_cast<int>(std::clamp<std::size_t>(runs / request.cpus, 1, usual_shards));
  return static_cast<int>(std::min<std::size_t>(std::min(request.shards.value_or(by_default), limit), runs));
}

/// Without --mem, many sites give a job all of a node's memory.
void request_memory(const Plan& plan, const PlannedRuns& planned, std::size_t runs, Jobs& jobs) {
  std::vector<bool> records_jobs(plan.scenarios.size());
  for (std::size_t cell = 0; cell < plan.cells.size(); ++cell) {
    if (planned.records_jobs({cell, 0})) records_jobs[plan.cells[cell].scenario] = true;
  }
  std::int64_t per_run = 0;
  for (std::size_t index = 0; index < plan.scenarios.size(); ++index) {
    per_run = std::max(per_run, plan.scenarios[index]().bytes_per_run(records_jobs[index]));
  }
  // This process has by now held what a task holds between runs: the inputs, the plan and a scenario.
  constexpr std::int64_t index_per_run = 256;
  const std::int64_t shared = peak_memory() + index_per_run * static_cast<std::int64_t>(runs);
  const std::optional<int> largest = largest_node_memory();
  const auto for_threads = [&](std::int64_t threads) -> std::int64_t {
    constexpr std::int64_t step = 256;
    const std::int64_t mebibytes = (2 * (shared + threads * per_run) >> 20) / step * step + 2 * step;
    return largest && mebibytes > *largest ? 0 : mebibytes;  // Slurm would refuse the job.
  };
  jobs.task_memory = for_threads(jobs.request.cpus);
  jobs.merge_memory = for_threads(1);
}

/// What is left to do for one output.
class Backlog {
 public:
  Backlog(const Plan& plan, const SubmitRequest& request)
      : planned_(plan),
        request_(request),
        jobs_{
            .request = request, .folder = JobFolder(request.output), .name = plan.name, .plan_hash = planned_.hash()} {
    if (jobs_.folder.path().string().find('\\') != std::string::npos) {
      throw InputError("Slurm cannot write logs under a path with a backslash", {.advice = "choose another with -o"});
    }
    const SubmittedJobs last = jobs_.folder.last_submission();
    refuse_while_queued(last, request.output);
    const std::vector<RunId> all = planned_.of({});
    runs_ = all.size();
    jobs_.shards = shard_count(request, last, runs_);
    dealt_.resize(jobs_.shards);
    planned_.deal(jobs_.shards, [&](const RunId& run, int shard) { dealt_[shard].push_back(run); });

    Survey output = survey(request.output, request.overwrite);
    output_is_final_ = is_final(request.output, output, all);
    Inventory stored = std::move(output.inventory);
    for (const fs::path& shard : shards_named(jobs_.folder.shard_stem())) stored.add(survey(shard, true).inventory);
    if (!request.overwrite) refuse_to_drop_runs(request.output, stored, planned_);
    missing_ = missing_runs(planned_, all, stored).size();
    for (int index = 0; index < jobs_.shards; ++index) {
      const fs::path shard = jobs_.folder.shard({index, jobs_.shards});
      if (!is_final(shard, survey(shard, true), dealt_[index])) jobs_.tasks.push_back(index);
    }
    if (request.estimate_memory && !output_is_final_) request_memory(plan, planned_, runs_, jobs_);
  }

  const Jobs& jobs() const { return jobs_; }
  bool empty() const { return output_is_final_; }
  std::string nothing_to_do() const {
    return fmt::format("{} already holds all {}; nothing to submit\n", request_.output.string(),
                       analysis::counted(runs_, "run"));
  }

  /// Copies every stored run into the journal of the shard that it is dealt to, and only then removes shards of
  /// another count.
  void deal_stored_runs(RunStore& pool) const {
    const std::vector<fs::path> earlier = shards_named(jobs_.folder.shard_stem());
    for (const fs::path& shard : earlier) pool.borrow_output(shard);
    std::vector<RunKey> probes;
    for (const auto& [key, kind] : pool.inventory().runs) {
      if (key.replication == RunKey::probe) probes.push_back(key);
    }
    for (const int index : jobs_.tasks) {
      if (pool.inventory().runs.empty()) break;
      std::vector<RunKey> keys = probes;
      for (const RunId& run : dealt_[index]) keys.push_back(planned_.key(run));
      RunStore(jobs_.folder.shard({index, jobs_.shards}), true).copy_from(pool, keys);
    }
    for (const fs::path& shard : earlier) {
      if (shard.string().ends_with(fmt::format("-of-{}.h5", jobs_.shards))) continue;
      fs::remove(journal_path(shard));
      fs::remove(shard);
    }
  }

  void write_snapshots() const {
    const JobFolder& folder = jobs_.folder;
    write_file(folder.spec(), planned_.plan().spec_text);
    for (std::size_t place = 0; place < request_.plugins.size(); ++place) {
      const File plugin(request_.plugins[place], O_RDONLY);
      const fs::path copy = folder.plugin(place, plugin.path());
      write_file(copy, plugin.read(0, plugin.size()));
      // A plug-in in Python finds the modules and data that lie beside its original.
      write_file(copy.string() + ".origin", fs::absolute(plugin.path()).string());
    }
    write_file(folder.task_script(), jobs_.task_script());
    write_file(folder.merge_script(), jobs_.merge_script());
  }

  SubmittedJobs queue_array() const {
    SubmittedJobs submission{.runs = runs_, .shards = jobs_.shards};
    if (!jobs_.tasks.empty()) submission.array_job = queue_job(jobs_.array_command());
    jobs_.folder.remember(submission);
    return submission;
  }

  /// Gives what to tell the user.
  std::string queue_merge(SubmittedJobs submission) const {
    const std::string array =
        jobs_.tasks.empty()
            ? "every shard is finished"
            : fmt::format("job {} makes {} of {} in {}", job_id(submission.array_job), fmt::group_digits(missing_),
                          analysis::counted(runs_, "run"), analysis::counted(jobs_.tasks.size(), "task"));
    try {
      submission.merge_job = queue_job(jobs_.merge_command(submission.array_job));
    } catch (const std::runtime_error& fault) {
      throw std::runtime_error(
          fmt::format("{} for the merge job\n  {}; submit again later to merge", fault.what(), array));
    }
    jobs_.folder.remember(submission);
    return fmt::format("{}\njob {} merges into {}\nfor progress: farm status {}\n", array, job_id(submission.merge_job),
                       request_.output.string(), shell_word(request_.output.string()));
  }

 private:
  /// Whether running the plan into this file would change nothing.
  bool is_final(const fs::path& file, const Survey& found, const std::vector<RunId>& runs) const {
    return found.has_file && !found.has_journal && missing_runs(planned_, runs, found.inventory).empty() &&
           analysis::ResultsFile(file).provenance().plan_hash == jobs_.plan_hash;
  }

  PlannedRuns planned_;
  const SubmitRequest& request_;
  Jobs jobs_;
  std::vector<std::vector<RunId>> dealt_;
  std::size_t runs_ = 0;
  std::size_t missing_ = 0;
  bool output_is_final_ = false;
};

}  // namespace

std::string submit(const Plan& plan, const SubmitRequest& request) {
  const Backlog backlog(plan, request);
  if (backlog.empty()) return backlog.nothing_to_do();
  SubmittedJobs submission;
  {
    // Its lock keeps out a second submit, and must be gone before the merge job can start.
    RunStore pool(request.output, request.overwrite);
    refuse_while_queued(backlog.jobs().folder.last_submission(), request.output);
    backlog.write_snapshots();
    backlog.deal_stored_runs(pool);
    submission = backlog.queue_array();
  }
  return backlog.queue_merge(submission);
}

std::string preview_submission(const Plan& plan, const SubmitRequest& request) {
  const Backlog backlog(plan, request);
  if (backlog.empty()) return backlog.nothing_to_do();
  const Jobs& jobs = backlog.jobs();
  return (jobs.tasks.empty() ? "" : jobs.task_script() + "\n") + jobs.merge_script();
}

}  // namespace farm::experiments::slurm
