#include "experiments/spec/keys/workload_keys.hpp"

#include <fmt/format.h>

#include "experiments/spec/keys/common/distribution_keys.hpp"
#include "experiments/spec/keys/common/section.hpp"
#include "experiments/spec/keys/common/trace_keys.hpp"
#include "experiments/spec/keys/source_keys.hpp"

namespace farm::experiments {
namespace {

std::vector<std::string> mode_words() { return {mode_names.begin(), mode_names.end()}; }
std::vector<std::string> mix_by_words() { return {"jobs", "gpu_time"}; }
std::vector<std::string> cpu_jobs_words() { return {"skip", "background", "measure"}; }
std::vector<std::string> estimates_words() { return {"given", "history", "none", "exact"}; }

Type mix_type() {
  Type type = weights_type();
  type.title = "a source, or sources with shares";
  type.example = "{training: 0.7, inference: 0.3}";
  type.known_names = source_names;
  return type;
}

std::vector<Key> workload_keys() {
  const WorkloadSettings usual;
  std::vector<Key> keys{
      {"mode", word_type(mode_words()),
       "sample draws arrivals from the mix. replay follows the trace's times. batch submits all jobs at time 0. fill "
       "places requests that never end, until they total the load",
       "", "sample with a mix, replay with a trace"},
      {"mix", mix_type(), "The presets or sources to draw jobs from, with their shares. Give this or a trace"},
      {"mix_by", word_type(mix_by_words()), "Whether the mix gives shares of jobs or of GPU time", "jobs"},
      {"jobs", integer_type("jobs", {.least = 1, .most = most_jobs}), "How many jobs a run draws, warm-up included",
       std::to_string(usual.jobs)},
      {"warmup", number_type("share", {.most = 1, .excludes_most = true}),
       "The share of a sample's first arrivals that is not measured", amount_text(Form::number, usual.warmup)},
      {"load", number_type("share", positive),
       "The offered load: GPU time asked for over the cluster's capacity. A replay is stretched to it. In a fill, the "
       "GPUs requested over capacity, 1 by default"},
      {"rate", number_type("jobs an hour", positive), "How fast jobs arrive, in place of load"},
      {"load_on", or_word(number_type("GPUs", positive), "each"),
       "The number of GPUs that load refers to, so that clusters of different sizes get the same jobs. With each, a "
       "larger cluster gets more work",
       "", "each cluster's own; required if their sizes differ"},
      {"jitter", duration_type(),
       "In a replay, each replication but the first shifts every arrival by up to this much either way", "",
       "1min, or 1% of a trace that spans under 100min"},
      {"windows", duration_type(positive), "Cut a replay into periods of this length, and use each as one replication"},
      {"cpu_jobs", word_type(cpu_jobs_words()),
       "Whether jobs that ask for no GPU are left out, run unmeasured, or run and are measured. A fill always keeps "
       "them",
       "skip"},
      {"estimates", word_type(estimates_words()),
       "The run-time estimates that policies see. given is the job's own, or an invented one. history predicts from "
       "the user's finished jobs. none is one day for every job. exact is the true run time",
       "given"},
      {"estimate_error", number_type("", {.least = 1}),
       "A job without an estimate gets its run time times a log-uniform factor from 1 to this; 1 is exact",
       amount_text(Form::number, usual.estimate_error)},
      {"estimate_noise", number_type("", {.least = 1}),
       "Errors in both directions: every estimate is multiplied by a log-uniform factor from 1 / this to this",
       amount_text(Form::number, usual.estimate_noise)},
  };
  for (Key& key : trace_keys()) keys.push_back(std::move(key));
  return keys;
}

Mode usual_mode(const Value& workload) {
  if (workload["search"]) return Mode::batch;
  return workload["trace"] ? Mode::replay : Mode::sample;
}

void bind_workload(const Value& spec, Inputs& inputs, ScenarioSettings& scenario) {
  const Value& map = spec["workload"];
  WorkloadSettings& settings = scenario.workload;
  settings.mode = read_mode(map);
  settings.trace = load_trace(map, inputs);
  for (const Entry& entry : map["mix"].entries()) {
    settings.mix.push_back({entry.name, entry.value.number(), read_source(spec, entry, inputs)});
  }
  settings.mix_by = word_as<MixBy>(map["mix_by"], mix_by_words());
  settings.jobs = map["jobs"].integer();
  settings.warmup = map["warmup"].number();
  if (const Value& load = map["load"]) settings.load = load.number();
  if (const Value& rate = map["rate"]) settings.rate = rate.number();
  if (const Value& gpus = map["load_on"]; gpus && gpus.text() != "each") settings.load_on = gpus.number();
  if (const Value& jitter = map["jitter"]) {
    settings.jitter = jitter.duration();
  } else if (settings.trace && !settings.trace->jobs.empty()) {
    const auto [first, last] = std::ranges::minmax_element(settings.trace->jobs, {}, &Job::arrival);
    const SimTime span = last->arrival - first->arrival;
    if (span > SimTime{}) settings.jitter = std::min(settings.jitter, span / 100);
  }
  if (const Value& windows = map["windows"]) settings.windows = windows.duration();
  settings.cpu_jobs = word_as<CpuJobs>(map["cpu_jobs"], cpu_jobs_words());
  settings.estimates = word_as<Estimates>(map["estimates"], estimates_words());
  settings.estimate_error = map["estimate_error"].number();
  settings.estimate_noise = map["estimate_noise"].number();
}

Value without_usual_choices(const Value& spec) {
  Value workload = spec["workload"];
  if (read_mode(workload) == usual_mode(workload)) workload = workload.with("mode", {});
  if (workload["load_on"].text() == "each") workload = workload.with("load_on", {});
  return spec.with("workload", workload);
}

/// More nodes at the same load would silently bring more work.
void require_load_on(std::span<const BuiltScenario> scenarios) {
  const BuiltScenario* first = nullptr;
  for (const BuiltScenario& scenario : scenarios) {
    const Value& workload = scenario.spec["workload"];
    if (!workload["load"] || workload["load_on"]) continue;
    if (first == nullptr) first = &scenario;
    if (first->gpus == scenario.gpus) continue;
    workload["load"].refuse(
        fmt::format("workload.load is set and the cluster has {} or {} GPUs, but workload.load_on is missing",
                    first->gpus, scenario.gpus),
        fmt::format("write load_on: {} to give every cluster the same jobs, or load_on: each to load them alike",
                    first->gpus));
  }
}

/// A key is named if it is set, and its mode ignores it in every scenario.
void note_idle_keys(std::span<const BuiltScenario> scenarios, std::vector<std::string>& notes) {
  const Type type = record_type(workload_keys());
  const auto note = [&](const std::string& name, std::string_view reason, auto matters) {
    bool is_set = false;
    for (const BuiltScenario& scenario : scenarios) {
      const Value& workload = scenario.spec["workload"];
      if (matters(read_mode(workload), workload)) return;
      is_set = is_set || workload[name] != type.field(name)->checked_preset;
    }
    if (is_set) notes.push_back(fmt::format("workload.{} has no effect: {}", name, reason));
  };
  note("jobs", "it counts only the jobs that a sample or a batch draws", [](Mode mode, const Value& workload) {
    return mode == Mode::sample || (mode == Mode::batch && workload["mix"]);
  });
  note("warmup", "only a sample has a warm-up", [](Mode mode, const Value&) { return mode == Mode::sample; });
  note("jitter", "only a replay without windows is jittered",
       [](Mode mode, const Value& workload) { return mode == Mode::replay && !workload["windows"]; });
  note("estimate_error", "no estimate is invented with estimates of history, none or exact",
       [](Mode, const Value& workload) { return workload["estimates"].text() == "given"; });
  for (const char* name : {"load", "rate"}) {
    note(name, "a batch arrives all at once", [](Mode mode, const Value&) { return mode != Mode::batch; });
  }
}

void review_workloads(std::span<const BuiltScenario> scenarios, std::vector<std::string>& notes) {
  require_load_on(scenarios);
  note_idle_keys(scenarios, notes);
}

}  // namespace

Mode read_mode(const Value& workload) {
  return workload["mode"] ? word_as<Mode>(workload["mode"], mode_words()) : usual_mode(workload);
}

Section workload_section() {
  return {.keys = {{.name = "workload", .type = record_type(workload_keys()), .meaning = "The jobs", .preset = "{}"}},
          .bind = bind_workload,
          .simplify = without_usual_choices,
          .review = review_workloads};
}

}  // namespace farm::experiments
