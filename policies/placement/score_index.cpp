#include "policies/placement/score_index.hpp"

#include <algorithm>
#include <tuple>

namespace farm::policies {

void score_node(const Search& search, const Scorer& scorer, NodeId node, std::vector<ScoredSpot>& candidates) {
  candidates.clear();
  search.for_each_spot(node, [&](const Spot& spot, int free) { candidates.push_back({spot, free}); });
  if (!candidates.empty()) scorer.score(search.demand(), candidates);
}

ScoreIndex::ScoreIndex(const View& view, const Scorer& scorer)
    : scorer_(scorer), open_(view), by_shape_(view.shapes().size()) {
  for (const NodeType& type : view.cluster().types()) {
    counts_cpus_ |= type.cpus != unlimited;
    counts_memory_ |= type.memory != unlimited;
  }
}

std::optional<Spot> ScoreIndex::best(Search& search) {
  // Thousands of demands on thousands of open nodes would otherwise fill the memory.
  constexpr std::size_t most_entries = 4'000'000;
  if (room_for_entries_ > most_entries) forget();
  open_.settle();
  Rankings& rankings = rankings_for(search);
  for (const TypeId type : search.types()) catch_up(search, type, rankings[type]);

  // Without a reservation the first leader is the answer.
  std::optional<Spot> best;
  Entry to_beat{};
  for (Leader next = leader(search, rankings); next.ranking != nullptr && (!best || to_beat < next.entry);
       next = leader(search, rankings)) {
    if (const auto admitted = best_admitted(search, next.entry.node)) {
      const Entry entry{admitted->score - next.price, next.entry.node, 0};
      if (!best || to_beat < entry) std::tie(best, to_beat) = std::pair(admitted->spot, entry);
      if (entry.score == next.entry.score) break;
    }
    set_aside(next);
  }
  restore_set_aside();
  return best;
}

void ScoreIndex::forget() {
  for (auto& [demand, rankings] : by_demand_) {
    for (Ranking& ranking : rankings) ranking = {};
  }
  room_for_entries_ = 0;
}

ScoreIndex::Rankings& ScoreIndex::rankings_for(const Search& search) {
  auto& known = by_shape_[search.view().job(search.job()).shape];
  for (const auto& [demand, rankings] : known) {
    if (demand == search.demand()) return *rankings;
  }
  Demand counted = search.demand();
  if (!counts_cpus_) counted.cpus = 0;
  if (!counts_memory_) counted.memory = 0;
  Rankings& rankings = by_demand_.try_emplace(counted, search.view().cluster().types().size()).first->second;
  known.emplace_back(search.demand(), &rankings);
  return rankings;
}

void ScoreIndex::catch_up(const Search& search, TypeId type, Ranking& ranking) {
  std::vector<Entry>& heap = ranking.heap;
  if (std::ssize(heap) > 2 * open_.count(type) + 8) {
    std::erase_if(heap, [&](const Entry& entry) { return is_stale(entry); });
    std::make_heap(heap.begin(), heap.end());
  }
  const std::size_t room_before = heap.capacity();
  open_.for_each(type, ranking.seen, [&](NodeId node) {
    if (const auto score = top_score(search, node)) {
      heap.push_back({*score, node, static_cast<std::uint32_t>(open_.changed_at(node))});
      std::push_heap(heap.begin(), heap.end());
    }
  });
  ranking.seen = open_.now();
  ranking.price = scorer_.price(search.demand(), type);
  room_for_entries_ += heap.capacity() - room_before;
}

ScoreIndex::Leader ScoreIndex::leader(const Search& search, Rankings& rankings) {
  Leader best{};
  for (const TypeId type : search.types()) {
    Ranking& ranking = rankings[type];
    std::vector<Entry>& heap = ranking.heap;
    const auto leads = [&](const Entry& entry) { return best.ranking == nullptr || best.entry < entry; };
    const auto [on_used, on_empty] = ranking.price;
    for (; !heap.empty(); heap.pop_back()) {
      const Entry top{heap.front().score - on_used, heap.front().node, heap.front().stamp};
      if (!leads(top)) break;
      if (!is_stale(top)) {
        best = {top, on_used, &ranking};
        break;
      }
      std::pop_heap(heap.begin(), heap.end());
    }
    std::optional<double>& score = ranking.on_empty_node;
    if (ranking.is_empty_node_refused || (score && !leads({*score - on_empty, 0, 0}))) continue;
    const NodeId empty = open_.first_empty(type);
    if (empty == OpenNodes::none) continue;
    if (!score) score = top_score(search, empty);
    if (score && leads({*score - on_empty, empty, 0})) best = {{*score - on_empty, empty, 0}, on_empty, &ranking, true};
  }
  return best;
}

void ScoreIndex::set_aside(const Leader& leader) {
  set_aside_.push_back(leader);
  std::vector<Entry>& heap = leader.ranking->heap;
  if (leader.is_empty_node) {
    leader.ranking->is_empty_node_refused = true;
  } else {
    std::pop_heap(heap.begin(), heap.end());
    heap.pop_back();
  }
}

void ScoreIndex::restore_set_aside() {
  for (; !set_aside_.empty(); set_aside_.pop_back()) {
    const Leader& leader = set_aside_.back();
    std::vector<Entry>& heap = leader.ranking->heap;
    if (leader.is_empty_node) {
      leader.ranking->is_empty_node_refused = false;
    } else {
      heap.push_back({leader.entry.score + leader.price, leader.entry.node, leader.entry.stamp});
      std::push_heap(heap.begin(), heap.end());
    }
  }
}

// As a call, GCC passes the optional through the stack, where its load waits for two narrower stores.
[[gnu::always_inline]] inline std::optional<double> ScoreIndex::top_score(const Search& search, NodeId node) {
  score_node(search, scorer_, node, candidates_);
  if (candidates_.empty()) return std::nullopt;
  double top = candidates_.front().score;
  for (const ScoredSpot& candidate : candidates_) top = std::max(top, candidate.score);
  return top;
}

std::optional<ScoredSpot> ScoreIndex::best_admitted(Search& search, NodeId node) {
  score_node(search, scorer_, node, candidates_);
  const bool tight = scorer_.prefers_tight_devices();
  const auto rank = [tight](const ScoredSpot& one) {
    return std::tuple(-one.score, tight ? one.free_share : 0, one.spot.device);
  };
  while (!candidates_.empty()) {
    const auto first = std::min_element(candidates_.begin(), candidates_.end(),
                                        [&](const auto& one, const auto& other) { return rank(one) < rank(other); });
    if (search.admits(first->spot)) return *first;
    candidates_.erase(first);
  }
  return std::nullopt;
}

}  // namespace farm::policies
