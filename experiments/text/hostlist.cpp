#include "experiments/text/hostlist.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "engine/model/cluster.hpp"
#include "engine/model/errors.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments {
namespace {

constexpr std::string_view host_digits = "0123456789";

[[noreturn]] void refuse_hostlist() { throw InputError("is not a list of nodes such as n[01-04,07],login"); }

void check_host_count(std::size_t count) {
  if (count > most_nodes) throw InputError(fmt::format("is over the limit of {} nodes", most_nodes));
}

/// The numbers in "01-04,07", each as wide as the first of its range.
std::vector<std::string> numbers_in(std::string_view ranges) {
  std::vector<std::string> numbers;
  const auto is_number = [](std::string_view text) {
    return !text.empty() && text.size() < 18 && holds_only(text, host_digits);
  };
  do {
    const std::string_view range = take_until(ranges, ',');
    const std::string first(range.substr(0, range.find('-')));
    const std::string last(range.substr(range.find('-') + 1));
    if (!is_number(first) || !is_number(last) || std::stoull(first) > std::stoull(last)) refuse_hostlist();
    check_host_count(numbers.size() + std::stoull(last) - std::stoull(first));
    for (auto number = std::stoull(first), end = std::stoull(last); number <= end; ++number) {
      numbers.push_back(fmt::format("{:0{}}", number, first.size()));
    }
  } while (!ranges.empty());
  return numbers;
}

/// Takes one name, with any number of brackets, from the start of the list.
std::vector<std::string> take_hosts(std::string_view& list) {
  std::vector<std::string> names{""};
  for (;;) {
    const std::string_view plain = list.substr(0, list.find_first_of("[], \t"));
    for (std::string& name : names) name += plain;
    list.remove_prefix(plain.size());
    if (list.starts_with(']') || (list.starts_with('[') && list.find(']') == std::string_view::npos)) refuse_hostlist();
    if (!list.starts_with('[')) return names;
    const std::vector<std::string> numbers = numbers_in(take_until(list, ']').substr(1));
    check_host_count(names.size() * numbers.size());
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (const std::string& number : numbers) longer.push_back(name + number);
    }
    names = std::move(longer);
  }
}

/// Takes the text up to the next digit and the digits that follow, as a key that sorts them by value.
auto take_host_part(std::string_view& name) {
  const std::string_view letters = name.substr(0, name.find_first_of(host_digits));
  name.remove_prefix(letters.size());
  const std::string_view digits = name.substr(0, name.find_first_not_of(host_digits));
  name.remove_prefix(digits.size());
  return std::tuple(letters, digits.size(), digits);
}

}  // namespace

std::vector<std::string> expand_hostlist(std::string_view list) {
  std::vector<std::string> names;
  while (!list.empty()) {
    for (std::string& name : take_hosts(list)) {
      if (!name.empty()) names.push_back(std::move(name));
    }
    check_host_count(names.size());
    if (!list.empty()) list.remove_prefix(1);
  }
  return names;
}

bool host_precedes(std::string_view one, std::string_view other) {
  while (!one.empty() || !other.empty()) {
    if (const auto order = take_host_part(one) <=> take_host_part(other); std::is_neq(order)) return std::is_lt(order);
  }
  return false;
}

}  // namespace farm::experiments
