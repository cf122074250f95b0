#pragma once

#include <nlohmann/json.hpp>

#include "policies/api/registry.hpp"

// What `farm list` shows, as its --format json prints it. A listing is a list of groups, each with a `title`, an
// `about` and `entries`. Every entry has a `name` and a `meaning`, and the fields that its function names.
namespace farm::experiments {

using Listing = nlohmann::ordered_json;

/// `kind`, `details`, `parts` for a policy that is made of others, `needs`, and `options` in the form of keys.
Listing policy_listing(const policies::Registry& registry);
/// `assumptions`.
Listing preset_listing(const policies::Registry& registry);
/// `unit` and `better`.
Listing metric_listing(const policies::Registry& registry);
/// `type` and `default`. There is a group for each top-level key.
Listing key_listing(const policies::Registry& registry);

}  // namespace farm::experiments
