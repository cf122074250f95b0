#include "experiments/cli/arguments/command.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/model/errors.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

/// "--threads" for an option; an operand's name is in capitals, and stands as it is.
std::string as_typed(std::string_view name) {
  return fmt::format("{}{}", name.front() >= 'A' && name.front() <= 'Z' ? "" : "--", name);
}

}  // namespace

std::vector<std::string> Arguments::texts(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::vector<std::string>{} : found->second;
}

std::optional<std::string> Arguments::text(std::string_view name) const {
  const std::vector<std::string> given = texts(name);
  return given.empty() ? std::nullopt : std::optional(given.back());
}

std::optional<std::int64_t> Arguments::integer(std::string_view name, std::int64_t least, std::int64_t most) const {
  const std::optional<std::string> given = text(name);
  if (!given) return std::nullopt;
  const std::optional<std::int64_t> value = parse_integer(*given);
  if (!value || *value < least || *value > most) {
    throw InputError(fmt::format("{} is \"{}\"", as_typed(name), *given),
                     {.advice = fmt::format("give a whole number from {} to {}", least, most)});
  }
  return value;
}

std::string Arguments::choice(std::string_view name, const std::vector<std::string>& words) const {
  std::string word = text(name).value_or(words.front());
  if (std::ranges::find(words, word) == words.end()) {
    throw InputError(fmt::format("unknown value \"{}\" for {}", word, as_typed(name)),
                     {.advice = suggest(word, words)});
  }
  return word;
}

std::string Command::usage() const {
  std::string text = fmt::format("farm {}", name);
  for (const Operand& operand : operands) {
    const std::string word = fmt::format("{}{}", operand.name, operand.repeats ? "..." : "");
    text += operand.required ? " " + word : " [" + word + "]";
  }
  return text;
}

}  // namespace farm::experiments
