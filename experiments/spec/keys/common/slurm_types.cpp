#include "experiments/spec/keys/common/slurm_types.hpp"

#include <fmt/format.h>

#include "engine/model/errors.hpp"
#include "experiments/text/dates.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments {

Type slurm_duration_type(Bounds bounds, bool needs_unit) {
  Type type = duration_type(bounds);
  type.expand = [needs_unit](const Value& value) {
    if (!value.is_text()) return value;
    if (needs_unit && parse_number(value.text()).value_or(0) != 0) {
      value.refuse(fmt::format("{} is {}, with no unit", value.key(), value.shown()),
                   fmt::format("write {0}min, as Slurm would read it, or {0}s", value.text()));
    }
    const auto span = parse_duration(value.text()) ? std::nullopt : parse_clock_span(value.text(), true);
    return span ? value.as_text(duration_text(*span)) : value;
  };
  return type;
}

Value slurm_list_as_map(const Value& text) {
  Value map = text.as_map({});
  for (const std::string& item : split(text.text(), ',')) {
    std::string_view rest = item;
    const std::string_view name = trimmed(take_until(rest, '='));
    map = map.with(name, text.as_text(name == item ? "true" : std::string(trimmed(rest))));
  }
  return map;
}

Type tres_type() {
  Type type = names_type(text_type());
  type.title = "amounts of cpu, mem, node, billing, gres/gpu or gres/gpu:MODEL";
  type.expand = [](const Value& value) { return value.is_text() ? slurm_list_as_map(value) : value; };
  type.example = "{cpu: 64, mem: 512G, gres/gpu: 8}, or \"cpu=64,mem=512G,gres/gpu=8\"";
  return type;
}

TresList read_tres_list(const Value& map, TresNumbers numbers) {
  TresList list;
  for (const Entry& entry : map.entries()) {
    try {
      list.merge(parse_tres_list(entry.name + "=" + entry.value.text(), numbers));
    } catch (const InputError& error) {
      map.refuse(fmt::format("{}, in {}", error.what(), map.key()), error.detail().advice);
    }
  }
  return list;
}

}  // namespace farm::experiments
