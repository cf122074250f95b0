#pragma once

#include <string>
#include <vector>

#include "experiments/spec/document/value.hpp"
#include "experiments/traces/site/site.hpp"
#include "policies/api/registry.hpp"

namespace farm::experiments {

/// A site in the keys of a spec, unchecked. Each value has its place in the site's files.
struct SiteSettings {
  Value sections;       ///< All but the policy.
  Value slurm_options;  ///< For `policy.slurm`.
  std::vector<std::string> notes;
};

/// `folder` is the spec's `site`, and `slurm` the policy whose options are to be filled.
SiteSettings site_settings(const traces::Site& site, const Value& folder, const policies::Part& slurm);

}  // namespace farm::experiments
