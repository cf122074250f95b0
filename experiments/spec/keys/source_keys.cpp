#include "experiments/spec/keys/source_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/model/mig.hpp"
#include "engine/workload/presets.hpp"
#include "experiments/spec/keys/cluster_keys.hpp"
#include "experiments/spec/keys/common/distribution_keys.hpp"
#include "experiments/spec/keys/common/section.hpp"
#include "experiments/spec/keys/common/trace_keys.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

std::vector<std::string> job_type_words() { return {"training", "inference"}; }

/// What describes a job, in a source and in each of its sizes.
std::vector<Key> job_keys() {
  const Type cpus = distribution_type(number_type("cores"));
  const Type memory = distribution_type(memory_type());
  const Type time = distribution_type(duration_type());
  const Type size = integer_type("GPUs", {.least = 1, .most = most_gpus});
  std::vector<Key> keys{
      {"gpus", distribution_type(number_type("GPUs")), "A job's GPUs: a share of one, or a whole number", "1"},
      {"min_gpus", size, "The fewest GPUs that a policy may give a job", "", "its gpus"},
      {"max_gpus", size, "The most GPUs that a policy may give a job", "", "its gpus"},
      {"gpu_memory", memory,
       "Memory needed on each GPU. With 0, a job takes the same share of the memory as of the GPU", "0"},
      {"profile", weights_type(), "In place of gpus and gpu_memory: the MIG profile of each worker, such as 3g.40gb"},
      {"cpus", cpus, "A job's CPU cores", "0"},
      {"cpus_per_gpu", cpus, "In place of cpus: cores for each of a job's GPUs"},
      {"memory", memory, "A job's host memory", "0"},
      {"memory_per_gpu", memory, "In place of memory: host memory for each of a job's GPUs"},
      {"workers", integer_type("", {.most = most_gpus}),
       "Split a job into this many equal workers, each on one node. With 0 it goes on as few nodes as it can", "0"},
      {"models", set_type(text_type()), "The GPU models that jobs may run on; empty allows all", "[]"},
      {"pool", text_type(), "The pool that jobs run in"},
      {"accelerator", word_type(accelerator_words()), "The kind of device that jobs need", "gpu"},
      {"duration", time, "Run time at full speed", "", "required, except in a fill"},
      {"estimate", time, "The run time that policies are told", "", "invented by workload.estimate_error"},
      {"estimate_factor", distribution_type(number_type("")), "In place of estimate: the estimate over the run time"},
      {"limit", duration_type(positive), "A job is killed once it has run this long"},
      {"type", word_type(job_type_words()), "The jobs' type, for metrics by type", "training"},
      {"priority", weights_type(integer_type("", {.least = -1e9, .most = 1e9})),
       "The jobs' priority; higher goes first under an order that reads it", "0"},
      {"user", weights_type(), "Who submits the jobs"},
      {"project", weights_type(), "The project that the jobs belong to"},
      {"qos", weights_type(), "The jobs' quality of service"},
      {"class", weights_type(),
       "The kind of program, by which hardware, power and profiles set a job's speed and power"},
  };
  for (Key& key : keys) key.is_filled = false;
  return keys;
}

Type sizes_type() {
  std::vector<Key> keys = job_keys();
  for (Key& key : keys) key.preset.clear();  // Even a default value overrides the source's.
  keys.push_back({"name", text_type(), "A name, so that a sweep can refer to this size"});
  keys.push_back({"share", number_type("share"), "Its share of the source's jobs", "1"});
  Type type = list_type(record_type(keys));
  type.title = "a list of maps, each with a share and any of the keys above";
  return type;
}

Type arrivals_type() {
  Type daily = list_type(number_type(""));
  return record_type(
      {
          {"pattern", word_type({"poisson", "bursty", "daily"}),
           "poisson is a steady random stream, bursty sends jobs in bursts, and daily follows a cycle. The keys below "
           "adjust it",
           "poisson"},
          {"burst_size", distribution_type(number_type("jobs")),
           "The number of jobs in a burst: 1, or {exponential: 10} if bursty", "", "the pattern's"},
          {"burst_time", number_type("share", {.most = 1}),
           "The share of time that bursts take up: 0.1 if bursty. At 0, a burst's jobs arrive at once", "",
           "the pattern's"},
          {"similarity", number_type("share", {.most = 1, .excludes_most = true}),
           "The chance that a burst's next job repeats the last one's request, with a similar run time: 0, or 0.5 if "
           "bursty",
           "", "the pattern's"},
          {"daily", daily,
           "Relative rates over equal parts of the day, from midnight. The pattern daily goes from 0.5 at 02:00 to 1.5 "
           "at 14:00, and the others are flat",
           "", "the pattern's"},
          {"blend_daily", flag_type(), "All sources that set this share one daily cycle, the mean of theirs", "false"},
      },
      "pattern");
}

/// The keys of a source whose jobs are drawn from distributions.
const std::vector<Key>& drawn_keys() {
  static const std::vector<Key> keys = [] {
    std::vector<Key> all = job_keys();
    all.push_back(
        {"sizes", sizes_type(),
         "Kinds of job within the source, so that large jobs can run longer. Each overrides the source's keys"});
    all.push_back({.name = "arrivals",
                   .type = arrivals_type(),
                   .meaning = "When jobs arrive",
                   .preset = "poisson",
                   .is_filled = false});
    return record_type(all).fields;
  }();
  return keys;
}

NameChoice read_names(const Value& weights) {
  NameChoice choice;
  for (const Entry& entry : weights.entries()) choice.push_back({entry.name, entry.value.number()});
  return choice;
}

/// An amount that is given either for the job or for each of its GPUs.
void read_total(const Value& map, const std::string& name, Form form, Distribution& amount, bool& is_per_gpu) {
  const Value& total = map[name];
  const Value& per_gpu = map[name + "_per_gpu"];
  if (total && per_gpu)
    per_gpu.refuse_name(fmt::format("both {} and {} are given", total.key(), per_gpu.key()), "keep one");
  if (!total && !per_gpu) return;
  amount = read_distribution(total ? total : per_gpu, form);
  is_per_gpu = !total;
}

/// Overrides what the map gives.
SizeClass read_size(const Value& map, SizeClass size) {
  if (const Value& value = map["share"]) size.share = value.number();
  if (const Value& value = map["gpus"]) size.gpus = read_distribution(value, Form::number);
  if (const Value& value = map["min_gpus"]) size.min_gpus = static_cast<int>(value.integer());
  if (const Value& value = map["max_gpus"]) size.max_gpus = static_cast<int>(value.integer());
  if (size.max_gpus > 0 && size.min_gpus > size.max_gpus) {
    map.refuse(fmt::format("{} has min_gpus {} and max_gpus {}", map.key(), size.min_gpus, size.max_gpus), "swap them");
  }
  if (const Value& value = map["gpu_memory"]) size.gpu_memory = read_distribution(value, Form::memory);
  read_total(map, "cpus", Form::number, size.cpus, size.cpus_are_per_gpu);
  read_total(map, "memory", Form::memory, size.memory, size.memory_is_per_gpu);
  if (const Value& value = map["workers"]) size.workers = static_cast<int>(value.integer());
  if (const Value& value = map["models"]) size.models = value.texts();
  if (const Value& value = map["pool"]) size.pool = value.text();
  if (const Value& value = map["accelerator"]) size.accelerator = word_as<Accelerator>(value, accelerator_words());
  if (const Value& value = map["duration"]) size.duration = read_distribution(value, Form::duration);
  if (map["estimate"] || map["estimate_factor"]) size.estimate = size.estimate_factor = std::nullopt;
  if (const Value& value = map["estimate"]) size.estimate = read_distribution(value, Form::duration);
  if (const Value& value = map["estimate_factor"]) size.estimate_factor = read_distribution(value, Form::number);
  if (const Value& value = map["limit"]) size.limit = value.duration();
  if (const Value& value = map["type"]) size.type = word_as<JobType>(value, job_type_words());
  if (map["priority"]) size.priority.clear();
  for (const Entry& entry : map["priority"].entries()) {
    size.priority.push_back({static_cast<int>(parse_integer(entry.name).value()), entry.value.number()});
  }
  if (const Value& value = map["user"]) size.user = read_names(value);
  if (const Value& value = map["project"]) size.project = read_names(value);
  if (const Value& value = map["qos"]) size.qos = read_names(value);
  if (const Value& value = map["class"]) size.job_class = read_names(value);
  return size;
}

/// Adds one class, or one for each MIG profile that the size, or else its source, asks for.
void add_sizes(const Value& source, const Value& own, const SizeClass& size, std::vector<SizeClass>& sizes) {
  const Value& map = own["profile"] || own["gpus"] || own["gpu_memory"] ? own : source;
  const Value& profiles = map["profile"];
  if (!profiles) return sizes.push_back(size);
  if (map["gpus"] || map["gpu_memory"]) {
    profiles.refuse_name(profiles.key() + " is given beside gpus or gpu_memory",
                         "keep one; for several instances, set workers");
  }
  double total = 0;
  for (const Entry& entry : profiles.entries()) total += entry.value.number();
  if (total == 0) profiles.refuse(profiles.key() + " has no weight above 0", "give some profile a weight");
  for (const Entry& entry : profiles.entries()) {
    const std::optional<MigRequest> asked = parse_mig_profile(entry.name);
    if (!asked) entry.value.refuse_name(in_quotes(entry.name) + " is no MIG profile", std::string(mig_profile_advice));
    SizeClass& added = sizes.emplace_back(size);
    added.share *= entry.value.number() / total;
    added.gpus = Constant{to_gpus(Milli{asked->share} * std::max(size.workers, 1))};
    added.gpu_memory = Constant{static_cast<double>(asked->gpu_memory)};
  }
}

Arrivals read_arrivals(const Value& map) {
  const std::string& pattern = map["pattern"].text();
  Arrivals arrivals = pattern == "bursty" ? bursty_arrivals() : pattern == "daily" ? daily_arrivals() : Arrivals{};
  if (const Value& value = map["burst_size"]) arrivals.burst_size = read_distribution(value, Form::number);
  if (const Value& value = map["burst_time"]) arrivals.burst_time = value.number();
  if (const Value& value = map["similarity"]) arrivals.similarity = value.number();
  if (map["daily"]) arrivals.daily.clear();
  for (const Entry& rate : map["daily"].entries()) arrivals.daily.push_back(rate.value.number());
  arrivals.blend_daily = map["blend_daily"].is_on();
  return arrivals;
}

/// The map without keys that only spell out their defaults, so that it draws the same jobs as one that omits them.
Value without_defaults(Value map) {
  for (const Key& key : drawn_keys()) {
    if (map[key.name] && map[key.name] == key.checked_preset) map = map.with(key.name, {});
  }
  return map;
}

Source read_declared_source(const Value& declared, Inputs& inputs) {
  const Value map = without_defaults(declared);
  Source source{.trace = load_trace(map, inputs)};
  if (source.trace) {
    for (const Key& key : drawn_keys()) {
      const Value& value = map[key.name];
      if (value)
        value.refuse_name(value.key() + " does not apply to a trace",
                          "leave it out; the trace's jobs stay as they are");
    }
    if (const Value& block = map["block"]) source.block = block.duration();
    return source;
  }
  const SizeClass common = read_size(map, {});
  for (const Entry& size : map["sizes"].entries())
    add_sizes(map, size.value, read_size(size.value, common), source.sizes);
  if (source.sizes.empty()) add_sizes(map, map, common, source.sizes);
  source.arrivals = read_arrivals(map["arrivals"]);
  return source;
}

Value without_unused_sources(const Value& spec) {
  std::vector<Entry> used;
  for (const Entry& entry : spec["workload"]["mix"].entries()) {
    if (const Value& source = spec["sources"][entry.name]) used.push_back({entry.name, source});
  }
  return spec.with("sources", used.empty() ? Value() : spec.as_map(used));
}

/// A source that no mix names is harmless where it is declared, but one that only a dotted key makes is a slip.
void review_sources(std::span<const BuiltScenario> scenarios, std::vector<std::string>& notes) {
  std::set<std::string> named;
  for (const BuiltScenario& scenario : scenarios) {
    for (const Entry& entry : scenario.spec["workload"]["mix"].entries()) named.insert(entry.name);
  }
  const std::vector<std::string> mixed(named.begin(), named.end());
  for (const BuiltScenario& scenario : scenarios) {
    for (const Entry& source : scenario.spec["sources"].entries()) {
      if (!named.insert(source.name).second) continue;
      const std::string found = fmt::format("no mix names the source {}", in_quotes(source.name));
      if (source.value.key() != "sources." + source.name) {
        source.value.refuse_name(fmt::format("{}, which {} sets", found, source.value.key()),
                                 suggest(source.name, mixed));
      }
      notes.push_back(found);
    }
  }
}

}  // namespace

Section source_section() {
  std::vector<Key> keys = drawn_keys();
  for (Key& key : trace_keys()) keys.push_back(std::move(key));
  keys.push_back({.name = "block",
                  .type = duration_type(positive),
                  .meaning = "A trace is resampled in blocks of this length, which keeps its bursts",
                  .preset = amount_text(Form::duration, to_seconds(Source{}.block)),
                  .is_filled = false});
  return {.keys = {{.name = "sources",
                    .type = names_type(record_type(keys)),
                    .meaning = "Your own sources of jobs for workload.mix, each a set of distributions or a trace to "
                               "resample. Presets need no entry"}},
          .simplify = without_unused_sources,
          .review = review_sources};
}

std::vector<std::string> source_names(const Value& spec) {
  std::vector<std::string> names = spec["sources"].names();
  for (const Preset& preset : presets()) names.push_back(preset.name);
  return names;
}

Source read_source(const Value& spec, const Entry& mix_entry, Inputs& inputs) {
  if (const Value& declared = spec["sources"][mix_entry.name]) return read_declared_source(declared, inputs);
  if (const Preset* preset = find_preset(mix_entry.name)) return preset->source;
  mix_entry.value.refuse_name(fmt::format("unknown source {} in {}", in_quotes(mix_entry.name), mix_entry.value.key()),
                              suggest(mix_entry.name, source_names(spec)));
}

}  // namespace farm::experiments
