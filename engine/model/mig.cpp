#include "engine/model/mig.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

#include "engine/model/errors.hpp"

namespace farm {
namespace mig {

/// Takes a number off the front of a text, and then a suffix in either case. Nothing, and no change, without both.
std::optional<int> take_number(std::string_view& text, std::string_view suffix) {
  std::uint16_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view rest = text.substr(end - text.data());
  const auto same = [](char wanted, unsigned char found) { return wanted == std::tolower(found); };
  if (error != std::errc{} || !std::ranges::equal(suffix, rest.substr(0, suffix.size()), same)) return std::nullopt;
  text = rest.substr(suffix.size());
  return number;
}

/// What a name such as "3g.40gb" says.
struct Name {
  int compute;
  int gigabytes;

  /// Names round to the nearest gigabyte, and data sheets' gigabytes are decimal: an eighth of 141GB is a 1g.18gb.
  MiB least_memory() const { return (gigabytes * MiB{1'000'000'000} - 500'000'000) >> 20; }
};

std::optional<Name> parse_name(std::string_view text) {
  const std::optional<int> compute = take_number(text, "g.");
  const std::optional<int> gigabytes = take_number(text, "gb");
  if (!compute || gigabytes.value_or(0) == 0 || !text.empty()) return std::nullopt;
  return Name{*compute, *gigabytes};
}

std::string name_of(const MigProfile& profile, MiB gpu_memory) {
  return fmt::format("{}g.{}gb", profile.compute,
                     std::llround(static_cast<double>(profile.memory_of(gpu_memory)) / 1024));
}

/// The place among a GPU's profiles of the one with that name.
std::size_t profile_named(std::string_view name, std::span<const MigProfile> profiles, MiB gpu_memory) {
  const std::optional<Name> asked = parse_name(name);
  std::vector<std::string> names;
  for (std::size_t place = 0; place < profiles.size(); ++place) {
    const MigProfile& profile = profiles[place];
    const MiB memory = profile.memory_of(gpu_memory);
    names.push_back(name_of(profile, gpu_memory));
    if (!asked || asked->compute != profile.compute) continue;
    // Names may also leave out the memory that the driver keeps.
    if (asked->least_memory() <= memory && 4 * asked->least_memory() > 3 * memory) return place;
  }
  throw InputError(fmt::format("a GPU with {} MiB has no MIG profile \"{}\"", gpu_memory, name),
                   {.advice = fmt::format("write none, on-demand, or some of {} joined by +", fmt::join(names, ", "))});
}

}  // namespace mig

std::vector<MigLayout> mig_layouts(int compute_slices) {
  const std::span<const MigProfile> profiles = mig_profiles_of(compute_slices);
  struct Partial {
    MigLayout layout;
    Slices taken;
  };
  std::vector<Partial> partials(1);
  for (std::size_t profile = 0; profile < profiles.size(); ++profile) {
    const MigSlots& slots = profiles[profile].slots;
    for (int start = 0; start < mig_memory_slices; ++start) {
      for (std::size_t place = 0, known = partials.size(); place < known; ++place) {
        Partial more = partials[place];
        if ((slots.open_starts(more.taken) >> start & 1) == 0) continue;
        more.layout[profile] |= 1 << start;
        more.taken |= slots.at(start);
        partials.push_back(more);
      }
    }
  }
  std::vector<MigLayout> layouts(partials.size());
  std::ranges::transform(partials, layouts.begin(), &Partial::layout);
  return layouts;
}

std::optional<MigProfile> Mig::profile_for(int share, MiB memory, MiB gpu_memory) const {
  const std::span<const MigProfile> profiles = mig_profiles_of(compute_slices);
  for (std::size_t place = 0; place < profiles.size(); ++place) {
    MigProfile profile = profiles[place];
    if (fixed) profile.slots.starts = (*fixed)[place];
    const bool suffices = profile.share() >= share && profile.memory_of(gpu_memory) >= memory;
    if (profile.slots.starts != 0 && suffices) return profile;
  }
  return std::nullopt;
}

std::optional<MigRequest> parse_mig_profile(std::string_view name) {
  constexpr int gigabytes_per_a30_slice = 6;  // No GPU with 7 slices has such names.
  const std::optional<mig::Name> asked = mig::parse_name(name);
  if (!asked) return std::nullopt;
  const bool is_of_a30 = asked->gigabytes == asked->compute * gigabytes_per_a30_slice;
  const auto profiles = mig_profiles_of(is_of_a30 ? 4 : mig_compute_slices);
  const auto profile = std::ranges::find(profiles, asked->compute, &MigProfile::compute);
  if (profile == profiles.end()) return std::nullopt;
  return MigRequest{profile->share(), asked->least_memory()};
}

MigLayout parse_mig_layout(std::string_view text, MiB gpu_memory, int compute_slices) {
  std::string joined(text);
  std::erase(joined, ' ');
  std::array<std::int64_t, mig_profiles.size()> counts{};
  for (std::size_t from = 0; from <= joined.size();) {
    std::string_view name = std::string_view(joined).substr(from, joined.find('+', from) - from);
    from += name.size() + 1;
    const int count = mig::take_number(name, "x").value_or(1);
    counts[mig::profile_named(name, mig_profiles_of(compute_slices), gpu_memory)] += count;
  }
  for (const MigLayout& layout : mig_layouts(compute_slices)) {
    const auto is_met = [](std::int64_t count, Slices starts) { return count == std::popcount(starts); };
    if (layout != MigLayout{} && std::ranges::equal(counts, layout, is_met)) return layout;
  }
  throw InputError(
      fmt::format("no legal MIG layout holds \"{}\"", text),
      {.advice = fmt::format("this GPU has {} compute slices; docs/reference/mig.md says where each profile may lie",
                             compute_slices)});
}

}  // namespace farm
