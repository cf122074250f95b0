#include "experiments/spec/keys/run_keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/statistics/cells.hpp"
#include "engine/run/meters.hpp"
#include "experiments/host/host.hpp"
#include "experiments/spec/keys/common/section.hpp"
#include "experiments/spec/keys/workload_keys.hpp"

namespace farm::experiments {
namespace {

constexpr int default_replications = 30;
constexpr int most_for_precision = 1000;

std::vector<std::string> recording_words() { return {"none", "first", "all"}; }

Type metric_type() {
  Type metric = word_type({});
  metric.title = "a name from farm list metrics";
  for (const Quantity* quantity : known_metrics()) metric.words.emplace_back(quantity->name);
  for (const OwnMetric& own : host().metrics) metric.words.emplace_back(own.quantity.name);
  return metric;
}

Type replications_type() {
  return record_type(
      {{.name = "max",
        .type = integer_type("runs", {.least = 1, .most = most_runs}),
        .meaning = "The number of runs. With a precision, the most that are made",
        .otherwise = fmt::format("with a precision, {}", most_for_precision)},
       {.name = "precision",
        .type = number_type("share", {.most = 1, .excludes_least = true, .excludes_most = true}),
        .meaning = "Stop once the 95% interval of a cell's ratio to the first policy is within this share either way, "
                   "such as 5%"},
       {.name = "metric",
        .type = metric_type(),
        .meaning = "The metric that must reach the precision",
        .otherwise = "the first of metrics, or else wait_mean; makespan in a batch; gpu_utilization in a fill"}},
      "max");
}

std::optional<Precision> read_precision(const Value& spec, Mode mode) {
  const Value& replications = spec["replications"];
  if (!replications["metric"] && !replications["precision"]) return std::nullopt;
  const auto listed = spec["metrics"].entries();
  const Value& metric = replications["metric"] || listed.empty() ? replications["metric"] : listed.front().value;
  Precision precision{
      replications.need("precision").number(),
      metric ? metric.text() : std::string(analysis::main_metric_of(mode_names[static_cast<int>(mode)]))};
  for (const Quantity* quantity : known_metrics()) {
    if (quantity->name == precision.metric) precision.is_share = quantity->units == "share";
  }
  return precision;
}

int read_replications(const Value& spec, std::optional<int> windows) {
  if (!windows) return replications_without_windows(spec);
  const Value& given = spec["replications"]["max"];
  if (!given) return *windows;
  if (given.integer() > *windows) {
    given.refuse(fmt::format("{} is {}, but the trace has only {} windows", given.key(), given.text(), *windows),
                 "leave it out to use them all, or shorten workload.windows");
  }
  return static_cast<int>(given.integer());
}

}  // namespace

Section run_section() {
  return {.keys = {
              {.name = "name",
               .type = text_type(),
               .meaning = "The study's name. Results go to results/<name>.h5",
               .otherwise = "the spec file's name",
               .in_scenario = false},
              {.name = "site",
               .type = file_type(),
               .meaning = "A folder from farm site export. It supplies the nodes, jobs, accounts and policy, and the "
                          "rest of the spec overrides it",
               .in_scenario = false},
              {.name = "seed",
               .type = integer_type(""),
               .meaning = "The random seed. The same seed gives the same results",
               .preset = std::to_string(Cell{}.seed),
               .in_scenario = false},
              {.name = "replications",
               .type = replications_type(),
               .meaning = "How many independent runs each combination of swept values (a cell) gets: a number, or as "
                          "many as a precision needs",
               .otherwise = fmt::format("{}; for a replay 1, or one for each window", default_replications),
               .in_scenario = false},
              {.name = "metrics",
               .type = list_type(metric_type()),
               .meaning = "The metrics to judge by. Verdicts use the first. The others are shown too, and a verdict "
                          "names any loss on them",
               .otherwise = "what the spec implies, such as energy with power; or else wait_mean",
               .in_scenario = false},
              {.name = "record",
               .type = record_type(
                   {{.name = "jobs",
                     .type = word_type(recording_words()),
                     .meaning = "Which runs store a row for every job; first means replication 0 of each cell",
                     .preset = "none"}}),
               .meaning = "What is stored beside the metrics",
               .preset = "{}",
               .in_scenario = false},
          }};
}

int replications_without_windows(const Value& spec) {
  if (const Value& given = spec["replications"]["max"]) return static_cast<int>(given.integer());
  if (spec["replications"]["precision"]) return most_for_precision;
  return read_mode(spec["workload"]) == Mode::replay ? 1 : default_replications;
}

bool bears_on_replications(const std::vector<std::string>& key) {
  return key[0] == "replications" ||
         (key[0] == "workload" && (key.size() == 1 || key[1] == "mode" || key[1] == "trace"));
}

void read_run_keys(const Value& spec, std::optional<int> windows, Cell& cell) {
  cell.seed = spec["seed"].integer();
  cell.replications = read_replications(spec, windows);
  cell.has_windows = windows.has_value();
  cell.mode = read_mode(spec["workload"]);
  cell.precision = read_precision(spec, cell.mode);
  cell.record_jobs = word_as<RecordJobs>(spec["record"]["jobs"], recording_words());
}

std::string read_name(const Value& spec, const std::filesystem::path& file) {
  constexpr std::size_t longest_name = 200;
  const Value& name = spec["name"];
  if (!name) return file.stem().string();
  const auto is_unfit = [](unsigned char letter) { return letter == '/' || letter < ' '; };
  if (name.text().size() > longest_name || std::ranges::any_of(name.text(), is_unfit)) {
    name.refuse(
        fmt::format("name is {}, which cannot name a file", name.shown()),
        fmt::format("use at most {} letters and no \"/\"; -o puts the results in another folder", longest_name));
  }
  return name.text();
}

}  // namespace farm::experiments
