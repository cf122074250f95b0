#include "experiments/tune/tuned_key.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "experiments/text/quantities.hpp"

namespace farm::experiments {
namespace {

/// A list's entry is found by its name or its place.
Value value_below(const Value& parent, const std::string& step) {
  if (!parent.is_list()) return parent[step];
  int place = 0;
  for (const Entry& item : parent.entries()) {
    if (item.value["name"].text() == step || std::to_string(place++) == step) return item.value;
  }
  return {};
}

Value value_or_default(const Type& root, const Value& spec, const KeyPath& path) {
  Value value = spec;
  const Type* type = &root;
  const Key* key = nullptr;
  for (const std::string& step : path.steps) {
    value = value_below(value, step);
    key = type->item ? nullptr : type->field(step);
    type = key != nullptr ? &key->type : type->item.get();
  }
  if (value || key == nullptr) return value;
  if (key->checked_preset) return key->checked_preset;
  // A policy's options give their defaults as `otherwise`, which for other keys is a sentence.
  if (type->form == Form::text || type->form == Form::file) return {};
  try {
    return check(*type, path.where.as_text(key->otherwise));
  } catch (const InputError&) {
    return {};
  }
}

void require_tunable(const Type& root, const KeyPath& path) {
  const std::string& section = path.steps.front();
  if ((section == "policy" || root.field(section)->in_scenario) && path.dotted() != "workload.windows") return;
  path.where.refuse_name(fmt::format("{} cannot be tuned, since it says how the runs are made", path.dotted()),
                         "tune keys of the policy, the cluster or what happens in it");
}

}  // namespace

TunedKey::TunedKey(const Type& root, const Entry& entry, const Value& spec)
    : path_(std::make_shared<const KeyPath>(resolve_key(root, entry.name, entry.value))) {
  require_tunable(root, *path_);
  const Value& values = entry.value;
  if (values.entries().empty()) {
    values.refuse(fmt::format("{} is {}", values.key(), values.shown()), "give it a range {from, to}, or a list");
  }
  is_range_ = (values["from"] || values["to"]) && !values["step"];
  if (is_range_) {
    read_range(values);
  } else {
    levels_ = read_dimension(*path_, values, spec).levels;
  }
  current_ = value_or_default(root, spec, *path_);
  current_position_ = position_of(current_);
}

void TunedKey::read_range(const Value& range) {
  Type amount = path_->type->scalar_type();
  if (!amount.is_amount()) {
    range.refuse(fmt::format("{} is a range, but the key takes {}", range.key(), path_->type->description()),
                 "list its values");
  }
  amount.words.clear();
  const Value ends = check(record_type({{"from", amount}, {"to", amount}}), range);
  levels_ = {read_level(path_, ends.need("from")), read_level(path_, ends.need("to"))};
  from_ = parse_amount(amount, ends["from"].text()).value();
  to_ = parse_amount(amount, ends["to"].text()).value();
  if (from_ == to_) range.refuse(range.key() + " has equal ends", "widen it, or set the key in the spec");
  if (from_ > to_) std::swap(from_, to_);
  // Weights and times matter by their order of magnitude. A range from 0 gets three of those.
  if (from_ > 0) log_shift_ = 0;
  if (from_ == 0 && to_ >= 100) log_shift_ = to_ / 1000;
}

bool TunedKey::is_ordered() const {
  return is_range_ || std::ranges::all_of(levels_, [](const SweptValue& level) { return level.number.has_value(); });
}

double TunedKey::scaled(double amount) const { return log_shift_ ? std::log(amount + *log_shift_) : amount; }

double TunedKey::rounded(double amount) const {
  const Form form = path_->type->scalar_type().form;
  const double size = std::min(std::abs(amount), to_ - from_);
  if (form == Form::duration) {
    for (const double unit : {86400, 3600, 60}) {
      if (size >= 20 * unit) return std::round(amount / unit) * unit;
    }
    if (size >= 20 || (to_ - from_ >= 20 && from_ == std::floor(from_))) return std::round(amount);
  }
  if (size == 0) return amount;
  const int most_decimals = form == Form::number ? 300 : form == Form::duration ? 3 : 0;
  const int decimals = std::min(2 - static_cast<int>(std::floor(std::log10(size))), most_decimals);
  if (decimals >= 0) return parse_number(fmt::format("{:.{}f}", amount, decimals)).value();
  const double unit = std::pow(10, -decimals);
  return std::round(amount / unit) * unit;
}

SweptValue TunedKey::at(double position) const {
  if (!is_range_) {
    const auto place = static_cast<std::size_t>(position * static_cast<double>(levels_.size()));
    return levels_[std::min(place, levels_.size() - 1)];
  }
  if (position == current_position_) return read_level(path_, current_);
  const double along = std::lerp(scaled(from_), scaled(to_), position);
  double amount = std::clamp(rounded(log_shift_ ? std::exp(along) - *log_shift_ : along), from_, to_);
  if (position == 0 || position == 1) amount = position == 0 ? from_ : to_;
  return read_level(path_, path_->where.as_text(amount_text(path_->type->scalar_type().form, amount)));
}

std::optional<double> TunedKey::position_of(const Value& checked) const {
  if (is_range_) {
    const std::optional<double> amount = parse_amount(path_->type->scalar_type(), checked.text());
    if (!amount || *amount < from_ || *amount > to_) return std::nullopt;
    return (scaled(*amount) - scaled(from_)) / (scaled(to_) - scaled(from_));
  }
  for (std::size_t place = 0; place < levels_.size(); ++place) {
    if (levels_[place].assignments.front().checked != checked) continue;
    return (static_cast<double>(place) + 0.5) / static_cast<double>(levels_.size());
  }
  return std::nullopt;
}

}  // namespace farm::experiments
