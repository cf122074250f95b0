#include "experiments/traces/formats/activity_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "engine/model/errors.hpp"
#include "experiments/traces/table/columns.hpp"

namespace farm::experiments {
namespace traces::activity {
namespace {

using grid::Activity;
using grid::GpuUse;

enum Place : std::size_t { time_field, host_field, cpu_field, gpu_field, input_field, fps_field, memory_field };

/// In the order of `Place`.
constexpr auto fields = std::to_array<Field>({{"time", Kind::moment},
                                              {"host"},
                                              {"cpu_percent", Kind::number},
                                              {"gpu_percent", Kind::number},
                                              {"input"},
                                              {"fps", Kind::number},
                                              {"free_memory", Kind::memory}});

constexpr std::int64_t most_samples = 200'000'000;
constexpr SimTime shortest_period = std::chrono::milliseconds{5};

struct Sample {
  SimTime time;
  int state;
};

/// One host's rows, with each distinct activity numbered.
struct HostRows {
  std::vector<Sample> samples;
  std::vector<Activity> activities;
  std::map<Activity, int> states;

  int state_of(const Activity& activity) {
    const auto [entry, is_new] = states.try_emplace(activity, static_cast<int>(activities.size()));
    if (is_new) activities.push_back(activity);
    return entry->second;
  }
};

struct Flaws {
  std::int64_t repeats = 0;
  std::int64_t gaps = 0;
  double gap_seconds = 0;
  std::int64_t without_gpu = 0;
};

class RowReader {
 public:
  RowReader(Columns& columns, const TableLayout& layout, const BusyLoads& busy)
      : columns_(columns.bind_all(layout, fields)), busy_(busy) {
    columns.refuse_near_misses(fields);
  }

  std::string_view host() const { return columns_[host_field].exists() ? columns_[host_field].name() : "host"; }

  SimTime time() const {
    std::optional<SimTime> moment;
    if (!columns_[time_field].read_moment(moment)) columns_[time_field].fail("is no time", "every row needs one");
    return *moment;
  }

  /// Frame times and memory are rounded against the guest, so that small changes begin no new spell.
  Activity activity(Flaws& flaws) const {
    constexpr double full_load = 90;
    constexpr SimTime frame_step{500};
    constexpr MiB memory_step = 256;
    const std::optional<double> gpu = percent(gpu_field);
    flaws.without_gpu += static_cast<int>(!gpu);
    const double load = gpu.value_or(0);
    const double fps = columns_[fps_field].number().value_or(0);
    const bool input = has_input();
    Activity activity{.cpu_busy = percent(cpu_field).value_or(0) >= busy_.cpu || input};
    if (fps >= 1 && load < full_load) {
      activity.gpu = GpuUse::drawing;
      activity.frame_time =
          frame_step * std::max(1, static_cast<int>(std::ceil(load / 100 / fps / to_seconds(frame_step))));
    } else if (input || load >= busy_.gpu) {
      activity.gpu = GpuUse::busy;
      return activity;
    }
    if (const auto memory = columns_[memory_field].memory()) activity.free_memory = *memory - *memory % memory_step;
    return activity;
  }

 private:
  std::optional<double> percent(Place place) const {
    const auto value = columns_[place].number();
    if (value.value_or(0) < 0) columns_[place].fail("is negative", "leave the cell empty if the value is not known");
    if (value > 100) columns_[place].fail("is over 100", "give the percentage of the whole processor");
    return value;
  }

  bool has_input() const {
    const std::string_view text = columns_[input_field].text();
    const auto is = [&](std::string_view word) { return same_but_for_case(text, word); };
    if (is("true") || is("yes")) return true;
    return !is("false") && !is("no") && columns_[input_field].number() > 0;
  }

  std::vector<ColumnReader> columns_;
  BusyLoads busy_;
};

void put_in_order(std::vector<Sample>& samples, const std::string& host, const std::string& file, Flaws& flaws) {
  if (!std::ranges::is_sorted(samples, {}, &Sample::time)) std::ranges::stable_sort(samples, {}, &Sample::time);
  flaws.repeats += std::ssize(samples);
  const auto is_repeat = [&](const Sample& one, const Sample& other) {
    if (one.time != other.time || one.state == other.state) return one.time == other.time;
    throw InputError(
        fmt::format("host {} has two rows that disagree at time {}", in_quotes(host), to_seconds(one.time)),
        {.place = file, .advice = "keep one, give each machine its own name in the column host, or log times in UTC"});
  };
  samples.erase(std::unique(samples.begin(), samples.end(), is_repeat), samples.end());
  flaws.repeats -= std::ssize(samples);
}

SimTime usual_step(const std::vector<Sample>& samples) {
  std::vector<SimTime> steps;
  for (std::size_t row = 1; row < samples.size(); ++row) steps.push_back(samples[row].time - samples[row - 1].time);
  const auto middle = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::ranges::nth_element(steps, middle);
  return *middle;
}

/// A row holds until the next, unless so many are missing that the host must have been off.
grid::Habits habits_of(HostRows rows, SimTime period, Flaws& flaws) {
  constexpr int longest_hold = 5;
  std::vector<grid::Habits::Spell> log;
  const auto extend = [&](int state, SimTime to) {
    if (log.empty() || log.back().state != state) log.push_back({state});
    log.back().end = to - rows.samples.front().time;
  };
  for (std::size_t row = 0; row < rows.samples.size(); ++row) {
    const auto [time, state] = rows.samples[row];
    const SimTime next = row + 1 < rows.samples.size() ? rows.samples[row + 1].time : time + period;
    const bool is_gap = next - time > longest_hold * period;
    extend(state, is_gap ? time + period : next);
    if (!is_gap) continue;
    extend(rows.state_of({.gpu = GpuUse::off}), next);
    ++flaws.gaps;
    flaws.gap_seconds += to_seconds(next - time - period);
  }
  return grid::Habits::of_log(std::move(rows.activities), std::move(log));
}

void note_flaws(const Flaws& flaws, std::vector<std::string>& notes) {
  if (flaws.repeats > 0) notes.push_back(fmt::format("repeated rows, which are left out: {}", flaws.repeats));
  if (flaws.gaps > 0) {
    notes.push_back(fmt::format("gaps in the log, during which a host counts as off: {} ({:.3g} h in all)", flaws.gaps,
                                flaws.gap_seconds / 3600));
  }
  if (flaws.without_gpu > 0) {
    notes.push_back(fmt::format("rows with no GPU load, which counts as 0: {}", flaws.without_gpu));
  }
}

ActivityLog read(const std::filesystem::path& file, const BusyLoads& busy) {
  const TableLayout layout{
      .name = "activity", .title = "an activity log", .signature = {"time", "cpu_percent", "gpu_percent", "input"}};
  const ReadOptions options;
  Table table(file, most_samples);
  try {
    recognise(table, std::array{&layout}, fields, options);
  } catch (const InputError& error) {
    throw InputError(error.what(), {.place = error.detail().place,
                                    .advice = "an activity log has the columns time, cpu_percent, gpu_percent and "
                                              "input, and may have host, fps and free_memory_mib"});
  }
  Columns columns(table, options);
  const RowReader reader(columns, layout, busy);
  ActivityLog log{.notes = columns.notes(layout)};
  std::erase_if(log.notes, [](const std::string& note) { return note.ends_with("by its name"); });
  Flaws flaws;
  std::map<std::string, HostRows, std::less<>> hosts;
  for (auto host = hosts.end(); table.next();) {
    ++log.samples;
    const std::string_view name = reader.host();
    if (name.empty()) table.fail("the row names no host");
    if (host == hosts.end() || host->first != name) host = hosts.try_emplace(std::string(name)).first;
    host->second.samples.push_back({reader.time(), host->second.state_of(reader.activity(flaws))});
  }
  for (auto& [name, rows] : hosts) {
    put_in_order(rows.samples, name, table.name(), flaws);
    if (rows.samples.size() < 2) {
      log.notes.push_back(fmt::format("host {} has one row, and is left out", in_quotes(name)));
      continue;
    }
    const SimTime period = usual_step(rows.samples);
    log.period = std::max(log.period, period);
    log.names.push_back(name);
    log.hosts.push_back(habits_of(std::move(rows), period, flaws));
  }
  if (log.hosts.empty()) throw InputError("no host of the log has two rows or more", {.place = table.name()});
  if (log.period < shortest_period) {
    throw InputError(fmt::format("the rows are only {:.3g} s apart", to_seconds(log.period)),
                     {.place = table.name(), .advice = "give times as dates or in seconds, not in days"});
  }
  note_flaws(flaws, log.notes);
  return log;
}

}  // namespace
}  // namespace traces::activity

ActivityLog read_activity_log(const std::filesystem::path& file, const BusyLoads& busy) {
  try {
    return traces::activity::read(file, busy);
  } catch (const InputError& error) {
    // The table reader advises keys that only a job trace has.
    const std::string& advice = error.detail().advice;
    if (advice.find("date_format") == std::string::npos && advice.find("decimal_mark") == std::string::npos) throw;
    throw InputError(error.what(), {.place = error.detail().place,
                                    .advice = "write dates as 2024-01-31 09:30:00, and numbers as 1234.5"});
  }
}

std::string coarseness_note(const ActivityLog& log, SimTime wait) {
  if (log.period <= wait * 3 / 2) return {};
  return fmt::format(
      "the log has a row every {:.3g} s, so it cannot show the shorter gaps that a wait of {:.3g} s "
      "would use; sample every second to judge fine-grained sharing",
      to_seconds(log.period), to_seconds(wait));
}

}  // namespace farm::experiments
