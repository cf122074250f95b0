#include "engine/workload/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/model/errors.hpp"
#include "engine/workload/inputs/catalog.hpp"
#include "engine/workload/inputs/job_maker.hpp"
#include "engine/workload/replay/replay.hpp"
#include "engine/workload/routing.hpp"
#include "engine/workload/sampling/fill.hpp"
#include "engine/workload/sampling/mix.hpp"

namespace farm {
namespace {

std::unique_ptr<JobMaker> make_job_maker(const WorkloadSettings& settings, Catalog& catalog) {
  if (settings.mode == Mode::replay) return std::make_unique<Replay>(settings, catalog);
  if (settings.mode == Mode::fill) return std::make_unique<Fill>(settings, catalog);
  if (settings.mode == Mode::batch && settings.trace) return std::make_unique<TraceBatch>(settings, catalog);
  return std::make_unique<MixSample>(settings, catalog);
}

bool asks_for_gpus(const Source& source) {
  const auto is_for_gpus = [](const auto& jobs) { return jobs.accelerator == Accelerator::gpu; };
  if (!source.trace) return std::ranges::any_of(source.sizes, is_for_gpus);
  return std::ranges::any_of(source.trace->requests,
                             [&](const Request& request) { return request.gpus > 0 && is_for_gpus(request); });
}

/// GPUs, unless the cluster has none, or has NPUs and jobs for those alone.
Accelerator loaded_accelerator(const WorkloadSettings& settings, const Cluster& cluster) {
  const Milli gpus = cluster.capacity_of(Accelerator::gpu);
  if (gpus == cluster.capacity()) return Accelerator::gpu;
  const auto brings_gpu_jobs = [](const MixEntry& entry) { return entry.share > 0 && asks_for_gpus(entry.source); };
  const bool has_gpu_jobs =
      asks_for_gpus({.trace = settings.trace}) || std::ranges::any_of(settings.mix, brings_gpu_jobs);
  return gpus > 0 && has_gpu_jobs ? Accelerator::gpu : Accelerator::npu;
}

void scale_to_one(std::vector<Shape>& shapes, double Shape::*share) {
  double total = 0;
  for (const Shape& shape : shapes) total += shape.*share;
  for (Shape& shape : shapes) shape.*share = total > 0 ? shape.*share / total : 0;
}

}  // namespace

struct Workload::Parts final : JobTexts {
  /// What becomes of a shape of the catalog.
  struct Entry {
    ShapeId sorted = 0;
    double load = 0;  ///< As a share of the cluster.
  };

  Mode mode = Mode::replay;
  Accelerator loaded_kind = Accelerator::gpu;
  bool invents_errors = true;
  std::unique_ptr<JobMaker> maker;
  Routing routing;
  std::vector<Entry> entries;
  std::vector<Shape> shapes;
  std::vector<std::string> notes;
  std::optional<int> window_count;
  double expected_load = 0;
  std::shared_ptr<const Trace> trace_of_ids;
  std::vector<std::shared_ptr<const Trace>> traces;  ///< By source; null for one that is drawn.

  std::string id_of(const Job& job, JobId number) const override {
    return trace_of_ids && job.row >= 0 ? trace_of_ids->id_of(job.row) : std::to_string(number);
  }

  std::string_view column(const Job& job, std::string_view name) const override {
    if (job.row < 0) return {};
    const auto& extras = traces[job.source]->extras;
    const auto column = extras.find(name);
    if (column != extras.end()) return column->second[job.row];
    // No line to paste: a log may tell the future under any name.
    throw RunError(
        fmt::format("the policy reads the column \"{}\", which is not among the trace's extra_columns; those are for "
                    "what is known as a job arrives, and not for run times, starts or ends",
                    name));
  }

  /// The window of time averages. If all jobs arrive at once, it lasts until the longest would end.
  std::pair<SimTime, SimTime> window_of(const std::vector<Submission>& jobs) const {
    const auto measured = std::find_if(jobs.begin(), jobs.end(), [](const Submission& job) { return job.measured; });
    if (measured == jobs.end()) return {};
    const SimTime from = measured->arrival;
    SimTime to = jobs.back().arrival;
    if (to > from) return {from, to};
    for (const Submission& job : jobs) {
      if (entries[job.shape].load > 0) to = std::max(to, job.arrival + time_held(job));
    }
    return {from, to};
  }

  /// Gives the jobs their sorted shapes, and the list its offered load.
  JobList finish(JobList list) const {
    routing.apply(list.jobs);
    const auto [from, to] = window_of(list.jobs);
    double load = 0;
    double load_time = 0;
    for (Submission& job : list.jobs) {
      const Entry& entry = entries[job.shape];
      const SimTime inside = min_time(job.arrival + time_held(job), to) - max_time(job.arrival, from);
      load += entry.load;
      load_time += entry.load * static_cast<double>(max_time(inside, SimTime{0}).count());
      job.shape = entry.sorted;
    }
    const double mean_load = to > from ? load_time / static_cast<double>((to - from).count()) : 0;
    list.totals.offered_load = mode == Mode::fill ? load : mean_load;
    if (!invents_errors) list.totals.invented_estimates = 0;
    return list;
  }
};

Workload::Workload(const WorkloadSettings& settings, const Cluster& cluster) {
  check_settings(settings);
  Catalog catalog{.cluster = cluster, .loaded = loaded_accelerator(settings, cluster), .elastic = settings.elastic};
  auto parts = std::make_shared<Parts>();
  parts->mode = settings.mode;
  parts->loaded_kind = catalog.loaded;
  parts->invents_errors = settings.estimates == Estimates::given && settings.estimate_error != 1;
  parts->maker = make_job_maker(settings, catalog);
  if (settings.windows) parts->window_count = dynamic_cast<const Replay&>(*parts->maker).window_count();
  if (settings.mode == Mode::sample) {
    parts->expected_load = dynamic_cast<const MixSample&>(*parts->maker).expected_gpus() / catalog.loaded_devices();
  } else {
    parts->trace_of_ids = settings.trace;
  }

  if (settings.trace) parts->traces.push_back(settings.trace);
  for (const MixEntry& entry : settings.mix) parts->traces.push_back(entry.source.trace);

  parts->routing = Routing(settings.routes, catalog);
  parts->entries.resize(catalog.shapes.size());
  for (const auto& [request, id] : catalog.ids) {
    parts->entries[id] = {static_cast<ShapeId>(parts->shapes.size()), catalog.load_of(id) / catalog.loaded_devices()};
    parts->shapes.push_back(std::move(catalog.shapes[id]));
  }
  if (settings.windows && !settings.load && !settings.rate) {
    std::vector<ShapeId> sorted(parts->entries.size());
    std::ranges::transform(parts->entries, sorted.begin(), &Parts::Entry::sorted);
    dynamic_cast<Replay&>(*parts->maker).open_windows(*settings.trace, sorted);
  }
  scale_to_one(parts->shapes, &Shape::job_share);
  scale_to_one(parts->shapes, &Shape::gpu_time_share);
  parts->names = std::move(catalog.names);
  parts->notes = std::move(catalog.notes);
  parts->notes.erase(std::unique(parts->notes.begin(), parts->notes.end()), parts->notes.end());
  parts_ = std::move(parts);
}

Mode Workload::mode() const { return parts_->mode; }
const std::vector<Shape>& Workload::shapes() const { return parts_->shapes; }
Accelerator Workload::loaded_kind() const { return parts_->loaded_kind; }
const JobTexts& Workload::texts() const { return *parts_; }
const JobNames& Workload::names() const { return parts_->names; }
std::int64_t Workload::expected_jobs() const { return parts_->maker->expected_jobs(); }
double Workload::expected_load() const { return parts_->expected_load; }
std::optional<int> Workload::window_count() const { return parts_->window_count; }
const std::vector<std::string>& Workload::notes() const { return parts_->notes; }

JobList Workload::draw(Seed seed) const { return parts_->finish(parts_->maker->draw(seed)); }

}  // namespace farm
