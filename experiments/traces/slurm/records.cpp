#include "experiments/traces/slurm/records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "engine/model/errors.hpp"
#include "experiments/text/dates.hpp"
#include "experiments/text/hostlist.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/traces/table/text_stream.hpp"

namespace farm::experiments::traces {
namespace {

/// Calls `visit(line, number)` for each line that is not blank.
template <class Visit>
void for_each_text_line(const std::filesystem::path& file, Visit visit) {
  const std::string text = read_slurm_text(file);
  int number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    ++number;
    if (!trimmed(line).empty()) visit(line, number);
  }
}

bool opens_field(std::string_view word) {
  const std::size_t equals = word.find('=');
  return equals != std::string_view::npos && std::isupper(static_cast<unsigned char>(word.front())) != 0;
}

/// scontrol quotes nothing, so a value runs on until a word that opens another field.
void add_scontrol_fields(std::string_view line, SlurmRecord& record) {
  const std::size_t before = record.fields.size();
  while (!line.empty()) {
    std::string_view word = take_until(line, ' ');
    if (word.empty()) continue;
    if (opens_field(word)) {
      const std::string_view name = take_until(word, '=');
      // What a user typed may look like a field.
      const bool is_free_text = name == "Comment" || name == "Extra" || name == "Command" || name == "AdminComment";
      record.fields.emplace_back(name, word);
      if (is_free_text && record.fields.size() == before + 1) return;
    } else if (record.fields.size() > before) {
      record.fields.back().second.append(" ").append(word);
    }
  }
}

}  // namespace

const std::string* SlurmRecord::find(std::string_view name) const {
  for (std::size_t place = fields.size(); place-- > 0;) {
    if (same_but_for_case(fields[place].first, name)) return &fields[place].second;
  }
  return nullptr;
}

std::string_view SlurmRecord::operator[](std::string_view name) const {
  const std::string* found = find(name);
  const std::string_view value = found != nullptr ? trimmed(*found) : "";
  for (const std::string_view nothing : {"(null)", "N/A", "None", "Unknown", "UNLIMITED", "INFINITE"}) {
    if (same_but_for_case(value, nothing)) return {};
  }
  return value;
}

std::optional<double> SlurmRecord::number(std::string_view name) const {
  std::string_view text = (*this)[name];
  if (text.empty()) return std::nullopt;
  const auto value = parse_number(take_until(text, ' '));  // scontrol may add a unit.
  if (!value) refuse(name, "is not a number");
  return value;
}

std::optional<SimTime> SlurmRecord::span(std::string_view name) const {
  const std::string_view text = (*this)[name];
  if (text.empty() || text == "-1") return std::nullopt;
  const auto value = parse_slurm_span(text);
  if (!value) refuse(name, "is not a time such as 90 (minutes), 1:30:00 or 7-0");
  return value;
}

std::optional<SimTime> SlurmRecord::moment(std::string_view name) const {
  if ((*this)[name].empty()) return std::nullopt;
  const auto date = parse_date((*this)[name]);
  if (!date) refuse(name, "is not a date", "run Slurm's commands with SLURM_TIME_FORMAT=standard");
  return date->since_epoch;
}

std::vector<std::string> SlurmRecord::list(std::string_view name) const { return split((*this)[name], ','); }

std::vector<std::string> SlurmRecord::hosts(std::string_view name) const {
  try {
    return expand_hostlist((*this)[name]);
  } catch (const InputError& error) {
    refuse(name, error.what());
  }
}

bool SlurmRecord::is_yes(std::string_view name) const {
  const std::string_view value = (*this)[name];
  return value == "1" || same_but_for_case(value, "yes") || same_but_for_case(value, "true");
}

std::string SlurmRecord::place() const { return line > 0 ? fmt::format("{}:{}", file, line) : file; }

void SlurmRecord::refuse(std::string_view name, std::string_view fault, std::string advice) const {
  throw InputError(fmt::format("{} {} {}", name, in_quotes((*this)[name]), fault),
                   {.place = place(), .advice = std::move(advice)});
}

std::string read_slurm_text(const std::filesystem::path& file) {
  constexpr std::size_t most_bytes = 1 << 30;
  TextStream stream(file);
  std::string text;
  while (stream.append_to(text)) {
    if (text.size() > most_bytes) throw InputError("the file is over the limit of 1 GiB", {.place = file.string()});
  }
  return text;
}

std::vector<SlurmRecord> read_scontrol_records(const std::filesystem::path& file, std::string_view first) {
  const std::string opening = fmt::format("{}=", first);
  std::vector<SlurmRecord> records;
  for_each_text_line(file, [&](std::string_view line, int number) {
    if (line.starts_with(opening)) records.push_back({.file = file.string(), .line = number});
    if (!records.empty()) return add_scontrol_fields(line, records.back());
    if (line.starts_with("No ")) return;  // As in "No reservations in the system".
    throw InputError(fmt::format("the line {} does not open with {}", in_quotes(line), opening),
                     {.place = fmt::format("{}:{}", file.string(), number), .advice = "give scontrol's own output"});
  });
  return records;
}

SlurmRecord read_scontrol_config(const std::filesystem::path& file) {
  SlurmRecord config{.file = file.string()};
  for_each_text_line(file, [&](std::string_view line, int /*number*/) {
    if (line.find('=') == std::string_view::npos) return;
    const std::string_view name = trimmed(take_until(line, '='));
    config.fields.emplace_back(name, trimmed(line));
  });
  return config;
}

std::vector<SlurmRecord> read_slurm_table(const std::filesystem::path& file) {
  std::vector<std::string> names;
  std::vector<SlurmRecord> rows;
  for_each_text_line(file, [&](std::string_view line, int number) {
    SlurmRecord row{.file = file.string(), .line = number};
    const auto cells = static_cast<std::size_t>(std::ranges::count(line, '|')) + 1;
    if (cells == 1 || (!names.empty() && cells != names.size())) {
      throw InputError(cells == 1 ? "the line has no | between its cells"
                                  : fmt::format("the row has {} cells, but the header has {}", cells, names.size()),
                       {.place = row.place(), .advice = "run the command with --parsable2"});
    }
    if (names.empty()) {
      while (names.size() < cells) names.emplace_back(trimmed(take_until(line, '|')));
      return;
    }
    for (const std::string& name : names) row.fields.emplace_back(name, take_until(line, '|'));
    rows.push_back(std::move(row));
  });
  return rows;
}

std::optional<SimTime> parse_slurm_span(std::string_view text) {
  if (holds_only(text, "0123456789")) return parse_duration(text, std::chrono::minutes{1});
  if (!holds_only(text, "0123456789:-") || text.find('-') != text.rfind('-')) return std::nullopt;
  const bool has_days = text.find('-') != std::string_view::npos;
  const auto colons = std::ranges::count(text, ':');
  if (colons > 2 || !is_digit(text.back())) return std::nullopt;
  // Slurm lets each part overflow into the one before, as in 0-48 or 00:90:00.
  double seconds = has_days ? parse_number(take_until(text, '-')).value_or(-1e18) * 86'400 : 0;
  for (double unit = has_days || colons == 2 ? 3600 : 60; !text.empty(); unit /= 60) {
    seconds += parse_number(take_until(text, ':')).value_or(-1e18) * unit;
  }
  if (seconds < 0 || seconds > to_seconds(longest_time)) return std::nullopt;
  return from_seconds(seconds);
}

SlurmRecord parse_slurm_options(std::string_view text, const SlurmRecord& where) {
  SlurmRecord options{.file = where.file, .line = where.line};
  for (const std::string& option : split(text, ',')) {
    std::string_view value = option;
    const std::string_view name = take_until(value, '=');
    options.fields.emplace_back(trimmed(name), trimmed(value));
  }
  return options;
}

}  // namespace farm::experiments::traces
