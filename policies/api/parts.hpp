#pragma once

#include <compare>
#include <memory>
#include <optional>

#include "policies/api/registry.hpp"
#include "policies/api/search.hpp"

// The four kinds of part that a policy is put together from.
namespace farm::policies {

class Dispatcher;

/// Whether the run is a fill, in which jobs never end, and one that is not started at once is dropped.
inline bool is_fill(const View& view) { return view.find<FillMode>() != nullptr; }

/// What the four kinds of part have in common. An instance serves one run. A part that must hear of starts and stops
/// also derives from Listener, and calls `view.listen(*this)` when it is made.
class Component {
 public:
  virtual ~Component() = default;

  /// A condition of its own for starting jobs.
  virtual const Limit* start_limit() const { return nullptr; }
  /// Adds metrics of its own after the run.
  virtual void report(RunOutput& /*output*/) const {}
};

/// How a job, waiting or running, stands in an order at this moment. The lower goes first.
struct Priority {
  double rank = 0;
  std::int64_t key = 0;

  auto operator<=>(const Priority&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// Who is first? An order that puts jobs in groups gives their ranks to `Setup::group_ranks`.
class Order : public Component {
 public:
  /// The job's key and group. Asked when it joins the queue.
  virtual QueuePlace place_of(const View& view, JobId job) = 0;
  /// Asked by preemptions. An order with groups must put their ranks into it.
  virtual Priority priority_of(const View& view, JobId job) { return {.key = place_of(view, job).key}; }
  /// What a running job must stand behind to be stopped for this waiting one.
  virtual Priority claim_of(const View& view, JobId job) { return priority_of(view, job); }
  /// A value promises that while any job runs, its priority keeps its rank, and its key grows by that much in each
  /// microsecond: 0 if it stays as it is. A preemption then need not rank every running job at each decision.
  virtual std::optional<int> key_slope() const { return std::nullopt; }
  /// When a running job's priority will next depart from that slope.
  virtual SimTime next_jump(const View& /*view*/, JobId /*job*/) { return never; }
  /// Ranks the others as if a waiting job had started (+1), or no longer so (-1). Says whether that can matter.
  virtual bool suppose_started(const View& /*view*/, JobId /*job*/, int /*sign*/) { return false; }
  /// True promises that the three calls below would do nothing, which spares them.
  virtual bool stands_still() const { return false; }
  /// Before each decision with jobs waiting: the time to change ranks, or to requeue jobs whose keys have moved.
  virtual void update(const View& /*view*/, Actions& /*actions*/) {}
  /// After `update`, for such work as can wait: a decision in which no job could start may leave it out. Called again
  /// whenever a preemption has sent jobs back to the queue.
  virtual void sort_queue(const View& /*view*/, Actions& /*actions*/) {}
  /// When the order will next change though no job comes or goes, which brings a decision. An order that drifts all the
  /// time answers with the present, which brings one only in each round of an `interval`.
  virtual SimTime next_change(const View& /*view*/) { return never; }
};

/// Makes the order that goes by `key_of(view, job)`, lowest first, and then by arrival. See `Order::key_slope`.
template <class KeyOf>
Maker<Order> order_by(KeyOf key_of, std::optional<int> key_slope = std::nullopt) {
  class KeyedOrder final : public Order {
   public:
    KeyedOrder(KeyOf key, std::optional<int> slope) : key_of_(key), slope_(slope) {}
    QueuePlace place_of(const View& view, JobId job) override { return {.key = key_of_(view, job)}; }
    Priority priority_of(const View& view, JobId job) override { return {.key = key_of_(view, job)}; }
    std::optional<int> key_slope() const override { return slope_; }
    bool stands_still() const override { return true; }

   private:
    KeyOf key_of_;
    std::optional<int> slope_;
  };
  return [=](const View&, const Options&) { return std::make_unique<KeyedOrder>(key_of, key_slope); };
}
/// The same for a key that never changes.
template <class KeyOf>
Maker<Order> order_by_fixed(KeyOf key_of) {
  return order_by(key_of, 0);
}

/// What if the first job does not fit?
class Admission : public Component {
 public:
  /// Starts what its rule allows. Called at each decision with jobs waiting.
  virtual void admit(Dispatcher& dispatcher) = 0;
  /// True promises that without a preemption it does nothing while no waiting job has room, which may spare the call.
  virtual bool needs_room() const { return false; }
  /// Why it left a job waiting that has room and passes the limits.
  virtual WaitReason why_waiting(Dispatcher& dispatcher, JobId job);
};

/// Where? Most placements only say where one piece goes; gangs and workers are put together here.
///
/// A placement must find a spot whenever an admitted one exists: whether a job fits never depends on a score.
class Placement : public Component {
 public:
  /// Completes the search, or says that there is no admitted place. By default it takes the layout with the fewest
  /// pieces that has one, and among equals the lowest by `rank_of`.
  virtual bool place(Search& search);
  /// Whether it may spread a job over more nodes than its layouts have. If so, it is asked also when none of them fits.
  virtual bool spreads_jobs() const { return false; }
  /// True promises that a search leaves no trace, as a random draw would. One may then stand for those of like jobs.
  virtual bool leaves_no_trace() const { return false; }

 protected:
  /// The best admitted spot for the search's next piece.
  virtual std::optional<Spot> choose(Search& search) = 0;
  /// Adds a gang's whole nodes; by default the earliest.
  virtual bool choose_whole_nodes(Search& search, int count) { return search.add_idle_nodes(count); }
  /// Ranks a finished allocation against those of other layouts; by default by its first node.
  virtual double rank_of(const Search& search) { return search.allocation().front().node; }

  /// Adds `count` of the pieces, each where `choose` puts it.
  bool choose_each(Search& search, const Pieces& pieces, int count);
  /// Makes an admitted allocation of one layout, or leaves the search empty.
  bool follow(Search& search, const Layout& layout);

 private:
  bool follow_best(Search& search, const std::vector<Layout>& layouts);
};

/// The tightest admitted device of the node with the least GPU capacity free that suffices; ties go to the earliest.
std::optional<Spot> best_fit(Search& search);

/// Who gives way?
class Preemption : public Component {
 public:
  /// Before the admission's turn in each decision with jobs waiting.
  virtual void prepare(Dispatcher& /*dispatcher*/) {}
  /// Stops or moves running jobs so that a waiting one has room, and says whether it did. It must leave everything
  /// alone if that cannot be done, and must not undo its own work within a decision.
  virtual bool make_room(Dispatcher& dispatcher, JobId job) = 0;
  /// The same for a job that a limit holds, which must then pass the limits too.
  virtual bool make_way(Dispatcher& /*dispatcher*/, JobId /*job*/) { return false; }
  /// Must differ between waiting jobs that may stop different jobs for a reason other than their place in the order.
  /// Once a job fails to make room, a pass skips those of its shape that have the same key.
  virtual std::int64_t reach_key(JobId /*job*/) const { return 0; }
  /// Whether a project can take back its quota from any job that borrows it.
  virtual bool always_reclaims() const { return false; }
};

}  // namespace farm::policies
