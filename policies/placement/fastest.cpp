#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "engine/effects/elastic/scaling.hpp"
#include "policies/api/parts.hpp"
#include "policies/api/registry.hpp"

namespace farm::policies {
namespace {

class Fastest final : public Placement {
 public:
  explicit Fastest(const View& view) : scaling_(view.find<JobSpeeds>() ? view.find<Scaling>() : nullptr) {}

  bool place(Search& search) override {
    if (scaling_ == nullptr) return Placement::place(search);
    const Job& job = search.view().job(search.job());
    std::vector<Layout>& layouts = layouts_[{job.shape, job.job_class, job.source}];
    if (layouts.empty()) layouts = by_falling_speed(search.shape(), search.job());
    return std::ranges::any_of(
        layouts, [&](const Layout& layout) { return search.space().fits(layout) && follow(search, layout); });
  }

 private:
  std::optional<Spot> choose(Search& search) override { return best_fit(search); }

  /// For each speed that the job could have, the layouts narrowed to the types that are at least so fast.
  std::vector<Layout> by_falling_speed(const Shape& shape, JobId job) const {
    const auto speed_on = [&](TypeId type) { return scaling_->speed(job, type, shape.request.devices()); };
    std::multimap<double, Layout, std::greater<>> ranked;
    for (const Layout& layout : shape.layouts) {
      std::vector<double> speeds;
      for (const TypeId type : (layout.whole.count > 0 ? layout.whole : layout.rest).types) {
        const double speed = speed_on(type);
        if (std::ranges::count(speeds, speed) > 0) continue;
        speeds.push_back(speed);
        // A gang's nodes are all of one model, so this narrows only single pieces and workers.
        std::erase_if(ranked.emplace(speed, layout)->second.rest.types,
                      [&](TypeId other) { return speed_on(other) < speed; });
      }
    }
    std::vector<Layout> layouts;
    for (auto& entry : ranked) layouts.push_back(std::move(entry.second));
    return layouts;
  }

  const Scaling* scaling_;
  std::map<std::tuple<ShapeId, NameId, int>, std::vector<Layout>> layouts_;  ///< By shape, class and source.
};

}  // namespace

Part fastest_placement() {
  return {"fastest",
          "The fastest GPU model that has room, and best-fit among its nodes\n"
          "Models differ in speed only if the spec sets workload.measured_on.",
          maker<Placement, Fastest>()};
}

}  // namespace farm::policies
