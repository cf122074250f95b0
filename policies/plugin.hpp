#pragma once

// All that a policy outside farm's tree needs. docs/guides/cpp-policy.md is the tutorial.

#include "policies/api/dispatcher.hpp"
#include "policies/api/parts.hpp"
#include "policies/api/registry.hpp"

/// Heads the function in which a plug-in adds its parts to `registry`. farm's CMake package defines FARM_INTERFACE.
#define FARM_PLUGIN(registry)                                     \
  extern "C" const char farm_plugin_interface[] = FARM_INTERFACE; \
  extern "C" void farm_plugin_declare(farm::policies::Registry& registry)  // NOLINT(bugprone-macro-parentheses)
