#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/effects/grid/sharing.hpp"
#include "experiments/spec/document/type.hpp"
#include "experiments/spec/keys/common/inputs.hpp"

namespace farm::experiments {

/// The owners of some desktops: states written out, a model file, or an activity log.
Type owners_type();

struct Owners {
  std::shared_ptr<const std::vector<grid::Habits>> habits;
  std::vector<std::string> notes;
};

/// From a checked value of `owners_type`.
Owners read_owners(const Value& owners, const grid::Sharing& sharing, Inputs& inputs);

/// The office worker whom a spec gets if it names no owners.
std::vector<grid::Habits> usual_owners();

/// Each host's model in the text of a model file, in the order of their names; with none, or `pooled`, the one for all.
std::vector<grid::Habits> read_owner_models(const std::string& text, const std::string& file, bool pooled);

}  // namespace farm::experiments
