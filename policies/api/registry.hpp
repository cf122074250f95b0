#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "engine/kernel/policy.hpp"
#include "engine/model/units.hpp"

namespace farm::policies {

/// A number, a count, a duration, a switch, or one of some words.
using OptionValue = std::variant<double, std::int64_t, SimTime, bool, std::string>;

/// The one declaration of a policy's option. Its default also gives its type.
struct Option {
  std::string_view name;
  OptionValue preset;
  std::string_view meaning;
  double least = 0;  ///< Bounds of a number or count, or of a duration in seconds; both are allowed.
  double most = std::numeric_limits<double>::infinity();
  std::vector<std::string_view> words;  ///< The choices, for a word.
  bool is_slow_by_default = false;      ///< Left at its default, it can make a run very slow.
  bool needs_unit = false;              ///< A duration for which a bare number would be ambiguous.
  bool lists_options = false;           ///< A text such as "a=1,b", which stands for those options of the part.
  /// For a text: throws InputError if it cannot be read.
  void (*check)(std::string_view text) = nullptr;
};

/// Option values by name, each of its declared type.
struct Options : std::map<std::string, OptionValue, std::less<>> {
  using map::map;

  double number(const std::string& name) const { return std::get<double>(at(name)); }
  std::int64_t count(const std::string& name) const { return std::get<std::int64_t>(at(name)); }
  SimTime duration(const std::string& name) const { return std::get<SimTime>(at(name)); }
  bool is_on(const std::string& name) const { return std::get<bool>(at(name)); }
  const std::string& word(const std::string& name) const { return std::get<std::string>(at(name)); }
};

class Admission;
class Order;
class Placement;
class Preemption;

enum class PartKind : std::uint8_t { order, admission, placement, preemption, named };
inline constexpr std::array<std::string_view, 5> part_kind_names{"order", "admission", "placement", "preemption",
                                                                 "whole"};

/// A part as a spec names it, with the options that the spec sets.
struct PartChoice {
  std::string name;
  Options options;
};

/// A policy as a spec gives it.
struct PolicyChoice {
  std::vector<PartChoice> parts;    ///< In any order.
  std::optional<SimTime> interval;  ///< Decide only at multiples of this; 0 decides at every change.
};

template <class Made>
using Maker = std::function<std::unique_ptr<Made>(const View&, const Options&)>;

/// Makes a `Class`, passing it the view and the options if its constructor takes them.
template <class Kind, class Class>
Maker<Kind> maker() {
  return []([[maybe_unused]] const View& view, [[maybe_unused]] const Options& options) -> std::unique_ptr<Kind> {
    if constexpr (std::is_constructible_v<Class, const View&, const Options&>) {
      return std::make_unique<Class>(view, options);
    } else if constexpr (std::is_constructible_v<Class, const View&>) {
      return std::make_unique<Class>(view);
    } else {
      return std::make_unique<Class>();
    }
  };
}

/// A named policy that is a choice of parts, given its own options.
using Recipe = std::function<PolicyChoice(const Options&)>;

/// The one declaration of a part or a named policy.
struct Part {
  std::string_view name;
  std::string_view summary;
  /// A named policy is a recipe, or a policy of its own, which takes no other parts.
  std::variant<Maker<Order>, Maker<Admission>, Maker<Placement>, Maker<Preemption>, Recipe, Maker<Policy>> make;
  std::vector<Option> options;
  std::string_view needs;  ///< A top-level spec key without which it has nothing to go by.
  /// False promises that it never looks at nodes, or that its choice of empty nodes is of no account; see `Setup`.
  bool tells_nodes_apart = true;
  std::string
      build;  ///< For a part from a plug-in, a hash of that file, so that a rebuild gives its runs a new identity.

  PartKind kind() const { return static_cast<PartKind>(std::min<std::size_t>(make.index(), 4)); }
};

/// A policy with nothing left to choose.
struct ResolvedPolicy {
  /// All four parts, such as "fifo+easy+best-fit+no-preemption", with every option that differs from its default.
  /// Equal descriptions give equal runs.
  std::string description;
  std::vector<std::string> part_names;  ///< The parts in use, and the named policy that they came from.
  PolicyFactory factory;
  std::vector<std::pair<std::string, std::string>> needs;  ///< Each part that needs a spec key, and that key.
  std::string advice_if_slow;  ///< Which option to set if a run takes long; empty if none would help.
};

/// farm's own parts and named policies.
std::vector<Part> built_in_parts();

/// The parts and named policies that a spec may name.
class Registry {
 public:
  /// Holds farm's own.
  Registry() : parts_(built_in_parts()) {}

  /// Throws InputError if the name is taken.
  void add(Part part);
  std::span<const Part> parts() const { return parts_; }
  /// Adds the parts that `declare` adds, as coming from that build of a plug-in.
  void add_from(const std::string& build, void (*declare)(Registry&));
  const Part* find(std::string_view name) const;

  /// Fills in missing parts and options. Throws InputError for an unknown name, or two parts of one kind.
  ResolvedPolicy resolve(const PolicyChoice& choice) const;

 private:
  std::vector<Part> parts_;
};

}  // namespace farm::policies
