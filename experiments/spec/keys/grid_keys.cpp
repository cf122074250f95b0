#include "experiments/spec/keys/grid_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/effects/grid/search.hpp"
#include "engine/effects/grid/settings.hpp"
#include "engine/model/errors.hpp"
#include "experiments/spec/document/yaml.hpp"
#include "experiments/spec/keys/common/distribution_keys.hpp"
#include "experiments/spec/keys/common/section.hpp"
#include "experiments/spec/keys/owner_keys.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

std::vector<std::string> sharing_words() { return {"screensaver", "fine-grained", "frame-rate"}; }

Type frames_type() {
  const Type rate = number_type("frames a second", {.least = 1, .most = 10'000});
  const Type span = duration_type({.most = 1, .excludes_least = true});
  return record_type({
      {"floor", rate, "The frame rate that a guest must leave the owner", "60"},
      {"display", rate, "The highest frame rate that the display shows", "", "60, or the floor if that is higher"},
      {"switch", duration_type({.most = 1}), "What changing between owner and guest costs in each frame", "0.5ms"},
      {"block", span, "The time of one thread block at speed 1. A guest runs a whole number of them in each frame",
       "0.01ms"},
      {"piece", span, "A fixed time for the guest in each frame, even if that breaks the floor", "",
       "the longest that keeps the floor"},
  });
}

Type link_type() {
  Type type =
      record_type({{"kind", word_type({"lan", "wide-area"}),
                    "The kind of network, which sets the default latency and bandwidth", "lan"},
                   {"latency", duration_type({.most = 1e6}), "The delay at each start of a task", "",
                    "1ms on a LAN, or else 100ms"},
                   {"bandwidth", number_type("Mbit/s", {.least = 1e-3}),
                    "The bandwidth to each host; hosts do not compete for it", "", "1000 on a LAN, or else 20"}},
                  "kind");
  type.example = "lan, wide-area or {latency: 20ms, bandwidth: 100}";
  return type;
}

Type data_size_type() { return memory_type({.most = 0x1p26}); }

Type grid_type() {
  const Type length = distribution_type(duration_type());
  const Type power = record_type({
      {"uptime", length, "How long a host stays on", "{weibull: {scale: 2.964h, shape: 0.393}}"},
      {"downtime", length, "How long it stays off", "{lognormal: {median: 0.5565h, sigma: 2.844}}"},
  });
  return record_type({
      {"sharing", word_type(sharing_words()),
       "When a desktop takes guest tasks: screensaver while its CPU and GPU are idle, fine-grained while its GPU is "
       "idle, frame-rate also between the frames that its owner draws",
       "fine-grained"},
      {"wait", duration_type(), "How long a host must be usable before it is checked", "",
       "5min for a screensaver, or else 1s"},
      {"check", duration_type(), "The time to check video memory and CPU use, after the wait", "100ms"},
      {"piece", duration_type(positive), "A task saves its work this often; an interrupted piece is lost", "100ms"},
      {"frames", frames_type(), "Settings for sharing: frame-rate", "{}"},
      {"owners", owners_type(), "What the hosts' owners do", "{}"},
      {"power", power, "Switches hosts on and off; {} gives the cycles of volunteers' PCs", "", "always on"},
      {"predictor", file_type(), "A model from farm owners, by which the placement named learned predicts idle periods",
       "", "the owners' own model"},
      {"operations", names_type(weights_type()), "By job class, the share of its work in each operation", "",
       "equal shares"},
      {"benchmark", duration_type(), "Idle time that each host spends on benchmarks, if the placement uses them", "2s"},
      {"link", link_type(), "The network that tasks fetch their data over", "", "a LAN if there is any data"},
      {"task_data", data_size_type(), "The data that is fetched at each start of a task", "", "none"},
  });
}

Type search_type() {
  const Type count = integer_type("", {.least = 1, .most = 1e7});
  return record_type({
      {"queries", count, "The number of sequences to look for", "100"},
      {"pieces", count, "The number of equal parts of the database; a task is one query against one part", "16"},
      {"database", data_size_type(), "The size of the database. A host fetches each piece that it needs once", "1GiB"},
      {"query_time", distribution_type(duration_type()), "The time of one query against the whole database, at speed 1",
       "{lognormal: {median: 10min, sigma: 0.6}}"},
      {"gpu_memory", memory_type(), "Video memory that a task needs", "256MiB"},
  });
}

grid::Sharing read_sharing(const Value& map) {
  using namespace std::chrono_literals;
  constexpr double usual_display = 60;
  const auto kind = word_as<grid::SharingKind>(map["sharing"], sharing_words());
  const Value& frames = map["frames"];
  const double floor = frames["floor"].number();
  grid::Sharing sharing{.kind = kind,
                        .wait = kind == grid::SharingKind::screensaver ? 300s : 1s,
                        .check = map["check"].duration(),
                        .piece = map["piece"].duration(),
                        .frames = {.floor = floor,
                                   .display = std::max(floor, usual_display),
                                   .switch_time = frames["switch"].duration(),
                                   .block = frames["block"].duration()}};
  if (const Value& wait = map["wait"]) sharing.wait = wait.duration();
  if (const Value& piece = frames["piece"]) sharing.frames.piece = piece.duration();
  if (const Value& display = frames["display"]) {
    sharing.frames.display = display.number();
    if (display.number() < floor) display.refuse(display.key() + " is below the floor", "lower grid.frames.floor");
  }
  return sharing;
}

grid::ByOperation read_by_operation(const Value& map) {
  grid::ByOperation amounts;
  for (const Entry& entry : map.entries()) amounts[entry.name] = entry.value.number();
  return amounts;
}

void read_operations(const Value& classes, grid::Settings& settings) {
  std::vector<std::string> rated;
  for (const auto& [name, share] : settings.rated_operations()) rated.push_back(name);
  for (const Entry& mix : classes.entries()) {
    for (const Entry& entry : mix.value.entries()) {
      if (std::ranges::count(rated, entry.name) > 0) continue;
      entry.value.refuse_name(fmt::format("no node group has a rate for the operation {}", in_quotes(entry.name)),
                              rated.empty() ? "give the groups rates" : suggest(entry.name, rated));
    }
    settings.operations[mix.name] = read_by_operation(mix.value);
  }
}

grid::Transfers read_transfers(const Value& map, const Value& search) {
  using namespace std::chrono_literals;
  const Value& link = map["link"];
  if (!link && !map["task_data"] && !search) return {};
  const bool is_wide = link["kind"].text() == "wide-area";
  const double bits_per_second = 1e6 * (link["bandwidth"] ? link["bandwidth"].number() : is_wide ? 20 : 1000);
  const auto seconds_for = [&](const Value& size) {
    return size ? static_cast<double>(size.memory()) * 0x1p23 / bits_per_second : 0;
  };
  const SimTime latency = link["latency"] ? link["latency"].duration() : is_wide ? 100ms : 1ms;
  grid::Transfers transfers{.each_start = latency + from_seconds(seconds_for(map["task_data"]))};
  if (search) {
    transfers.database_pieces = static_cast<int>(search["pieces"].integer());
    transfers.database_piece = from_seconds(seconds_for(search["database"]) / transfers.database_pieces);
  }
  return transfers;
}

grid::HostGroup read_host_group(const Value& map, const Value& nodes, grid::Settings& settings, Inputs& inputs) {
  const Value& owners = nodes["owners"] ? nodes["owners"] : map["owners"];
  const Owners own = read_owners(owners, settings.sharing, inputs);
  settings.notes.insert(settings.notes.end(), own.notes.begin(), own.notes.end());
  grid::HostGroup group{.owners = own.habits, .rates = read_by_operation(nodes["rates"])};
  if (owners["log"] && !map["predictor"]) return group;
  const Value believed =
      map["predictor"] ? owners.with("states", {}).with("log", {}).with("model", map["predictor"]) : owners;
  const std::string key = fmt::format("forecasts {} {}", map["sharing"].text(), flow_text(believed));
  group.forecasts = inputs.once<std::vector<grid::Forecast>>(key, [&] {
    const Owners models = read_owners(believed, settings.sharing, inputs);
    std::vector<grid::Forecast> forecasts;
    for (const grid::Habits& model : *models.habits) forecasts.emplace_back(model, settings.sharing);
    return forecasts;
  });
  return group;
}

void bind_search(const Value& search, Inputs& inputs, WorkloadSettings& workload) {
  if (workload.trace || !workload.mix.empty() || workload.mode != Mode::batch) {
    search.refuse_name("workload.search is a batch of its own", "leave out the workload's mix, trace and mode");
  }
  workload.trace = inputs.once<Trace>("search " + flow_text(search), [&] {
    return grid::search_tasks({.queries = static_cast<int>(search["queries"].integer()),
                               .pieces = static_cast<int>(search["pieces"].integer()),
                               .query_time = read_distribution(search["query_time"], Form::duration),
                               .gpu_memory = search["gpu_memory"].memory()});
  });
}

void refuse_grid_keys(const Value& groups) {
  for (const Entry& group : groups.entries()) {
    for (const char* name : {"rates", "owners"}) {
      const Value& value = group.value[name];
      if (value) value.refuse_name(value.key() + " applies only to a desktop grid", "add grid: {} to the spec");
    }
  }
}

void bind_grid(const Value& spec, Inputs& inputs, ScenarioSettings& scenario) {
  const Value& search = spec["workload"]["search"];
  if (search) bind_search(search, inputs, scenario.workload);
  const Value& map = spec["grid"];
  const Value& groups = spec["cluster"]["nodes"];
  if (!map) return refuse_grid_keys(groups);
  if (spec["failures"] || spec["cluster"]["downtime"]) {
    map.refuse_name("a grid's hosts cannot also have failures or downtime",
                    "leave those out; grid.power takes hosts away");
  }
  grid::Settings settings{
      .sharing = read_sharing(map), .benchmark = map["benchmark"].duration(), .transfers = read_transfers(map, search)};
  if (!groups) settings.groups.assign(scenario.nodes.size(), read_host_group(map, {}, settings, inputs));
  for (const Entry& group : groups.entries()) {
    settings.groups.push_back(read_host_group(map, group.value, settings, inputs));
  }
  read_operations(map["operations"], settings);
  const auto differs = [&](const grid::HostGroup& group) { return group.rates != settings.groups.front().rates; };
  if (!spec["cluster"]["shuffle"] && std::ranges::any_of(settings.groups, differs)) scenario.shuffle_nodes = true;
  if (const Value& power = map["power"]) {
    const auto length = [&](const std::string& name) {
      return grid::Length(read_distribution(power[name], Form::duration), never, "grid.power." + name);
    };
    settings.power = {length("uptime"), length("downtime")};
  }
  scenario.grid = std::make_shared<const grid::Settings>(std::move(settings));
}

}  // namespace

grid::Sharing usual_sharing(grid::SharingKind kind) {
  const std::string text = "sharing: " + sharing_words()[static_cast<std::size_t>(kind)];
  return read_sharing(check(grid_type(), read_yaml(text, {})));
}

Section grid_section() {
  const Type rates = names_type(number_type("", {.least = 1e-3, .most = 1e3}));
  return {
      .keys = {{"grid", grid_type(), "Treat the nodes as desktop PCs that run guest tasks while their owners are away"},
               {"cluster.nodes.*.rates", rates, "On a grid: the hosts' speed at each operation", "", "1"},
               {"cluster.nodes.*.owners", owners_type(), "On a grid: these hosts' owners", "", "grid.owners"},
               {"workload.search", search_type(), "A homology search as a batch of tasks, in place of a mix"}},
      .bind = bind_grid};
}

}  // namespace farm::experiments
