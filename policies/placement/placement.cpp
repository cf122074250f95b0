#include "policies/api/parts.hpp"

namespace farm::policies {

[[gnu::flatten]] bool Placement::place(Search& search) {
  const std::vector<Layout>& layouts = search.shape().layouts;
  if (layouts.size() > 1) return follow_best(search, layouts);
  const Layout& only = layouts.front();
  return only.whole.count == 0 && only.rest.count == 1 ? choose_each(search, only.rest, 1) : follow(search, only);
}

[[gnu::noinline]] bool Placement::follow_best(Search& search, const std::vector<Layout>& layouts) {
  Allocation best;
  double lowest = 0;
  int fewest = 0;
  for (const Layout& layout : layouts) {
    if (!best.empty() && layout.piece_count() > fewest) break;
    if (!search.space().fits(layout) || !follow(search, layout)) continue;
    if (const double rank = rank_of(search); best.empty() || rank < lowest) {
      best = search.allocation();
      lowest = rank;
    }
    fewest = layout.piece_count();
    search.restart();
  }
  search.restart(best);
  return !best.empty();
}

bool Placement::choose_each(Search& search, const Pieces& pieces, int count) {
  for (; count > 0; --count) {
    search.turn_to(pieces);
    const std::optional<Spot> spot = choose(search);
    if (!spot) return false;
    search.add(*spot);
  }
  return true;
}

[[gnu::noinline]] bool Placement::follow(Search& search, const Layout& layout) {
  const auto build = [&] {
    search.turn_to(layout.whole);
    const int count = layout.whole.count;
    return (count == 0 ||
            (layout.is_uneven ? choose_each(search, layout.whole, count) : choose_whole_nodes(search, count))) &&
           choose_each(search, layout.rest, layout.rest.count);
  };
  if (layout.piece_count() == 1 ? build() : search.build_admitted(build)) return true;
  search.restart();
  return false;
}

}  // namespace farm::policies
