#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "analysis/text/text_table.hpp"
#include "engine/model/errors.hpp"
#include "experiments/cli/arguments/command.hpp"
#include "experiments/cli/commands/listing.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

using ListedRow = std::vector<std::string>;

std::string field_of(const Listing& entry, const char* name) { return entry.at(name).get<std::string>(); }

/// Such as "a number above 0; default 1".
std::string type_and_default(const Listing& key) {
  const std::string preset = field_of(key, "default");
  if (preset.empty()) return field_of(key, "type");
  return fmt::format("{}; {}{}", field_of(key, "type"), preset.starts_with("required") ? "" : "default ", preset);
}

ListedRow part_row(const Listing& part) {
  return {field_of(part, "name"), field_of(part, "kind"), field_of(part, "meaning")};
}

ListedRow preset_row(const Listing& preset) {
  return {field_of(preset, "name"),
          fmt::format("{} [assumed: {}]", field_of(preset, "meaning"), field_of(preset, "assumptions"))};
}

ListedRow metric_row(const Listing& metric) {
  const std::string better = field_of(metric, "better");
  return {field_of(metric, "name"), field_of(metric, "unit"), better.empty() ? "" : better + " is better",
          field_of(metric, "meaning")};
}

ListedRow key_row(const Listing& key) {
  return {field_of(key, "name"), fmt::format("{} [{}]", field_of(key, "meaning"), type_and_default(key))};
}

struct ListTopic {
  std::string_view name;
  Listing (*listing)(const policies::Registry&);
  ListedRow (*row)(const Listing& entry);
  std::string_view ending;
};

constexpr std::array list_topics{
    ListTopic{"policies", policy_listing, part_row,
              "\nA policy is parts of different kinds joined by +, such as sjf+easy+first-fit.\n"
              "`farm list policies NAME` describes one, with its options.\n"},
    ListTopic{"presets", preset_listing, preset_row, ""},
    ListTopic{"metrics", metric_listing, metric_row, ""},
    ListTopic{"keys", key_listing, key_row,
              "\nA * stands for any name or place in a list. `farm list keys workload` shows one section.\n"},
};

/// Keeps the entry of that name, and the keys inside it.
Listing only_named(const Listing& listing, const std::string& name, std::string_view topic) {
  Listing kept;
  std::vector<std::string> names;
  for (Listing group : listing) {
    Listing entries;
    for (const Listing& entry : group["entries"]) {
      names.push_back(field_of(entry, "name"));
      if (names.back() == name || names.back().starts_with(name + ".")) entries.push_back(entry);
    }
    group["entries"] = entries;
    if (!entries.empty()) kept.push_back(group);
  }
  if (!kept.empty()) return kept;
  throw InputError(fmt::format("\"{}\" is not among the {}", name, topic), {.advice = suggest(name, names)});
}

void print_group(const Listing& group, const ListTopic& topic) {
  const std::string about = field_of(group, "about");
  fmt::print("{}", analysis::wrapped(field_of(group, "title") + ":" + (about.empty() ? "" : " " + about)));
  std::vector<ListedRow> rows;
  for (const Listing& entry : group["entries"]) rows.push_back(topic.row(entry));
  std::vector<std::size_t> widths(rows.front().size() - 1);
  for (const ListedRow& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  for (const ListedRow& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) fmt::print("  {:{}}", row[column], widths[column]);
    fmt::print("  {}\n", row.back());
  }
}

void print_part(const Listing& part) {
  const std::string name = field_of(part, "name");
  fmt::print("{} ({})\n", name, field_of(part, "kind"));
  const auto paragraph = [](const std::string& text) { fmt::print("\n{}", analysis::wrapped(text)); };
  const std::string details = field_of(part, "details");
  paragraph(field_of(part, "meaning") + (details.empty() ? "." : ". " + details));
  if (const auto parts = part["parts"].get<std::vector<std::string>>(); !parts.empty())
    paragraph(fmt::format("It is made of {}.", fmt::join(parts, "+")));
  if (const std::string key = field_of(part, "needs"); !key.empty())
    paragraph(fmt::format("It needs a {} section in the spec.", key));
  if (part["options"].empty()) return paragraph("It has no options.");
  paragraph(fmt::format("Options, written in a spec as  policy: {{{}: {{OPTION: VALUE}}}}", name));
  for (const Listing& option : part["options"]) {
    fmt::print("\n{} [{}]\n{}", field_of(option, "name"), type_and_default(option),
               analysis::wrapped("- " + field_of(option, "meaning")));
  }
}

void print_topic(const Listing& listing, const ListTopic& topic, bool is_narrowed) {
  if (is_narrowed && topic.row == part_row) return print_part(listing.front()["entries"].front());
  for (const Listing& group : listing) {
    if (&group != &listing.front()) fmt::print("\n");
    print_group(group, topic);
  }
  if (!is_narrowed) fmt::print("{}", topic.ending);
}

int print_listings(const Arguments& arguments, const policies::Registry& registry) {
  std::vector<std::string> names;
  names.reserve(list_topics.size());
  for (const ListTopic& topic : list_topics) names.emplace_back(topic.name);
  if (arguments.has("TOPIC")) names = {arguments.choice("TOPIC", names)};
  const bool as_json = arguments.choice("format", {"table", "json"}) == "json";
  Listing all;
  for (const ListTopic& topic : list_topics) {
    if (std::ranges::find(names, topic.name) == names.end()) continue;
    Listing& listing = all[std::string(topic.name)] = topic.listing(registry);
    if (const auto name = arguments.text("NAME")) listing = only_named(listing, *name, topic.name);
    if (as_json) continue;
    if (names.size() > 1) fmt::print("{}== {} ==\n\n", all.size() == 1 ? "" : "\n", topic.name);
    print_topic(listing, topic, arguments.has("NAME"));
  }
  if (as_json) fmt::print("{}\n", all.dump(1, ' ', false, Listing::error_handler_t::replace));
  return 0;
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "List the policies, workload presets, metrics or spec keys, or describe one",
          .operands = {{.name = "TOPIC", .required = false}, {.name = "NAME", .required = false}},
          .options = {{"format", "FORMAT", "table (the default) or json"}},
          .run = print_listings,
          .details =
              "TOPIC is policies, presets, metrics or keys. Without one, all four are shown.\n\n"
              "Examples:\n"
              "  farm list policies\n"
              "  farm list policies gpu-aware\n"
              "  farm list keys workload"};
}

}  // namespace farm::experiments
