#include "engine/kernel/view.hpp"

#include <fmt/format.h>

namespace farm {

Setup& View::setup() const {
  if (state_->setup == nullptr) throw RunError("a policy can listen and set itself up only while it is being made");
  return *state_->setup;
}

[[gnu::noinline, gnu::cold]] void View::refuse(JobId id) {
  throw RunError(fmt::format("the policy asked about job number {}, which has not arrived", id));
}

}  // namespace farm
