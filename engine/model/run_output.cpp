#include "engine/model/run_output.hpp"

#include <limits>

namespace farm {

double RunOutput::metric(std::string_view name, std::string_view subject) const {
  for (const MetricValue& metric : metrics) {
    if (metric.quantity->name == name && metric.subject == subject) return metric.value;
  }
  return std::numeric_limits<double>::quiet_NaN();
}

}  // namespace farm
