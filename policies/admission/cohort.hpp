#pragma once

#include "policies/api/registry.hpp"

namespace farm::policies {

/// The option of the `cohort` admission.
Option queueing_strategy_option();

}  // namespace farm::policies
