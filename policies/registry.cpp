#include "policies/api/registry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <utility>

#include "engine/model/errors.hpp"
#include "policies/composite.hpp"
#include "policies/option_text.hpp"

namespace farm::policies {
namespace {

/// A part with a value for every option.
struct Configured {
  Part part;
  Options options;

  template <class Kind>
  std::unique_ptr<Kind> make(const View& view) const {
    return std::get<Maker<Kind>>(part.make)(view, options);
  }
};

/// By PartKind.
using Slots = std::array<std::optional<Configured>, part_kind_names.size()>;
constexpr auto named_slot = static_cast<std::size_t>(PartKind::named);

/// Part of a run's identity, so it has no choice of units.
std::string in_seconds(SimTime time) { return fmt::format("{}s", to_seconds(time)); }

std::string describe(const Configured& configured) {
  std::vector<std::string> changed;
  for (const Option& option : configured.part.options) {
    const OptionValue& value = configured.options.find(option.name)->second;
    if (value != option.preset) changed.push_back(fmt::format("{}={}", option.name, option_text(value, in_seconds)));
  }
  const Part& part = configured.part;
  const std::string name = fmt::format("{}{}{}", part.name, part.build.empty() ? "" : "@", part.build);
  return changed.empty() ? name : fmt::format("{}({})", name, fmt::join(changed, ", "));
}

Configured configure(const Registry& registry, const PartChoice& choice) {
  const Part* part = registry.find(choice.name);
  if (part == nullptr) throw InputError(fmt::format("unknown policy part \"{}\"", choice.name));
  Configured configured{*part, choice.options};
  for (const Option& option : part->options) configured.options.emplace(option.name, option.preset);
  if (configured.options.size() > part->options.size()) {
    throw InputError(fmt::format("\"{}\" was given an option that it does not have", choice.name));
  }
  return configured;
}

Slots sort_into_slots(const Registry& registry, const std::vector<PartChoice>& choices) {
  Slots slots;
  for (const PartChoice& choice : choices) {
    Configured configured = configure(registry, choice);
    const auto kind = static_cast<std::size_t>(configured.part.kind());
    if (slots[kind]) {
      const std::string_view what = kind == named_slot ? "named policy" : part_kind_names[kind];
      throw InputError(fmt::format("a policy has one {}, and this has both \"{}\" and \"{}\"", what,
                                   slots[kind]->part.name, choice.name),
                       {.advice = "to compare the two, list them as separate policies"});
    }
    slots[kind] = std::move(configured);
  }
  return slots;
}

void fill_gaps(Slots& slots, Slots from) {
  for (std::size_t kind = 0; kind < named_slot; ++kind) {
    if (!slots[kind]) slots[kind] = std::move(from[kind]);
  }
}

std::string advice_if_slow(const Configured& configured) {
  for (const Option& option : configured.part.options) {
    if (option.is_slow_by_default && configured.options.find(option.name)->second == option.preset) {
      return fmt::format("{} is slow: set its {} option", configured.part.name, option.name);
    }
  }
  return {};
}

ResolvedPolicy resolve_own(const Configured& whole, const PolicyChoice& choice) {
  if (choice.parts.size() > 1 || choice.interval.value_or(SimTime{}) > SimTime{}) {
    throw InputError(
        fmt::format("\"{}\" is a policy of its own, and takes no other parts and no interval", whole.part.name));
  }
  return {describe(whole),
          {std::string(whole.part.name)},
          [whole](const View& view) { return whole.make<Policy>(view); },
          {},
          advice_if_slow(whole)};
}

ResolvedPolicy resolve_composite(Slots slots, SimTime interval) {
  ResolvedPolicy resolved;
  std::vector<std::string> texts;
  for (std::size_t kind = 0; kind < slots.size(); ++kind) {
    if (slots[kind]) resolved.part_names.emplace_back(slots[kind]->part.name);
    if (slots[kind] && !slots[kind]->part.needs.empty())
      resolved.needs.emplace_back(slots[kind]->part.name, slots[kind]->part.needs);
    if (slots[kind] && resolved.advice_if_slow.empty()) resolved.advice_if_slow = advice_if_slow(*slots[kind]);
    if (kind != named_slot) texts.push_back(slots[kind] ? describe(*slots[kind]) : "no-preemption");
  }
  resolved.description = fmt::format("{}", fmt::join(texts, "+"));
  if (interval > SimTime{}) resolved.description += " every " + in_seconds(interval);
  const bool tells_nodes_apart = std::any_of(slots.begin(), slots.begin() + named_slot,
                                             [](const auto& slot) { return slot && slot->part.tells_nodes_apart; });
  resolved.factory = [=, shared = std::make_shared<const Slots>(std::move(slots))](const View& view) {
    view.setup().tells_nodes_apart = tells_nodes_apart;
    const auto& [order, admission, placement, preemption, whole] = *shared;
    Composite::Parts parts{order->make<Order>(view), admission->make<Admission>(view), placement->make<Placement>(view),
                           preemption ? preemption->make<Preemption>(view) : nullptr};
    return std::make_unique<Composite>(view, std::move(parts), interval);
  };
  return resolved;
}

}  // namespace

void Registry::add(Part part) {
  if (find(part.name) != nullptr) throw InputError(fmt::format("there is already a policy part \"{}\"", part.name));
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  };
  const bool is_key =
      part.name == "interval" || std::count(part_kind_names.begin(), part_kind_names.end(), part.name) > 0;
  if (part.name.empty() || is_key || !std::all_of(part.name.begin(), part.name.end(), is_plain)) {
    throw InputError(fmt::format("\"{}\" cannot name a policy part", part.name),
                     {.advice = "use letters, digits, - and _, and none of the keys of `policy`"});
  }
  parts_.push_back(std::move(part));
}

void Registry::add_from(const std::string& build, void (*declare)(Registry&)) {
  const std::size_t known = parts_.size();
  declare(*this);
  for (Part& part : std::span(parts_).subspan(known)) part.build = build;
}

const Part* Registry::find(std::string_view name) const {
  const auto found = std::find_if(parts_.begin(), parts_.end(), [&](const Part& part) { return part.name == name; });
  return found == parts_.end() ? nullptr : &*found;
}

ResolvedPolicy Registry::resolve(const PolicyChoice& choice) const {
  Slots slots = sort_into_slots(*this, choice.parts);
  std::optional<SimTime> interval = choice.interval;
  if (const std::optional<Configured>& whole = slots[named_slot]) {
    const Recipe* recipe = std::get_if<Recipe>(&whole->part.make);
    if (recipe == nullptr) return resolve_own(*whole, choice);
    const PolicyChoice base = (*recipe)(whole->options);
    fill_gaps(slots, sort_into_slots(*this, base.parts));
    if (!interval) interval = base.interval;
  }
  fill_gaps(slots, sort_into_slots(*this, {{"fifo"}, {"strict"}, {"best-fit"}}));
  return resolve_composite(std::move(slots), interval.value_or(SimTime{}));
}

}  // namespace farm::policies
