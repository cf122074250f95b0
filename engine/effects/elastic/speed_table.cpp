#include "engine/effects/elastic/speed_table.hpp"

#include <algorithm>
#include <iterator>

#include "engine/model/model_names.hpp"

namespace farm {

double SpeedCurve::at(int gpus) const {
  const auto above = points_.lower_bound(gpus);
  if (above == points_.end()) return points_.rbegin()->second;
  if (above->first == gpus) return above->second;
  if (above == points_.begin()) return above->second * gpus / above->first;
  const auto& [fewer, slower] = *std::prev(above);
  if (slower == 0 || above->second == 0) return 0;
  return slower + (above->second - slower) * (gpus - fewer) / (above->first - fewer);
}

const SpeedCurve* ClassSpeeds::on(const std::string& model) const {
  auto found = find(model_key(model));
  if (found == end()) found = find("");
  return found == end() ? nullptr : &found->second;
}

double ClassSpeeds::reference(const std::string& measured_on, int gpus) const {
  const SpeedCurve* named = measured_on.empty() ? nullptr : on(measured_on);
  if (named != nullptr && named->at(gpus) > 0) return named->at(gpus);
  double fastest = 0;
  for (const auto& [model, curve] : *this) fastest = std::max(fastest, curve.at(gpus));
  return fastest;
}

bool SpeedTable::add(const std::string& job_class, const std::string& model, int gpus, double speed) {
  return (*this)[job_class][model_key(model)].add(gpus, speed);
}

const ClassSpeeds* SpeedTable::of(const std::string& job_class) const {
  auto found = find(job_class);
  if (found == end()) found = find("");
  return found == end() ? nullptr : &found->second;
}

bool SpeedTable::names_model(const std::string& model) const {
  return !model.empty() &&
         std::ranges::any_of(*this, [&](const auto& entry) { return entry.second.contains(model_key(model)); });
}

}  // namespace farm
