#include "engine/workload/routing.hpp"

#include <algorithm>
#include <utility>

namespace farm {
namespace {

/// An empty list admits all.
bool admits_name(const std::vector<std::string>& names, const std::string& name) {
  return names.empty() || std::ranges::count(names, name) > 0;
}

ShapeId routed_shape(const Route& route, ShapeId id, Catalog& catalog) {
  Request request = catalog.shapes[id].request;
  const std::vector<std::string> pools = pools_of(request);
  if (request.gpus < route.min_gpus || request.gpus > route.max_gpus || request.cpus > route.max_cpus ||
      std::ranges::count(pools, route.pool) > 0 ||
      std::ranges::none_of(pools, [&](const std::string& pool) { return admits_name(route.from, pool); })) {
    return id;
  }
  const std::string own = std::exchange(request.pool, route.pool);
  const Shape there = make_shape(request, catalog.cluster);
  if (!there.can_run() || there.layouts.front().piece_count() > route.max_nodes) return id;
  if (route.keeps_pools) request.pool += "," + own;
  return catalog.add(request);
}

}  // namespace

Routing::Routing(const std::vector<Route>& routes, Catalog& catalog) {
  const auto own_shapes = static_cast<ShapeId>(catalog.shapes.size());
  for (const Route& route : routes) {
    Rule& rule = rules_.emplace_back(Rule{.route = route});
    for (NameId project = 0; project < catalog.names.projects.size(); ++project) {
      rule.takes_project.push_back(admits_name(route.projects, catalog.names.projects[project]));
    }
    for (ShapeId id = 0; id < own_shapes; ++id) rule.routed.push_back(routed_shape(route, id, catalog));
  }
}

void Routing::apply(std::vector<Submission>& jobs) const {
  if (rules_.empty()) return;
  for (Submission& job : jobs) {
    const SimTime limit = job.is_unlimited ? never : job.estimate;
    const auto rule = std::ranges::find_if(rules_, [&](const Rule& one) {
      return one.routed[job.shape] != job.shape && one.takes_project[job.project] && limit >= one.route.min_time &&
             limit <= one.route.max_time;
    });
    if (rule != rules_.end()) job.shape = rule->routed[job.shape];
  }
}

}  // namespace farm
