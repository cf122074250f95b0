#include "engine/workload/inputs/trace_jobs.hpp"

#include <fmt/format.h>

#include <utility>

#include "engine/model/errors.hpp"

namespace farm {
namespace {

std::vector<NameId> added_names(const Names& from, Names& to) {
  std::vector<NameId> ids(from.size());
  for (NameId id = 0; id < from.size(); ++id) ids[id] = to.add(from[id]);
  return ids;
}

}  // namespace

TraceJobs::TraceJobs(std::shared_ptr<const Trace> trace, const WorkloadSettings& settings, const std::string& key,
                     Catalog& catalog)
    : trace_(std::move(trace)),
      requests_(trace_->requests.size()),
      users_(added_names(trace_->names.users, catalog.names.users)),
      projects_(added_names(trace_->names.projects, catalog.names.projects)),
      qos_(added_names(trace_->names.qos, catalog.names.qos)),
      classes_(added_names(trace_->names.classes, catalog.names.classes)) {
  select(settings, key, catalog);
  const bool timed = settings.mode != Mode::fill;
  std::vector<ShapeUse> totals(requests_.size());
  for (const std::int32_t place : places_) {
    const Submission& job = trace_->jobs[place];
    totals[job.shape].jobs += 1;
    totals[job.shape].seconds += timed ? to_seconds(time_held(job)) : 1;
  }
  for (std::size_t id = 0; id < totals.size(); ++id) {
    if (totals[id].jobs == 0) continue;
    const Request& request = trace_->requests[id];
    requests_[id] = {.shape = catalog.add(request),
                     .measured = !timed || request.gpus > 0 || settings.cpu_jobs == CpuJobs::measure};
    uses_.push_back({requests_[id].shape, totals[id].jobs / size(), totals[id].seconds / size()});
  }
}

void TraceJobs::select(const WorkloadSettings& settings, const std::string& key, Catalog& catalog) {
  const bool timed = settings.mode != Mode::fill;
  if (timed && !trace_->has_times) {
    throw InputError("the trace lists requests without times",
                     {.key = key, .advice = "use it with workload.mode: fill"});
  }
  std::int64_t never_ran = 0;
  std::int64_t without_gpu = 0;
  places_.reserve(trace_->jobs.size());
  for (std::int32_t place = 0; place < std::ssize(trace_->jobs); ++place) {
    const Submission& job = trace_->jobs[place];
    if (timed && job.duration <= SimTime{0}) {
      ++never_ran;
    } else if (timed && settings.cpu_jobs == CpuJobs::skip && trace_->requests[job.shape].gpus == 0) {
      ++without_gpu;
    } else {
      places_.push_back(place);
    }
  }
  if (places_.empty()) {
    std::string advice = "check its duration and gpus columns";
    if (!trace_->batch_sizes.empty()) advice = "jobs with a batch size and no duration need the key profiles";
    for (const std::string& remark : trace_->notes) advice += "; " + remark;
    throw InputError(fmt::format("the trace has no usable job: {} never ran or ran for no time, and {} ask for no GPU",
                                 never_ran, without_gpu),
                     {.key = key, .advice = advice});
  }
  const auto note = [&](std::int64_t count, std::string_view reason) {
    if (count == 0) return;
    catalog.notes.push_back(
        fmt::format("{}: skipped {} of {} jobs, which {}", key, count, trace_->jobs.size(), reason));
  };
  for (const auto& [reason, count] : trace_->skipped) {
    catalog.notes.push_back(fmt::format("{}: skipped rows {}: {}", key, reason, count));
  }
  for (const std::string& remark : trace_->notes) catalog.notes.push_back(fmt::format("{}: {}", key, remark));
  note(never_ran, "never ran or ran for no time");
  note(without_gpu, "ask for no GPU (see workload.cpu_jobs)");
}

}  // namespace farm
