#include "engine/effects/tenancy/tres.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <sstream>

#include "engine/model/errors.hpp"
#include "engine/model/model_names.hpp"
#include "engine/model/shape.hpp"

namespace farm {
namespace {

constexpr std::string_view model_prefix = "gres/gpu:";

bool is_of_model(const NodeType& type, std::string_view name) {
  return name.starts_with(model_prefix) && model_key(type.model) == model_key(name.substr(model_prefix.size()));
}

double read_tres_number(const std::string& item, std::string_view name, TresNumbers numbers) {
  const std::string_view text = std::string_view(item).substr(std::min(item.size(), name.size() + 1));
  double number = -1;
  const std::string_view unit(std::from_chars(text.data(), text.data() + text.size(), number).ptr,
                              text.data() + text.size());
  const std::size_t power = unit.empty() ? 0 : std::string_view(" kmgtp").find(unit.front());
  if (!(number >= 0 && number < 1e18) || power == std::string_view::npos ||
      (unit.size() > 1 && unit.substr(1) != "ib")) {
    throw InputError(fmt::format("cannot read \"{}\" as a resource and its number", item),
                     {.advice = "write them as Slurm does, such as cpu=64,mem=512G,gres/gpu=8"});
  }
  const double size = unit.empty() ? 1 : std::pow(1024.0, static_cast<double>(power) - (name == tres::memory ? 2 : 0));
  return numbers == TresNumbers::amounts ? number * size : number / size;
}

}  // namespace

TresList parse_tres_list(std::string_view text, TresNumbers numbers) {
  std::string plain;
  for (const unsigned char letter : text) {
    if (letter != ' ') plain += static_cast<char>(std::tolower(letter));
  }
  TresList list;
  std::istringstream items(plain);
  for (std::string item; std::getline(items, item, ',');) {
    const std::string name = item.substr(0, item.find('='));
    const double number = read_tres_number(item, name, numbers);
    if (name == tres::cpus || name == tres::memory || name == tres::nodes || name == tres::gpus ||
        name == tres::billing || name.starts_with(model_prefix)) {
      list[name] = number;
    } else if (name.find('/') == std::string::npos && name != "energy" && name != "vmem" && name != "pages") {
      throw InputError(fmt::format("unknown resource \"{}\"", name),
                       {.advice = "use cpu, mem, node, billing, gres/gpu or gres/gpu:MODEL"});
    }
  }
  return list;
}

double tres_of(const Shape& shape, std::string_view name, const Cluster& cluster) {
  if (name == tres::jobs) return 1;
  if (name == tres::cpus) return static_cast<double>(shape.request.cpus) / one_cpu;
  if (name == tres::memory) return static_cast<double>(shape.request.memory);
  if (name == tres::nodes) return shape.can_run() ? shape.layouts.front().piece_count() : 0;
  const auto has_model = [&](TypeId type) { return is_of_model(cluster.types()[type], name); };
  const bool counts = name == tres::gpus || (shape.can_run() && std::ranges::all_of(shape.eligible, has_model));
  return counts ? to_gpus(shape.main_gpus()) : 0;
}

double tres_of(const NodeType& type, std::string_view name) {
  if (name == tres::nodes) return 1;
  if (name == tres::cpus) return type.cpus == unlimited ? 0 : static_cast<double>(type.cpus) / one_cpu;
  if (name == tres::memory) return type.memory == unlimited ? 0 : static_cast<double>(type.memory);
  return name == tres::gpus || is_of_model(type, name) ? type.gpus : 0;
}

}  // namespace farm
