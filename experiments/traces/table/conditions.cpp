#include "experiments/traces/table/conditions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/model/errors.hpp"
#include "experiments/text/dates.hpp"
#include "experiments/text/quantities.hpp"

namespace farm::experiments::traces {

Conditions::Conditions(std::string_view name, const std::vector<std::string>& texts, Kind kind) : name_(name) {
  constexpr auto signs = std::to_array<std::pair<std::string_view, Test>>({{"!=", Test::unequal},
                                                                           {">=", Test::at_least},
                                                                           {"<=", Test::at_most},
                                                                           {">", Test::above},
                                                                           {"<", Test::below},
                                                                           {"==", Test::equal},
                                                                           {"=", Test::equal},
                                                                           {"", Test::equal}});
  for (const std::string& written : texts) {
    const std::string_view text = trimmed(written);
    const auto sign = std::ranges::find_if(signs, [&](const auto& each) { return text.starts_with(each.first); });
    Condition condition{.test = sign->second, .text = std::string(trimmed(text.substr(sign->first.size())))};
    condition.number = parse_number(condition.text);
    const bool compares = condition.test != Test::equal && condition.test != Test::unequal;
    if (const auto span = parse_duration(condition.text); span && kind == Kind::span) {
      condition.number = to_seconds(*span);
    } else if (const auto date = parse_date(condition.text); date && compares && kind == Kind::text) {
      condition.number = to_seconds(date->since_epoch);
      has_dates_ = true;
    }
    if (!condition.number && (compares || kind != Kind::text)) {
      throw InputError(fmt::format("where.{} has {}, which is not a number or a date", name, in_quotes(written)),
                       {.key = "where", .advice = R"(write it like ">= 8", or give several as a list)"});
    }
    compares_ |= compares;
    has_numbers_ |= condition.number.has_value();
    conditions_.push_back(std::move(condition));
  }
}

bool Conditions::Condition::equals(std::string_view value, std::optional<double> amount) const {
  if (number && amount) return *number == *amount;
  if (!text.ends_with('*')) return same_but_for_case(value, text);
  return same_but_for_case(value.substr(0, text.size() - 1), std::string_view(text).substr(0, text.size() - 1));
}

bool Conditions::admit(const ColumnReader& column) {
  const std::string_view text = column.name();
  if (!has_dates_) return admit(text, compares_ ? column.number() : has_numbers_ ? parse_number(text) : std::nullopt);
  const auto moment = column.moment();
  return admit(text, moment ? std::optional(to_seconds(*moment)) : std::nullopt);
}

bool Conditions::admit(std::string_view text, std::optional<double> number) {
  bool lists_values = false;
  bool is_listed = false;
  for (Condition& condition : conditions_) {
    const Test test = condition.test;
    if (test == Test::equal || test == Test::unequal) {
      const bool equal = condition.equals(text, number);
      condition.matched |= equal;
      if (equal && test == Test::unequal) return false;
      lists_values |= test == Test::equal;
      is_listed |= equal;
    } else if (!number || (*number == condition.number
                               ? test == Test::above || test == Test::below
                               : (*number > condition.number) != (test == Test::above || test == Test::at_least))) {
      return false;
    }
  }
  return is_listed || !lists_values;
}

std::vector<std::string> Conditions::notes() const {
  std::vector<std::string> texts;
  for (const Condition& condition : conditions_) {
    const bool is_plain = condition.test == Test::equal || condition.test == Test::unequal;
    if (is_plain && !condition.matched)
      texts.push_back(fmt::format("where.{} names {}, which no row has", name_, in_quotes(condition.text)));
  }
  return texts;
}

RowFilter::RowFilter(Columns& columns, const ReadOptions& options) {
  for (const auto& [name, texts] : options.where) {
    tests_.emplace_back(columns.require(name, "where"), Conditions(name, texts));
  }
}

bool RowFilter::admits_row() {
  return std::ranges::all_of(tests_, [](auto& test) { return test.second.admit(test.first); });
}

}  // namespace farm::experiments::traces
