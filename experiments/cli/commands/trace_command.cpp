#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "engine/model/errors.hpp"
#include "engine/workload/fit.hpp"
#include "experiments/cli/arguments/command.hpp"
#include "experiments/cli/arguments/output_guard.hpp"
#include "experiments/files/new_file.hpp"
#include "experiments/fit/fit_quality.hpp"
#include "experiments/fit/source_text.hpp"
#include "experiments/spec/keys/common/trace_keys.hpp"
#include "experiments/spec/load/load_plan.hpp"
#include "experiments/spec/plan.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/traces/describe/convert.hpp"
#include "experiments/traces/describe/profile.hpp"
#include "experiments/traces/read.hpp"

namespace farm::experiments {
namespace {

/// What the command is about.
struct TraceSubject {
  std::shared_ptr<const Trace> trace;
  std::optional<Cluster> cluster;
  std::vector<std::string> notes;
};

void guard_conversion(const Arguments& arguments, const Plan* plan) {
  const std::string target = arguments.text("convert").value_or("-");
  if (target != "-") guard_output(target, arguments, {.plan = plan, .needs_overwrite = true});
}

/// A spec in JSON is a map. Philly's log is a list, and other schedulers' logs open with keys that no spec has.
bool names_a_spec(const std::filesystem::path& file) {
  const auto ends_in = [&](std::string_view extension) {
    return same_but_for_case(file.extension().string(), extension);
  };
  if (ends_in(".yaml") || ends_in(".yml")) return true;
  if (!ends_in(".json")) return false;
  std::string opening(256, ' ');
  std::ifstream(file).read(opening.data(), std::ssize(opening));
  std::string_view rest = opening;
  take_until(rest, '"');
  constexpr auto keys_of_logs =
      std::to_array<std::string_view>({"meta", "jobs", "errors", "warnings", "timestamp", "COMMAND"});
  return opening.find('{') < opening.find('[') && std::ranges::count(keys_of_logs, take_until(rest, '"')) == 0;
}

TraceSubject subject_of_spec(const std::string& spec, const Arguments& arguments, const policies::Registry& registry) {
  const Plan plan = load_plan(spec, arguments.texts("set"), registry);
  guard_conversion(arguments, &plan);
  const Cell& cell = plan.cells.front();
  const Scenario scenario = plan.scenarios[cell.scenario]();
  const WorkloadSettings& settings = scenario.settings().workload;
  TraceSubject subject{.trace = settings.trace, .cluster = scenario.cluster()};
  if (plan.scenarios.size() > 1) {
    subject.notes.push_back(
        fmt::format("this is the first of the spec's {} scenarios; --set picks another", plan.scenarios.size()));
  }
  if (!settings.trace || settings.mode == Mode::sample) {
    Trace drawn = drawn_trace(scenario.workload(), {cell.seed});
    drawn.format = "the measured jobs of the spec's replication 0";
    subject.trace = std::make_shared<const Trace>(std::move(drawn));
  } else if (settings.mode == Mode::replay && (settings.load || settings.rate)) {
    subject.notes.emplace_back("this is the trace at its own times; the spec's runs stretch it to their load or rate");
  }
  return subject;
}

/// "32x8", or a node list.
Cluster cluster_named(const std::string& name) {
  std::string_view rest = name;
  const auto count = parse_integer(take_until(rest, 'x'));
  const auto gpus = parse_integer(rest);
  if (!count || (!gpus && !rest.empty())) return Cluster(read_nodes(find_input(name, {})));
  if (!gpus || *count < 1 || *count > most_nodes || *gpus < 1 || *gpus > most_gpus_per_node) {
    throw InputError(fmt::format("--cluster is {}", in_quotes(name)),
                     {.advice = "write nodes times the GPUs in each, such as 32x8, or name a node list"});
  }
  return Cluster({{.count = static_cast<int>(*count), .type = {.gpus = static_cast<int>(*gpus)}}});
}

void convert_trace(const Trace& trace, const std::string& target) {
  if (target == "-") return traces::write_trace_csv(trace, [](std::string_view text) { fmt::print("{}", text); });
  NewFile file(target);
  traces::write_trace_csv(trace, [&](std::string_view text) { file.append(text); });
  file.commit();
  fmt::print(stderr, "wrote {} jobs to {}\n", trace.jobs.size(), target);
}

int describe_trace(const Arguments& arguments, const policies::Registry& registry) {
  const bool as_json = arguments.choice("format", {"table", "json"}) == "json";
  const auto target = arguments.text("convert");
  if (arguments.has("fit") + as_json + (target == "-") > 1) {
    throw InputError("only one of --fit, --format json and --convert - can have standard output");
  }
  guard_conversion(arguments, nullptr);
  const std::vector<std::string> files = arguments.texts("FILE");
  TraceSubject subject = files.size() == 1 && names_a_spec(files.front())
                             ? subject_of_spec(files.front(), arguments, registry)
                             : TraceSubject{load_trace_files(files, arguments.texts("set"))};
  if (const auto name = arguments.text("cluster")) subject.cluster = cluster_named(*name);
  for (const std::string& note : subject.notes) fmt::print(stderr, "note: {}\n", note);

  const Trace& trace = *subject.trace;
  if (target) convert_trace(trace, *target);
  if (arguments.has("fit")) {
    const Source source = fit_source(trace);
    fmt::print("{}{}", fitted_source_text(source), fit_quality_text(fit_quality(trace, source)));
  } else if (target != "-") {
    const traces::Profile profile = traces::profile_of(trace, subject.cluster ? &*subject.cluster : nullptr);
    fmt::print("{}", as_json ? traces::profile_json(trace, profile) : traces::profile_text(trace, profile));
  }
  return 0;
}

}  // namespace

Command trace_command() {
  return {.name = "trace",
          .summary = "Describe a job log or a spec's workload, convert it, or fit a source to it",
          .operands = {{.name = "FILE", .repeats = true}},
          .options = {{"format", "FORMAT", "table (the default) or json"},
                      {"cluster", "NODES",
                       "also give the offered load on this cluster: 32x8 (nodes x GPUs), or a node list"},
                      {"convert", "OUT", "write the jobs in farm's own CSV format; - is standard output"},
                      {"overwrite", "", "let --convert replace an existing file"},
                      {"fit", "", "print a source for a spec that imitates the trace, and how well it matches"},
                      {"set", "KEY=VALUE",
                       "set a key that reads or filters the trace, such as from=30d, or any key of a spec", true}},
          .run = describe_trace,
          .details =
              "Examples:\n"
              "  farm trace jobs.txt --cluster nodes.txt\n"
              "  farm trace data.zip/data/Venus/cluster_log.csv --set from=30d --convert venus.csv\n"
              "  farm trace mine.csv --set 'columns={arrival: submitted, duration: runtime_ms, gpus: n}'\n"};
}

}  // namespace farm::experiments
