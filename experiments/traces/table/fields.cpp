#include "experiments/traces/table/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "engine/model/errors.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments::traces {
namespace {

bool is_word_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter >= 0x80; }

}  // namespace

std::string plain_name(std::string_view name) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  std::string plain;
  for (const char letter : name) {
    if (is_word_letter(letter)) plain += lower_case(letter);
    if (plain.ends_with(no_break_space)) plain.resize(plain.size() - no_break_space.size());
  }
  return plain;
}

std::string_view unit_in_name(std::string_view name, Kind kind) {
  while (!name.empty() && !is_word_letter(name.back())) name.remove_suffix(1);
  const auto mark = std::find_if_not(name.rbegin(), name.rend(), is_word_letter);
  const std::string_view word = name.substr(name.rend() - mark);
  const bool is_lone_letter = name.size() == 1;  // A column "d" is as likely a duration as a number of days.
  return !is_lone_letter && unit_size(kind, word) ? word : std::string_view{};
}

std::vector<int> places_of(const std::vector<std::string>& names, std::string_view wanted, Kind kind) {
  const std::string plain = plain_name(wanted);
  std::vector<int> places;
  for (int place = 0; place < std::ssize(names); ++place) {
    const std::string name = plain_name(names[place]);
    if (!plain.empty() && name.starts_with(plain) &&
        (name == plain || name == plain + plain_name(unit_in_name(names[place], kind)))) {
      places.push_back(place);
    }
  }
  return places;
}

std::string_view Field::name_among(const std::vector<std::string>& names) const {
  const bool has_other_name =
      !in_kubectl.empty() && std::ranges::count(names, in_kubectl) > 0 && (names[0] == "NAME" || names[0] == "NODE");
  return has_other_name && places_of(names, name, kind).empty() ? in_kubectl : name;
}

const Field& field_named(std::span<const Field> fields, std::string_view name, std::string_view key) {
  const auto field = std::ranges::find(fields, name, &Field::name);
  if (field != fields.end()) return *field;
  std::vector<std::string> known;
  for (const Field& each : fields) known.emplace_back(each.name);
  throw InputError(fmt::format("{} names {}, which is not one of farm's fields", key, in_quotes(name)),
                   {.key = std::string(key), .advice = suggest(name, known)});
}

}  // namespace farm::experiments::traces
