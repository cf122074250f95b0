#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "analysis/statistics/readable.hpp"
#include "analysis/text/text_table.hpp"
#include "engine/effects/grid/forecast.hpp"
#include "engine/model/errors.hpp"
#include "experiments/cli/arguments/command.hpp"
#include "experiments/cli/arguments/output_guard.hpp"
#include "experiments/files/new_file.hpp"
#include "experiments/fit/owner_fit.hpp"
#include "experiments/spec/keys/grid_keys.hpp"
#include "experiments/spec/keys/owner_keys.hpp"
#include "experiments/traces/read.hpp"

namespace farm::experiments {
namespace {

struct GridPrediction {
  std::string_view sharing;
  double throughput;
};

/// From the model as written, so that a spec which names the file means just the same owners.
std::vector<GridPrediction> predict_grid(const OwnerFit& fit) {
  const std::vector<grid::Habits> hosts = read_owner_models(fit.model_text, "the fitted model", false);
  const auto mean_throughput = [&](grid::SharingKind kind) {
    const grid::Sharing sharing = usual_sharing(kind);
    double total = 0;
    for (const grid::Habits& host : hosts) total += grid::Forecast(host, sharing).throughput();
    return total / static_cast<double>(hosts.size());
  };
  return {{"screensaver", mean_throughput(grid::SharingKind::screensaver)},
          {"fine-grained", mean_throughput(grid::SharingKind::fine_grained)}};
}

std::string owners_as_tables(const ActivityLog& log, const OwnerFit& fit) {
  using analysis::counted;
  using analysis::readable;
  analysis::TextTable states{
      .title = fmt::format("{} of {}, {} apart.", counted(log.samples, "sample"),
                           counted(std::ssize(log.hosts), "host"), readable(to_seconds(log.period), "s")),
      .headings = {{"state"}, {"time", true}, {"visits", true}, {"mean", true}, {"noise", true}, {"law"}}};
  for (const FittedState& state : fit.states) {
    states.rows.push_back({state.name, readable(state.time_share, "share"), fmt::format("{:.0f}", state.visits),
                           readable(state.mean_seconds, "s"), fmt::format("{:.1f}%", 100 * state.noise), state.length});
  }
  analysis::TextTable held_out{.title = "Log-likelihood of the last 30% of each host, fitted to the rest.",
                               .headings = {{"model"}, {"bits a sample", true}}};
  for (const auto& [model, bits] : fit.held_out)
    held_out.rows.push_back({std::string(model), fmt::format("{:.4f}", bits)});
  analysis::TextTable predicted{.title = "Predicted for a grid of these hosts, with the default keys.",
                                .headings = {{"sharing"}, {"guest_throughput", true}}};
  for (const auto& [sharing, throughput] : predict_grid(fit)) {
    predicted.rows.push_back({std::string(sharing), readable(throughput, "share")});
  }
  return to_terminal(states) + "\n" + (fit.held_out.empty() ? "" : to_terminal(held_out) + "\n") +
         to_terminal(predicted);
}

std::string owners_as_json(const ActivityLog& log, const OwnerFit& fit) {
  nlohmann::ordered_json json{
      {"hosts", log.hosts.size()}, {"samples", log.samples}, {"period", to_seconds(log.period)}, {"notes", fit.notes}};
  for (const FittedState& state : fit.states) {
    json["states"][state.name] = {{"time_share", state.time_share},
                                  {"visits", state.visits},
                                  {"mean", state.mean_seconds},
                                  {"noise", state.noise},
                                  {"law", state.length}};
  }
  for (const auto& [model, bits] : fit.held_out) json["held_out_bits"][std::string(model)] = bits;
  for (const auto& [sharing, throughput] : predict_grid(fit))
    json["guest_throughput"][std::string(sharing)] = throughput;
  return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

int estimate_from_log(const Arguments& arguments, const policies::Registry& /*registry*/) {
  const bool as_json = arguments.choice("format", {"table", "json"}) == "json";
  const auto output = arguments.text("output");
  if (output) guard_output(*output, arguments, {.needs_overwrite = true});
  BusyLoads busy;
  if (const auto load = arguments.integer("cpu-busy", 1, 100)) busy.cpu = static_cast<double>(*load);
  if (const auto load = arguments.integer("gpu-busy", 1, 100)) busy.gpu = static_cast<double>(*load);
  const ActivityLog log = read_activity_log(find_input(arguments.texts("LOG").front(), "."), busy);

  OwnerFit fit = fit_owners(log);
  fit.notes.insert(fit.notes.begin(), log.notes.begin(), log.notes.end());
  if (std::string note = coarseness_note(log, usual_sharing(grid::SharingKind::fine_grained).wait); !note.empty()) {
    fit.notes.push_back(std::move(note));
  }
  for (const std::string& note : fit.notes) fmt::print(stderr, "note: {}\n", note);
  fmt::print("{}", as_json ? owners_as_json(log, fit) : owners_as_tables(log, fit));
  if (output) {
    NewFile file(*output);
    file.append(fit.model_text);
    file.commit();
  }
  return 0;
}

}  // namespace

Command owners_command() {
  return {.name = "owners",
          .summary = "Fit a model of when desktop PCs are idle to an activity log",
          .operands = {{.name = "LOG"}},
          .options = {{"output,o", "FILE", "write the model, for grid.owners.model or grid.predictor"},
                      {"overwrite", "", "replace that file if it exists"},
                      {"cpu-busy", "PERCENT", "the CPU counts as busy from this load (default: 25)"},
                      {"gpu-busy", "PERCENT", "the GPU counts as busy from this load (default: 10)"},
                      {"format", "FORMAT", "table (the default) or json"}},
          .run = estimate_from_log,
          .details =
              "LOG is a table with a row for each host and sampling period.\n\n"
              "Example:\n  farm owners activity.csv -o owners.yaml"};
}

}  // namespace farm::experiments
