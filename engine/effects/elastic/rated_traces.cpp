#include "engine/effects/elastic/rated_traces.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "engine/effects/elastic/speed_table.hpp"
#include "engine/model/errors.hpp"
#include "engine/model/model_names.hpp"

namespace farm {
namespace {

bool has_zero(const SpeedTable& table) {
  for (const auto& [job_class, speeds] : table) {
    for (const auto& [model, curve] : speeds) {
      if (std::ranges::any_of(curve.points(), [](const auto& point) { return point.second == 0; })) return true;
    }
  }
  return false;
}

Request on_working_models(Request request, const ClassSpeeds& speeds) {
  std::vector<std::string> working;
  bool loses_any = false;
  for (const auto& [model, curve] : speeds) {
    if (!request.models.empty() && std::ranges::count(request.models, model, model_key) == 0) continue;
    if (curve.at(request.devices()) > 0) {
      working.push_back(model);
    } else {
      loses_any = true;
    }
  }
  // A list of models cannot say "all others".
  if (!loses_any || std::ranges::count(working, "") > 0) return request;
  request.models = working.empty() ? std::vector<std::string>{"none"} : std::move(working);
  return request;
}

SimTime time_of_steps(const Submission& job, const Trace& trace, const ClassSpeeds* speeds, const std::string& model) {
  const int gpus = trace.requests[job.shape].devices();
  const double speed = speeds != nullptr ? speeds->reference(model, gpus) : 0;
  const double seconds = static_cast<double>(job.duration.count()) / SimTime{time_of_one_step}.count() / speed;
  if (speed > 0 && seconds <= to_seconds(longest_time)) return from_seconds(seconds);
  throw InputError(
      fmt::format("job {} is given in steps, but hardware.speeds has no speed for the class \"{}\" on {} GPUs",
                  trace.id_of(job.row), trace.names.classes[job.job_class], gpus),
      {.key = "hardware.speeds", .advice = "give a table of steps a second, such as Gavel's"});
}

std::shared_ptr<const Trace> rated(std::shared_ptr<const Trace> given, const SpeedTable& table,
                                   const std::string& measured_on) {
  if (!given || (!given->counts_steps && !has_zero(table))) return given;
  Trace trace = *given;
  std::map<Request, ShapeId> ids;
  for (ShapeId id = 0; id < std::ssize(trace.requests); ++id) ids.emplace(trace.requests[id], id);
  for (Submission& job : trace.jobs) {
    const ClassSpeeds* speeds = table.of(trace.names.classes[job.job_class]);
    if (trace.counts_steps) job.duration = time_of_steps(job, trace, speeds, measured_on);
    if (speeds == nullptr || trace.requests[job.shape].gpus == 0) continue;
    const auto [entry, is_new] =
        ids.emplace(on_working_models(trace.requests[job.shape], *speeds), static_cast<ShapeId>(trace.requests.size()));
    if (is_new) trace.requests.push_back(entry->first);
    job.shape = entry->second;
  }
  trace.counts_steps = false;
  return std::make_shared<const Trace>(std::move(trace));
}

}  // namespace

void rate_traces(WorkloadSettings& workload, const HardwareSettings& hardware) {
  const SpeedTable none;
  const SpeedTable& table = hardware.speeds ? hardware.speeds->table : none;
  const auto measured_on = [&](std::size_t source) {
    return source < hardware.measured_on.size() ? hardware.measured_on[source] : "";
  };
  workload.trace = rated(workload.trace, table, measured_on(0));
  for (std::size_t source = 0; source < workload.mix.size(); ++source) {
    auto& trace = workload.mix[source].source.trace;
    trace = rated(trace, table, measured_on(source));
  }
}

void check_speeds(const HardwareSettings& hardware, const Cluster& cluster, const Names& classes) {
  if (!hardware.speeds) return;
  std::vector<std::string> models = hardware.measured_on;
  std::erase(models, "");
  for (const NodeType& type : cluster.types()) {
    if (type.gpus > 0 && cluster.class_for(type.accelerator) == main_class) models.push_back(type.model);
  }
  for (NameId id = 0; id < classes.size(); ++id) {
    const ClassSpeeds* speeds = hardware.speeds->table.of(classes[id]);
    for (const std::string& model : models) {
      if (speeds == nullptr || speeds->on(model) != nullptr) continue;
      throw InputError(
          fmt::format("hardware.speeds has no row for the class \"{}\" on the model \"{}\"", classes[id], model),
          {.key = "hardware.speeds", .advice = "add one, with a speed of 0 if such jobs cannot run there"});
    }
  }
}

}  // namespace farm
