#include "experiments/traces/slurm.hpp"

#include <algorithm>
#include <charconv>

#include "experiments/text/quantities.hpp"

namespace farm::experiments::traces {
namespace {

constexpr std::int64_t largest_slurm_count = 1'000'000'000;

/// The quick reading of a part of a cell, if it is only digits.
std::optional<std::int64_t> plain_count(std::string_view text) {
  std::uint32_t count = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), count);
  return error == std::errc{} && stop == text.end() && count <= largest_slurm_count ? std::optional(count)
                                                                                    : std::nullopt;
}

/// Without --noconvert, sacct writes 2048 as "2K".
int slurm_count(std::string_view text, const Column& column) {
  if (const auto plain = plain_count(text)) return static_cast<int>(*plain);
  const double factor = text.ends_with('K') ? 0x1p10 : text.ends_with('M') ? 0x1p20 : 1;
  const auto count = parse_number(factor > 1 ? text.substr(0, text.size() - 1) : text);
  if (!count || *count < 0 || *count * factor > largest_slurm_count) column.fail("has a count that cannot be read");
  return static_cast<int>(std::lround(*count * factor));
}

}  // namespace

std::vector<GresGpus> gpus_in_gres(const Column& gres) {
  std::vector<GresGpus> found;
  for (std::string_view list = gres.text(); !list.empty();) {
    // The sockets in brackets may hold commas too; what follows one of those does not begin with "gpu".
    std::string_view entry = trimmed(take_until(list, ','));
    entry = take_until(entry, '(');
    if (!same_but_for_case(take_until(entry, ':'), "gpu")) continue;
    const std::size_t colon = entry.rfind(':');
    if (colon != std::string_view::npos) {
      found.push_back({std::string(entry.substr(0, entry.find(':'))), slurm_count(entry.substr(colon + 1), gres)});
    } else if (parse_integer(entry)) {
      found.push_back({"", slurm_count(entry, gres)});
    } else {
      found.push_back({std::string(entry), 1});
    }
  }
  return found;
}

}  // namespace farm::experiments::traces
