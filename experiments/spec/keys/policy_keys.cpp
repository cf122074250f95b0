#include "experiments/spec/keys/policy_keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/model/errors.hpp"
#include "experiments/spec/keys/common/slurm_types.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"
#include "policies/option_text.hpp"

namespace farm::experiments {
namespace {

using policies::Option;
using policies::OptionValue;
using policies::Part;
using policies::part_kind_names;
using policies::Registry;

std::string kind_name(const Part& part) {
  return std::string(part_kind_names.at(static_cast<std::size_t>(part.kind())));
}

/// Of one kind, or of all if `kind` is empty.
std::vector<std::string> part_names(const Registry& registry, std::string_view kind) {
  std::vector<std::string> names;
  for (const Part& part : registry.parts()) {
    if (kind.empty() || kind_name(part) == kind) names.emplace_back(part.name);
  }
  return names;
}

Type option_type(const Option& option) {
  const Bounds bounds{.least = option.least, .most = option.most};
  if (std::holds_alternative<double>(option.preset)) return number_type("", bounds);
  if (std::holds_alternative<std::int64_t>(option.preset)) return integer_type("", bounds);
  if (std::holds_alternative<SimTime>(option.preset)) return slurm_duration_type(bounds, option.needs_unit);
  if (std::holds_alternative<bool>(option.preset)) {
    Type type = flag_type();
    type.expand = [](const Value& value) { return value.kind() == Value::Kind::blank ? value.as_text("true") : value; };
    return type;
  }
  return option.words.empty() ? text_type() : word_type({option.words.begin(), option.words.end()});
}

OptionValue read_option(const Option& option, const Value& value) {
  if (std::holds_alternative<double>(option.preset)) return value.number();
  if (std::holds_alternative<std::int64_t>(option.preset)) return value.integer();
  if (std::holds_alternative<SimTime>(option.preset)) return value.duration();
  if (std::holds_alternative<bool>(option.preset)) return value.is_on();
  if (option.check != nullptr) option.check(value.text());
  return value.text();
}

/// Puts the options that a list sets in its place. Those that are set on their own go first.
Value with_listed_options(const Value& options, std::string_view list) {
  if (!options[list].is_text()) return options;
  Value full = options.with(list, {});
  const Value listed = slurm_list_as_map(options[list]);
  for (const Entry& entry : listed.entries()) {
    if (!full[entry.name]) full = full.with(entry.name, entry.value);
  }
  return full;
}

/// Defaults are not filled in, since a named policy may give its parts other ones.
Key options_key(const Part& part) {
  std::vector<Key> keys;
  keys.reserve(part.options.size());
  for (const Option& option : part.options) {
    keys.push_back({.name = std::string(option.name),
                    .type = option_type(option),
                    .meaning = std::string(option.meaning),
                    .otherwise = policies::option_text(option.preset, duration_text)});
  }
  Type type = record_type(keys);
  if (const auto list = std::ranges::find(part.options, true, &Option::lists_options); list != part.options.end()) {
    type.expand = [name = list->name](const Value& options) { return with_listed_options(options, name); };
  }
  return {std::string(part.name), type, fmt::format("Options of {}, for the policies that use it", part.name)};
}

/// Rewrites "easy+fgd" and `{placement: {fgd: {...}}}` in the full form.
class PolicyExpander {
 public:
  PolicyExpander(const Registry& registry, const Value& policy) : registry_(registry), full_(policy.as_map({})) {}

  Value expand(const Value& policy) && {
    if (policy.is_text()) {
      add_joined(policy);
    } else if (policy.is_map()) {
      for (const Entry& entry : policy.entries()) add_entry(entry);
    } else {
      return policy;
    }
    return full_;
  }

 private:
  void add_joined(const Value& text) {
    std::string_view rest = text.text();
    if (rest.find(',') != std::string_view::npos) {
      text.refuse(fmt::format("{} is {}", text.key(), text.shown()),
                  "join the parts of one policy with +, or sweep several as a list: [fifo, easy]");
    }
    for (auto parts = std::ranges::count(rest, '+'); parts >= 0; --parts) {
      add_part(text.as_text(std::string(trimmed(take_until(rest, '+')))), "", {});
    }
  }

  void add_entry(const Entry& entry) {
    const Value& value = entry.value;
    const bool is_kind = std::ranges::find(part_kind_names, entry.name) != part_kind_names.end();
    if (is_kind && value.is_text()) return add_part(value, entry.name, {});
    if (is_kind && value.is_map() && value.entries().size() == 1) {
      const Entry& part = value.entries().front();
      return add_part(part.value.as_text(part.name), entry.name, part.value);
    }
    if (registry_.find(entry.name) != nullptr) return add_part(value.as_text(entry.name), "", value);
    full_ = full_.with(entry.name, value);
  }

  void add_part(const Value& name, std::string_view kind, const Value& options) {
    const Part* part = registry_.find(name.text());
    if (part == nullptr) {
      name.refuse(fmt::format("unknown policy part {} in {}", name.shown(), name.key()),
                  suggest(name.text(), part_names(registry_, kind)));
    }
    const std::string actual = kind_name(*part);
    if (!kind.empty() && kind != actual) {
      name.refuse(fmt::format("{} is no {}, in {}", name.shown(), kind, name.key()),
                  fmt::format("write {}: {}", actual, name.text()));
    }
    if (const Value& other = full_[actual]; other && (other != name || !options)) {
      name.refuse(
          fmt::format("{} has two parts of the kind {}: {} and {}", full_.key(), actual, other.shown(), name.shown()),
          "keep one, or sweep them as two policies");
    }
    full_ = full_.with(actual, name);
    if (options.entries().empty() && !options.is_text()) return;
    if (part->options.empty())
      options.refuse(fmt::format("{} has no options, in {}", name.shown(), name.key()), "leave them out");
    full_ = full_.with(name.text(), options);
  }

  const Registry& registry_;
  Value full_;
};

policies::PartChoice read_part(const Value& policy, const Part& part) {
  policies::PartChoice choice{.name = std::string(part.name)};
  Value options = policy[part.name];
  for (const Option& option : part.options) {
    // Only a dotted key leaves a list of options as it was written. It then goes before what the base sets.
    if (!option.lists_options || !options[option.name]) continue;
    const Value listed =
        check(options_key(part).type, options.as_map({{std::string(option.name), options[option.name]}}));
    for (const Entry& entry : listed.entries()) options = options.with(entry.name, entry.value);
    options = options.with(option.name, {});
  }
  for (const Option& option : part.options) {
    if (const Value& value = options[option.name]) choice.options.emplace(option.name, read_option(option, value));
  }
  return choice;
}

/// The options that the named policy in `policy.whole` gives to one of its parts.
policies::Options options_from_named_policy(const Value& policy, const Registry& registry, const std::string& part) {
  const Part* named = registry.find(policy["whole"].text());
  const auto* recipe = named == nullptr ? nullptr : std::get_if<policies::Recipe>(&named->make);
  if (recipe == nullptr) return {};
  policies::Options options = read_part(policy, *named).options;
  for (const Option& option : named->options) options.emplace(option.name, option.preset);
  for (const policies::PartChoice& choice : (*recipe)(options).parts) {
    if (choice.name == part) return choice.options;
  }
  return {};
}

policies::ResolvedPolicy resolve_policy(const Value& policy, const Registry& registry) {
  policies::PolicyChoice choice;
  if (const Value& interval = policy["interval"]) choice.interval = interval.duration();
  for (const std::string_view kind : part_kind_names) {
    if (const Value& name = policy[kind]) choice.parts.push_back(read_part(policy, *registry.find(name.text())));
  }
  policies::ResolvedPolicy resolved = registry.resolve(choice);
  const std::size_t named = choice.parts.size();
  // A part that a named policy or a default brings is named only if it has options to take.
  for (const std::string& name : resolved.part_names) {
    const Part* part = registry.find(name);
    if (part == nullptr || !policy[name] || policy[kind_name(*part)]) continue;
    choice.parts.emplace_back(read_part(policy, *part))
        .options.merge(options_from_named_policy(policy, registry, name));
  }
  return choice.parts.size() == named ? resolved : registry.resolve(choice);
}

}  // namespace

Key policy_key(const Registry& registry) {
  const auto kind = [&](const std::string& name, const std::string& meaning, const std::string& otherwise) {
    return Key{name, word_type(part_names(registry, name)), meaning, "", otherwise};
  };
  std::vector<Key> keys{
      kind("whole", "A whole policy, such as slurm. A part that is given beside it replaces that part", ""),
      kind("order", "Which waiting job goes first", "fifo"),
      kind("admission", "What happens when the first job does not fit", "strict"),
      kind("placement", "Which nodes and GPUs a job gets", "best-fit"),
      kind("preemption", "Which running jobs are stopped to make room", ""),
      {"interval", duration_type(),
       "Schedule in rounds of this length. With 0, the policy decides whenever a job comes or goes", "", "0s"},
  };
  for (const Part& part : registry.parts()) {
    if (!part.options.empty()) keys.push_back(options_key(part));
  }
  Type type = record_type(keys);
  type.example = "{order: sjf, admission: easy}, or parts joined by +, such as sjf+easy";
  type.expand = [&registry](const Value& policy) { return PolicyExpander(registry, policy).expand(policy); };
  return {.name = "policy",
          .type = type,
          .meaning = "The scheduler: parts joined by +, such as sjf+easy, or a map of the keys below",
          .preset = "fifo",
          .in_scenario = false};
}

policies::ResolvedPolicy read_policy(const Value& policy, const Registry& registry) {
  try {
    return resolve_policy(policy, registry);
  } catch (const InputError& error) {
    policy.refuse(fmt::format("{}, in {}", error.what(), policy.origin() ? policy.key() : "policy"),
                  error.detail().advice);
  }
}

}  // namespace farm::experiments
