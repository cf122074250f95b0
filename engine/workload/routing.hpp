#pragma once

#include <vector>

#include "engine/workload/inputs/catalog.hpp"
#include "engine/workload/inputs/settings.hpp"

namespace farm {

/// Moves jobs to other pools, as a site's submit filter does.
class Routing {
 public:
  Routing() = default;
  /// Adds the shapes that routed jobs get to the catalog, which must have all others.
  Routing(const std::vector<Route>& routes, Catalog& catalog);

  /// The jobs' shapes have the catalog's numbers.
  void apply(std::vector<Submission>& jobs) const;

 private:
  struct Rule {
    Route route;
    std::vector<bool> takes_project;
    std::vector<ShapeId> routed;  ///< By shape; the same one where the route does not take it.
  };

  std::vector<Rule> rules_;
};

}  // namespace farm
