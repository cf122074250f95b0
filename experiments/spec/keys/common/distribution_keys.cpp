#include "experiments/spec/keys/common/distribution_keys.hpp"

#include <fmt/format.h>

#include <map>

#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments {
namespace {

constexpr Bounds any_weight{.most = 1e15};

/// A list of samples, as a map from each to how often it occurs.
Value count_samples(const Type& amount, const Value& samples) {
  std::map<std::string, int> counts;
  for (const Entry& sample : samples.entries()) ++counts[check(amount, sample.value).text()];
  std::vector<Entry> entries;
  entries.reserve(counts.size());
  for (const auto& [text, count] : counts) entries.push_back({text, samples.as_text(std::to_string(count))});
  return samples.as_map(std::move(entries));
}

/// A record of two fields that may be written as a list of two.
Type pair_type(Key first, Key second) {
  Type type = record_type({std::move(first), std::move(second)});
  type.expand = [names = type.field_names()](const Value& value) {
    if (!value.is_list() || value.entries().size() != 2) return value;
    return value.as_map({{names[0], value.entries()[0].value}, {names[1], value.entries()[1].value}});
  };
  type.example = fmt::format("{{{}: ..., {}: ...}}", type.fields[0].name, type.fields[1].name);
  return type;
}

/// Written as one map of probabilities, with the mean among them.
Type quantiles_type(const Type& amount) {
  Type points = names_type(amount);
  points.name_type = std::make_shared<const Type>(number_type("share", {.most = 1}));
  Type type = record_type({{.name = "points", .type = points}, {.name = "mean", .type = amount}});
  type.expand = [](const Value& value) {
    if (!value.is_map() || value["points"]) return value;
    return value.as_map({{"points", value.with("mean", {})}}).with("mean", value["mean"]);
  };
  type.example = "{0: 1min, 0.5: 1h, 1: 7d}";
  return type;
}

}  // namespace

Type weights_type() {
  Type type = names_type(number_type("share", any_weight));
  type.title = "a name, or names with weights";
  type.expand = [](const Value& value) {
    return value.is_text() ? value.as_map({{value.text(), value.as_text("1")}}) : value;
  };
  return type;
}

Type weights_type(const Type& amount) {
  Type type = weights_type();
  type.title = amount.description() + ", or several with weights";
  type.name_type = std::make_shared<const Type>(amount);
  return type;
}

Type distribution_type(const Type& amount) {
  const Type shape = number_type("", positive);
  Type empirical = weights_type(amount);
  empirical.expand = [amount](const Value& value) { return value.is_list() ? count_samples(amount, value) : value; };
  Type type = one_of_type(
      {
          {.name = "constant", .type = amount},
          {.name = "uniform", .type = pair_type({.name = "low", .type = amount}, {.name = "high", .type = amount})},
          {.name = "exponential", .type = record_type({{.name = "mean", .type = amount}}, "mean")},
          {.name = "lognormal",
           .type = record_type({{.name = "median", .type = amount}, {.name = "sigma", .type = number_type("")}})},
          {.name = "weibull",
           .type = record_type({{.name = "scale", .type = amount}, {.name = "shape", .type = shape}})},
          {.name = "pareto",
           .type = record_type({{.name = "minimum", .type = amount},
                                {.name = "shape", .type = shape},
                                {.name = "maximum", .type = amount}})},
          {.name = "empirical", .type = empirical},
          {.name = "quantiles", .type = quantiles_type(amount)},
      },
      "constant");
  type.expand = [](const Value& value) {
    const std::string_view first = value.entries().empty() ? "" : std::string_view(value.entries().front().name);
    const bool has_amounts = !first.empty() && (is_digit(first[0]) || first[0] == '.' || first[0] == '-');
    return has_amounts ? value.as_map({{"empirical", value}}) : value;
  };
  type.title = amount.description() + ", or a distribution";
  type.example = "{uniform: [LOW, HIGH]}, {exponential: MEAN} or {VALUE: WEIGHT, ...}";
  return type;
}

Distribution read_distribution(const Value& value, Form amount) {
  const Type type{.form = amount};
  const Value& given = value.entries().front().value;
  const auto of = [&](std::string_view text) { return parse_amount(type, text).value(); };
  const auto field = [&](std::string_view name) { return of(given.need(name).text()); };
  if (value["constant"]) return Constant{of(given.text())};
  if (value["uniform"]) return Uniform{field("low"), field("high")};
  if (value["exponential"]) return Exponential{field("mean")};
  if (value["lognormal"]) return Lognormal{field("median"), given.need("sigma").number()};
  if (value["weibull"]) return Weibull{field("scale"), given.need("shape").number()};
  if (value["pareto"]) {
    Pareto pareto{field("minimum"), given.need("shape").number()};
    if (given["maximum"]) pareto.maximum = field("maximum");
    return pareto;
  }
  if (value["empirical"]) {
    Empirical empirical;
    for (const Entry& entry : given.entries()) empirical.values.push_back({of(entry.name), entry.value.number()});
    return empirical;
  }
  Quantiles quantiles;
  for (const Entry& point : given.need("points").entries()) {
    quantiles.points.push_back({parse_number(point.name).value(), of(point.value.text())});
  }
  if (given["mean"]) quantiles.mean = field("mean");
  return quantiles;
}

}  // namespace farm::experiments
