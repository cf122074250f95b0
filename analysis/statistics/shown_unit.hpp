#pragma once

#include <string_view>

namespace farm::analysis {

struct ShownUnit {
  std::string_view stored;
  std::string_view suffix;
  double size;      ///< In the stored unit.
  double from = 0;  ///< The least amount, in the stored unit, that it suits.
};

/// The unit that suits an amount. Counts and pure numbers get no suffix: the metric's name says what they are.
ShownUnit unit_for(double amount, std::string_view units);

}  // namespace farm::analysis
