#include "experiments/traces/site/tres.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments::traces {
namespace {

constexpr double largest_tres_count = 1e9;

/// Without --noconvert, sacct writes 2048 as "2K".
std::int64_t tres_count(std::string_view text, const ColumnReader& column) {
  double count = -1;
  const char* end = text.data() + text.size();
  const std::string_view suffix(std::from_chars(text.data(), end, count).ptr, end);
  count *= suffix.empty() ? 1 : suffix == "K" ? 0x1p10 : suffix == "M" ? 0x1p20 : NAN;
  if (!(count >= 0 && count <= largest_tres_count)) column.fail("has a count that cannot be read");
  return std::llround(count);
}

/// Adds up the GPUs that a list gives by type.
class TypedGpus {
 public:
  void add(std::string_view type, std::int64_t count) {
    model_ = count_ == 0 ? type : std::string_view{};
    count_ += count;
    if (const auto profile = parse_mig_profile(mig_profile_in(type)); profile && count > 0) {
      instances_ += count;
      shares_ += count * profile->share;
      least_memory_ = std::min(least_memory_, profile->gpu_memory);
    }
  }

  /// Where both are tracked, the plain count is the total of the typed ones.
  void complete(Tres& tres) const {
    if (tres.gpus <= count_ && instances_ == 0) tres.model = model_;
    tres.gpus = std::max(tres.gpus, count_);
    if (instances_ == 0) return;
    tres.mig = {static_cast<int>((shares_ + (tres.gpus - instances_) * one_gpu) / tres.gpus), least_memory_};
  }

 private:
  std::string_view model_;
  std::int64_t count_ = 0;
  std::int64_t instances_ = 0;
  Milli shares_ = 0;
  MiB least_memory_ = unlimited;
};

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool has_it = text.starts_with(prefix);
  if (has_it) text.remove_prefix(prefix.size());
  return has_it;
}

}  // namespace

std::string_view mig_profile_in(std::string_view type) {
  const std::size_t slices = type.rfind("g.");
  const std::size_t end = type.find("gb", slices);
  return slices == 0 || end == std::string_view::npos ? "" : type.substr(slices - 1, end - slices + 3);
}

Tres read_tres(const ColumnReader& column) {
  std::string_view list = column.text();
  if (list.empty() || list == "\\N") return {};
  Tres tres{.is_listed = true};
  TypedGpus typed;
  while (!list.empty()) {
    std::string_view value = take_until(list, ',');
    std::string_view name = trimmed(take_until(value, '='));
    value = trimmed(value);
    if (value.empty()) column.fail("is not a list such as cpu=8,mem=64G,gres/gpu=2");
    if (name == "cpu" || name == "1") {
      tres.cpus = tres_count(value, column);
    } else if (name == "node" || name == "4") {
      tres.nodes = tres_count(value, column);
    } else if (name == "mem" || name == "2") {
      const auto memory = parse_memory(value, 0x1p20);
      if (!memory) column.fail("has an amount of memory that cannot be read");
      tres.memory = *memory;
    } else if (name == "gres/gpu") {
      tres.gpus = tres_count(value, column);
    } else if (name == "1001" || name == "1002") {
      typed.add({}, tres_count(value, column));
    } else if (take_prefix(name, "gres/gpu:")) {
      typed.add(name, tres_count(value, column));
    } else if (name.starts_with("gres/shard") || name.starts_with("gres/mps")) {
      tres.has_gpu_shares = true;
    }
  }
  typed.complete(tres);
  return tres;
}

std::vector<std::string_view> gres_entries(const ColumnReader& column) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+.:=/*").find(static_cast<char>(letter)) != std::string::npos;
  };
  std::vector<std::string_view> entries;
  std::string_view list = column.text();
  if (list == "N/A" || list == "\\N") return entries;
  while (!list.empty()) {
    const std::size_t stop = list.find_first_of(",(");
    const std::string_view entry = trimmed(list.substr(0, stop));
    if (stop != std::string_view::npos && list[stop] == '(') take_until(list, ')');
    take_until(list, ',');
    if (entry.empty()) continue;
    if (!std::ranges::all_of(entry, is_plain) || (is_digit(entry[0]) && entry.find(':') == std::string::npos)) {
      column.fail("is not a list of generic resources, such as gpu:a100:4");
    }
    entries.push_back(entry);
  }
  return entries;
}

Tres read_job_gres(const ColumnReader& column, std::int64_t times) {
  constexpr std::string_view gpu_plugin_id = "7696487";  // Some databases hold it in place of the name.
  TypedGpus typed;
  for (std::string_view entry : gres_entries(column)) {
    const bool is_total = take_prefix(entry, "PER_JOB:");
    for (const char* prefix : {"PER_NODE:", "gres:", "gres/"}) take_prefix(entry, prefix);
    const std::string_view name = entry.substr(0, entry.find_first_of(":="));
    if (!same_but_for_case(name, "gpu") && name != gpu_plugin_id) continue;
    entry.remove_prefix(std::min(entry.size(), name.size() + 1));
    const std::string_view last = entry.substr(entry.find_last_of(":=") + 1);
    const bool has_count = last.size() < entry.size() || parse_integer(last);
    const std::string_view type = has_count && last == entry ? "" : entry.substr(0, entry.find_first_of(":="));
    const std::int64_t count = (has_count ? tres_count(last, column) : 1) * (is_total ? 1 : times);
    if (static_cast<double>(count) > largest_tres_count) column.fail("has a count that cannot be read");
    typed.add(type, count);
  }
  Tres tres;
  typed.complete(tres);
  return tres;
}

std::int64_t read_slurm_count(const ColumnReader& column) {
  return column.text().empty() ? 0 : tres_count(column.text(), column);
}

}  // namespace farm::experiments::traces
