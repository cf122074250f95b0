#include <algorithm>
#include <span>
#include <tuple>
#include <vector>

#include "engine/metrics/jobs/move_metrics.hpp"
#include "policies/api/dispatcher.hpp"
#include "policies/api/parts.hpp"
#include "policies/api/registry.hpp"

namespace farm::policies {
namespace {

/// Moves jobs that run on one node each, so that a blocked job has room. Every moved job goes on at once, where the
/// policy's placement puts it, after a pause.
///
/// The blocked job's pieces are set aside one by one, on trial. For a piece with no room, the few nodes with the most
/// free are examined, and the one that needs the fewest moves is cleared, if all who leave still find room.
class Defragment final : public Preemption, private Listener {
 public:
  Defragment(const View& view, const Options& options)
      : view_(view),
        cost_(options.duration("cost")),
        most_moves_(options.count("max_moves")),
        residents_(view.cluster().node_count()),
        failed_at_(view.shapes().size(), -1) {
    view.listen(*this);
  }

  bool make_room(Dispatcher& dispatcher, JobId job) override {
    const Shape& shape = view_.shape_of(job);
    std::int64_t& failed_at = failed_at_[view_.job(job).shape];
    if (shape.gpus() > view_.space().free_gpus() || failed_at == releases_) return false;
    if (std::none_of(shape.layouts.begin(), shape.layouts.end(),
                     [&](const Layout& layout) { return plan(dispatcher, job, layout); })) {
      failed_at = releases_;
      return false;
    }
    for (const Move& move : moves_) dispatcher.actions().stop(move.job, {.restart = cost_});
    for (const Move& move : moves_) {
      dispatcher.actions().start(move.job, move.to);
      totals_.add(view_.shape_of(view_.running(move.job)).main_gpus(), is_fill(view_) ? SimTime{} : cost_);
    }
    return true;
  }

  void report(RunOutput& output) const override { totals_.report(output); }

 private:
  static constexpr std::size_t nodes_examined = 8;

  struct Move {
    JobId job;
    Allocation to;
  };

  /// A node, and the jobs whose leaving would let it hold a piece.
  struct Clearing {
    NodeId node;
    std::vector<JobId> leavers;
    Milli gpus = 0;
  };

  static bool is_on_one_node(const Allocation& allocation) {
    const auto is_on_first = [&](const Piece& piece) { return piece.nodes == 1 && piece.node == allocation[0].node; };
    return std::all_of(allocation.begin(), allocation.end(), is_on_first);
  }

  void on_start(const Running& running) override {
    if (is_on_one_node(running.allocation)) residents_[running.allocation.front().node].push_back(running.job);
  }
  void on_stop(const Running& running, StopReason /*reason*/) override {
    std::erase(residents_[running.allocation.front().node], running.job);
    ++releases_;
  }
  void on_restore(const Piece& /*piece*/) override { ++releases_; }

  Milli gpus_of(JobId job) const { return view_.running(job).gpus; }

  /// Fills `moves_`, and leaves the space as it was.
  bool plan(Dispatcher& dispatcher, JobId job, const Layout& layout) {
    leavers_.clear();
    std::int64_t idle_nodes = 0;
    for (const TypeId type : layout.whole.types) idle_nodes += view_.space().levels(type).idle_count();
    if (layout.whole.count - idle_nodes > most_moves_) return false;

    Trial trial = dispatcher.actions().trial();
    for (const Pieces* pieces : {&layout.whole, &layout.rest}) {
      for (int piece = 0; piece < pieces->count; ++piece) {
        if (!set_aside(dispatcher, job, *pieces, trial, best_fit) && !clear_a_node(dispatcher, job, *pieces, trial))
          return false;
      }
    }
    return place_leavers(dispatcher);
  }

  /// Fills `moves_`, largest job first, and says whether all have room. Leaves the space as it was.
  bool place_leavers(Dispatcher& dispatcher) {
    moves_.clear();
    Trial trial = dispatcher.actions().trial();
    for (const JobId leaver : largest_first(leavers_)) {
      const Allocation* to = dispatcher.place(leaver);
      if (to == nullptr) return false;
      for (const Piece& piece : moves_.emplace_back(Move{leaver, *to}).to) trial.take(piece);
    }
    return true;
  }

  std::vector<JobId> largest_first(std::vector<JobId> jobs) const {
    const auto rank = [&](JobId job) { return std::pair(-gpus_of(job), job); };
    std::sort(jobs.begin(), jobs.end(), [&](JobId one, JobId other) { return rank(one) < rank(other); });
    return jobs;
  }

  /// Takes one of the pieces on the spot that `choose(search)` gives, if any.
  template <class Choose>
  bool set_aside(Dispatcher& dispatcher, JobId job, const Pieces& pieces, Trial& trial, Choose choose) {
    Search search(view_, dispatcher.actions(), job, view_.shape_of(job), nullptr, scratch_);
    search.turn_to(pieces);
    const std::optional<Spot> spot = choose(search);
    if (spot) search.add(*spot);
    for (const Piece& piece : scratch_) trial.take(piece);
    return spot.has_value();
  }

  bool clear_a_node(Dispatcher& dispatcher, JobId job, const Pieces& pieces, Trial& trial) {
    const std::size_t changes = trial.changes();
    const std::size_t leavers = leavers_.size();
    for (const Clearing& clearing : clearings(dispatcher, pieces)) {
      for (const JobId leaver : clearing.leavers) give(leaver, trial);
      set_aside(dispatcher, job, pieces, trial, [&](Search& search) { return search.spot_on(clearing.node); });
      leavers_.insert(leavers_.end(), clearing.leavers.begin(), clearing.leavers.end());
      if (place_leavers(dispatcher)) return true;
      trial.undo(changes);
      leavers_.resize(leavers);
    }
    return false;
  }

  /// Within what is left of the moves allowed; the fewest jobs first, then the fewest GPUs.
  std::vector<Clearing> clearings(Dispatcher& dispatcher, const Pieces& pieces) const {
    std::vector<Clearing> clearings;
    for (const TypeId type : pieces.types) {
      for (const NodeId node : roomiest_nodes(type, pieces)) {
        Clearing clearing = clearing_of(dispatcher, node, pieces.demand);
        const auto moves = std::ssize(clearing.leavers);
        if (moves > 0 && std::ssize(leavers_) + moves <= most_moves_) clearings.push_back(std::move(clearing));
      }
    }
    const auto rank = [](const Clearing& one) { return std::tuple(one.leavers.size(), one.gpus, one.node); };
    std::sort(clearings.begin(), clearings.end(),
              [&](const Clearing& one, const Clearing& other) { return rank(one) < rank(other); });
    return clearings;
  }

  /// Of those with a job to move. Full nodes are worth a look only if their jobs could go where the piece cannot.
  std::vector<NodeId> roomiest_nodes(TypeId type, const Pieces& pieces) const {
    std::vector<NodeId> nodes;
    const auto wants_more = [&] { return nodes.size() < nodes_examined; };
    const LevelIndex& index = view_.space().levels(type);
    for (int level = index.occupied().previous(index.top() + 1); level > 0 && wants_more();
         level = index.occupied().previous(level)) {
      const BitSet& at_level = index.nodes_at(level);
      for (NodeId node = at_level.next(); node != BitSet::none && wants_more(); node = at_level.next(node + 1)) {
        if (!residents_[node].empty()) nodes.push_back(node);
      }
    }
    if (pieces.types.size() == view_.cluster().types().size()) return nodes;
    for (const Cluster::Stretch& stretch : view_.cluster().stretches()) {
      for (NodeId node = stretch.first; stretch.type == type && node < stretch.first + stretch.count && wants_more();
           ++node) {
        if (view_.space().node(node).gpus == 0 && !residents_[node].empty()) nodes.push_back(node);
      }
    }
    return nodes;
  }

  /// All the node's jobs leave; then each comes back, largest first, if the demand still fits. No leavers if it never
  /// does.
  Clearing clearing_of(Dispatcher& dispatcher, NodeId node, const Demand& demand) const {
    std::vector<JobId> jobs = largest_first(residents_[node]);
    for (const JobId leaver : leavers_) std::erase(jobs, leaver);
    Clearing clearing{node};
    Trial trial = dispatcher.actions().trial();
    for (const JobId job : jobs) give(job, trial);
    if (!view_.space().holds(node, demand)) return clearing;
    for (const JobId job : jobs) {
      const std::size_t changes = trial.changes();
      for (const Piece& piece : view_.running(job).allocation) trial.take(piece);
      if (view_.space().holds(node, demand)) continue;
      trial.undo(changes);
      clearing.leavers.push_back(job);
      clearing.gpus += gpus_of(job);
    }
    return clearing;
  }

  void give(JobId job, Trial& trial) const {
    for (const Piece& piece : view_.running(job).allocation) trial.give(piece);
  }

  View view_;
  SimTime cost_;
  std::int64_t most_moves_;
  std::vector<std::vector<JobId>> residents_;  ///< By node: the jobs that run on it alone.
  std::int64_t releases_ = 0;
  std::vector<std::int64_t> failed_at_;  ///< By shape: `releases_` at the last failure, which stands until the next.
  std::vector<JobId> leavers_;
  std::vector<Move> moves_;
  Allocation scratch_;
  MoveTotals totals_;
};

}  // namespace

Part defragment_preemption() {
  return {"defragment",
          "Moves running jobs to other GPUs when that lets a blocked job start\n"
          "No work is lost. Jobs that span nodes never move.",
          maker<Preemption, Defragment>(),
          {{.name = "cost",
            .preset = SimTime{std::chrono::seconds{60}},
            .meaning = "How long a moved job holds its new GPUs before it works again",
            .most = 365 * 24 * 3600},
           {.name = "max_moves",
            .preset = std::int64_t{8},
            .meaning = "The most jobs that are moved for one blocked job",
            .least = 1,
            .most = 1'000'000}}};
}

}  // namespace farm::policies
