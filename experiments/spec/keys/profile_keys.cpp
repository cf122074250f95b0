#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "engine/effects/profiles/profiles.hpp"
#include "engine/model/model_names.hpp"
#include "engine/workload/distributions/estimates.hpp"
#include "experiments/spec/document/yaml.hpp"
#include "experiments/spec/keys/common/section.hpp"
#include "experiments/text/suggest.hpp"
#include "experiments/traces/profiles/read_profiles.hpp"

namespace farm::experiments {
namespace {

Type profiles_type() {
  Type folder = text_type();
  folder.is_folder = true;
  const Type application = record_type({
      {"restart", duration_type(), "What each start, resize or move costs", "", "hardware.resize_cost"},
      {"slowdown", number_type("", {.least = 0.001, .most = 1000}), "Multiplies the measured step times", "1"},
      {"max_local_batch", integer_type("samples", {.least = 1, .most = 1e9}),
       "The most samples that one GPU takes in one pass", "", "the most that was measured"},
      {"rigid", flag_type(), "Its jobs keep the GPU count and batch size that they ask for", "false"},
  });
  return record_type(
      {
          {"folders", list_type(folder),
           "Folders with a folder of measurements for each job class. A file is read from the first that has it", "",
           "required"},
          {"measured_on", text_type(), "The GPU model of the files whose names give none", "",
           "the cluster's, if it has only one"},
          {"applications", names_type(application), "Settings for the job classes"},
          {"speeds", word_type({"known", "learned"}),
           "Whether jobs that tune their batch size know their step times, or learn them from the steps that they have "
           "made",
           "known"},
          {"length_spread", number_type("", {.least = 1, .most = 1000}),
           "Stretch each job by a log-uniform factor from 1 / this to this, which estimates do not know", "1"},
      },
      "folders");
}

ProfileFolders find_profiles(const Value& folders, Inputs& inputs) {
  std::vector<std::filesystem::path> found;
  for (const Entry& entry : folders.entries()) {
    if (const auto folder = inputs.folder(entry.value)) found.push_back(*folder);
  }
  ProfileFolders profiles(found);
  if (profiles.applications().empty()) {
    folders.refuse(fmt::format("there are no profiles in {}", flow_text(folders)),
                   "name a folder, beside the spec or under $FARM_TRACES, with a folder of CSV files for each job "
                   "class; `farm fetch pollux` and `farm fetch sia` download the published ones");
  }
  return profiles;
}

std::set<std::string> classes_of(const WorkloadSettings& workload) {
  std::set<std::string> classes;
  const auto add_trace = [&](const Trace& trace) {
    for (const Job& job : trace.jobs) classes.insert(trace.names.classes[job.job_class]);
  };
  if (workload.trace) add_trace(*workload.trace);
  for (const MixEntry& entry : workload.mix) {
    if (entry.source.trace) {
      add_trace(*entry.source.trace);
      continue;
    }
    for (const SizeClass& size : entry.source.sizes) {
      if (size.job_class.empty()) classes.insert("");
      for (const auto& name : size.job_class) classes.insert(name.value);
    }
  }
  return classes;
}

void require_profile(const std::string& name, const std::vector<std::string>& known, const Value& at) {
  if (name.empty()) at.refuse("some jobs have no class, and so no profile", "give every job a class");
  if (std::ranges::find(known, name) != known.end()) return;
  at.refuse(fmt::format("there is no profile of the job class \"{}\"", name), suggest(name, known));
}

Application read_application(const Value& spec, const std::string& name, const ProfileFolders& folders,
                             const std::vector<std::string>& models, Inputs& inputs) {
  const Value& map = spec["profiles"];
  std::string plain_model = map["measured_on"].text();
  if (!map["measured_on"] && models.size() == 1) plain_model = models.front();
  const std::string key =
      fmt::format("profile {}\n{}\n{}\n{}", name, flow_text(map["folders"]), plain_model, fmt::join(models, "\n"));
  Application application;
  try {
    application = *inputs.once<Application>(key, [&] { return folders.read(name, models, plain_model); });
  } catch (const InputError& error) {
    if (!error.detail().place.empty()) throw;
    map["folders"].refuse(error.what(), error.detail().advice);
  }
  const Value& own = map["applications"][name];
  application.restart = (own["restart"] ? own["restart"] : spec["hardware"]["resize_cost"]).duration();
  if (own["slowdown"]) application.slowdown = own["slowdown"].number();
  if (own["max_local_batch"]) application.most_samples = static_cast<int>(own["max_local_batch"].integer());
  application.is_rigid = own["rigid"].is_on();
  return application;
}

/// Gives each job that has a batch size and no run time that of its profile.
void add_run_times(std::shared_ptr<const Trace>& trace, const ProfileSettings& profiles, const Value& map) {
  if (!trace || trace->batch_sizes.empty()) return;
  Trace timed = *trace;
  std::map<std::array<int, 3>, SimTime> known;
  for (Submission& job : timed.jobs) {
    const int batch = timed.batch_size(job.row);
    if (batch == 0) continue;
    const Application& application = profiles.applications.at(timed.names.classes[job.job_class]);
    if (batch < application.initial_batch() || batch > application.largest_batch()) {
      map.refuse(fmt::format("job {} has a batch size of {}, and its profile covers {} to {}", timed.id_of(job.row),
                             batch, application.initial_batch(), application.largest_batch()),
                 fmt::format("change it, or add validation-{}.csv to the profile", batch));
    }
    if (job.duration > SimTime{}) continue;
    const int gpus = profiled_gpus(timed.requests[job.shape]);
    SimTime& run_time = known[{job.job_class, gpus, batch}];
    if (run_time == SimTime{}) run_time = to_span(application.run_time(profiles.reference, gpus, batch));
    job.duration = run_time;
  }
  trace = std::make_shared<const Trace>(std::move(timed));
}

void bind_profiles(const Value& spec, Inputs& inputs, ScenarioSettings& scenario) {
  const Value& map = spec["profiles"];
  if (!map) return;
  if (const Value& speeds = spec["hardware"]["speeds"]) {
    speeds.refuse_name("hardware.speeds and profiles both give the jobs' speeds", "leave one of them out");
  }
  const ProfileFolders folders = find_profiles(map.need("folders"), inputs);
  ProfileSettings profiles{.length_spread = map["length_spread"].number(),
                           .learns_speeds = map["speeds"].text() == "learned"};
  std::vector<std::string> models;
  for (const NodeGroup& group : scenario.nodes) {
    if (group.type.gpus == 0 || group.count == 0) continue;
    if (models.empty()) profiles.reference = group.type;
    const auto is_same = [&](const std::string& model) { return model_key(model) == model_key(group.type.model); };
    if (std::ranges::none_of(models, is_same)) models.push_back(group.type.model);
  }
  if (models.empty()) return;  // The cluster is refused for having no GPUs.
  for (const Entry& entry : map["applications"].entries()) {
    require_profile(entry.name, folders.applications(), entry.value);
  }
  for (const std::string& name : classes_of(scenario.workload)) {
    require_profile(name, folders.applications(), map["folders"]);
    profiles.applications[name] = read_application(spec, name, folders, models, inputs);
  }
  add_run_times(scenario.workload.trace, profiles, map);
  for (MixEntry& entry : scenario.workload.mix) add_run_times(entry.source.trace, profiles, map);
  scenario.profiles = std::make_shared<const ProfileSettings>(std::move(profiles));
}

}  // namespace

Section profile_section() {
  return {.keys = {{.name = "profiles",
                    .type = profiles_type(),
                    .meaning = "Measured step times and statistical efficiency of each job class, as in Pollux"}},
          .bind = bind_profiles};
}

}  // namespace farm::experiments
