#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "experiments/spec/site/site_settings.hpp"
#include "experiments/spec/study/study.hpp"

namespace farm::experiments {

/// What `site:` puts beneath a spec. For a spec without one, it changes nothing.
class SiteLayer {
 public:
  /// Reads the folder that the document or one of its `overrides` names, from `folder`. Throws InputError.
  SiteLayer(const Type& root, const Value& document, const std::vector<std::string>& overrides,
            const std::filesystem::path& folder, const policies::Registry& registry);

  /// The document with the site's keys wherever it has none of its own.
  Value beneath(const Value& document) const;
  /// Gives the site's options to the policy `slurm` wherever the study names it, and adds the site's notes.
  void complete(Study& study) const;
  /// A checked spec without what `beneath` would put back.
  Value without(const Value& spec) const;

 private:
  const Type& root_;
  SiteSettings site_;
};

}  // namespace farm::experiments
