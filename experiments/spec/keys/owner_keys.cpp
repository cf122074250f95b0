#include "experiments/spec/keys/owner_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/model/errors.hpp"
#include "experiments/spec/document/yaml.hpp"
#include "experiments/spec/keys/common/distribution_keys.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"
#include "experiments/traces/formats/activity_log.hpp"

namespace farm::experiments {
namespace {

constexpr std::size_t most_owner_states = 64;

/// Half of the time is usable after a wait of one second, and under half of that after five minutes.
constexpr const char* office_states =
    "{idle: {length: {pareto: {minimum: 1s, shape: 1}}, longest: 8h},"
    " busy: {cpu: busy, gpu: busy, length: {exponential: 9.27s}}}";

std::vector<std::string> gpu_use_words() { return {"idle", "drawing", "busy", "off"}; }

Type owner_states_type() {
  Type state = record_type({
      {"cpu", word_type({"idle", "busy"}), "What the owner does with the CPU", "idle"},
      {"gpu", word_type(gpu_use_words()), "What the owner does with the GPU; off is the whole host", "idle"},
      {"length", distribution_type(duration_type()), "How long the state lasts", "", "required"},
      {"longest", duration_type(positive), "The most that the state lasts; longer draws are cut to this", "",
       "no limit"},
      {"next", weights_type(), "The states that may follow, with weights", "", "all the others alike"},
      {"frame_time", duration_type({.most = 1, .excludes_least = true}),
       "The GPU time that the owner's program needs for each frame", "8ms"},
      {"free_memory", memory_type(), "Video memory that the owner leaves free", "", "all"},
  });
  state.example = "{gpu: busy, length: {exponential: 10s}}";
  return names_type(state);
}

Chooser read_next_states(const Value& states, const Entry& state) {
  const std::vector<std::string> names = states.names();
  const Value& next = state.value["next"];
  for (const Entry& entry : next.entries()) {
    if (states[entry.name]) continue;
    next.refuse(fmt::format("unknown state {} in {}", in_quotes(entry.name), next.key()), suggest(entry.name, names));
  }
  std::vector<double> weights;
  for (const std::string& name : names) {
    const bool follows_by_default = !next && (name != state.name || names.size() == 1);
    weights.push_back(next[name] ? next[name].number() : follows_by_default ? 1 : 0);
  }
  if (std::ranges::max(weights) == 0) next.refuse(next.key() + " gives no state a weight", "give one a weight above 0");
  return Chooser(weights);
}

grid::Length read_state_length(const Value& state) {
  const Value& length = state.need("length");
  const Distribution distribution = read_distribution(length, Form::duration);
  try {
    return {distribution, state["longest"] ? state["longest"].duration() : never, length.key()};
  } catch (const InputError& error) {
    length.refuse(fmt::format("{}: {}", length.key(), error.what()), error.detail().advice);
  }
}

grid::Habits read_states(const Value& states) {
  if (states.entries().empty() || states.entries().size() > most_owner_states) {
    states.refuse(fmt::format("{} has {} states", states.key(), states.entries().size()),
                  fmt::format("give it from 1 to {}", most_owner_states));
  }
  std::vector<grid::Activity> activities;
  std::vector<grid::Habits::Law> laws;
  for (const Entry& entry : states.entries()) {
    const Value& state = entry.value;
    activities.push_back({.gpu = word_as<grid::GpuUse>(state["gpu"], gpu_use_words()),
                          .cpu_busy = state["cpu"].text() == "busy",
                          .frame_time = state["frame_time"].duration(),
                          .free_memory = state["free_memory"] ? state["free_memory"].memory() : unlimited});
    laws.push_back({read_state_length(state), read_next_states(states, entry)});
  }
  return grid::Habits::of_model(std::move(activities), std::move(laws));
}

Owners read_logged_owners(const Value& owners, const grid::Sharing& sharing, Inputs& inputs) {
  const auto log = inputs.once<ActivityLog>("activity log " + flow_text(owners), [&] {
    return read_activity_log(inputs.path(owners["log"]), {owners["cpu_busy"].number(), owners["gpu_busy"].number()});
  });
  Owners result{{log, &log->hosts}, log->notes};
  if (std::string note = coarseness_note(*log, sharing.wait); !note.empty()) result.notes.push_back(std::move(note));
  for (std::string& note : result.notes) note = fmt::format("{}: {}", owners["log"].text(), note);
  return result;
}

}  // namespace

Type owners_type() {
  const Type percent = number_type("percent", {.most = 100, .excludes_least = true});
  Type type = record_type({
      {"states", owner_states_type(), "The states that an owner moves between, as a semi-Markov process", "",
       "idle for a power law from 1s to 8h, then busy for 9.27s on average"},
      {"model", file_type(), "In place of states, a file that farm owners wrote; its hosts are dealt to the nodes"},
      {"pooled", flag_type(), "Give every node the file's one model of all its hosts", "false"},
      {"log", file_type(), "In place of states, an activity log to replay; its hosts are dealt to the nodes"},
      {"cpu_busy", percent, "The load from which a log's CPU is busy", amount_text(Form::number, BusyLoads{}.cpu)},
      {"gpu_busy", percent, "The load from which a log's GPU is busy", amount_text(Form::number, BusyLoads{}.gpu)},
  });
  type.example = "{log: activity.csv} or {model: owners.yaml}";
  return type;
}

std::vector<grid::Habits> read_owner_models(const std::string& text, const std::string& file, bool pooled) {
  static const Type type = record_type({{"states", owner_states_type()}, {"hosts", names_type(owner_states_type())}});
  const Value model = check(type, read_yaml(text, {.file = file, .line = 1, .column = 1}));
  if (pooled || model["hosts"].entries().empty()) return {read_states(model.need("states"))};
  std::vector<grid::Habits> hosts;
  for (const Entry& host : model["hosts"].entries()) hosts.push_back(read_states(host.value));
  return hosts;
}

std::vector<grid::Habits> usual_owners() {
  return read_owner_models(fmt::format("states: {}", office_states), "", true);
}

Owners read_owners(const Value& owners, const grid::Sharing& sharing, Inputs& inputs) {
  const auto is_given = [&](const char* name) { return static_cast<bool>(owners[name]); };
  if (std::ranges::count_if(std::array{"states", "model", "log"}, is_given) > 1) {
    owners.refuse(owners.key() + " has more than one of states, model and log", "keep one");
  }
  if (owners["log"]) return read_logged_owners(owners, sharing, inputs);
  return {inputs.once<std::vector<grid::Habits>>("owners " + flow_text(owners), [&]() -> std::vector<grid::Habits> {
    if (owners["states"]) return {read_states(owners["states"])};
    if (!owners["model"]) return usual_owners();
    const std::filesystem::path path = inputs.path(owners["model"]);
    return read_owner_models(read_spec_text(path), path.string(), owners["pooled"].is_on());
  })};
}

}  // namespace farm::experiments
