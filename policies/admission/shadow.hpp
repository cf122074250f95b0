#pragma once

#include <vector>

#include "engine/model/indexed_heap.hpp"
#include "policies/api/search.hpp"

namespace farm::policies {

/// One job's reservation: the first estimated end by which it could be placed, and the space as it will be then.
///
/// That space is kept from one decision to the next. Moving the reservation costs O(log n) for each running job whose
/// estimated end it passes, and a job that starts and ends while no reservation is needed costs O(1).
class Shadow final : public Allowed, private Listener {
 public:
  /// Must be made with its policy, before any job starts.
  explicit Shadow(const View& view);

  /// Reserves for a job of that shape, which does not fit now. A job that has outlived its estimate is expected to end
  /// at once. Returns `never` if the job would not fit even once all have ended.
  SimTime reserve(const Shape& shape);
  /// A job with more GPUs than this cannot run past the reserved time.
  Milli spare_gpus() {
    catch_up();
    return future_.free_gpus() - reserved_->gpus();
  }
  /// Counts the starts, stops, withdrawals and restorations so far.
  std::int64_t changes() const { return changes_; }
  /// Whether the reserved job could still be placed on time if this were held past then.
  bool admits(const Allocation& allocation) override;

 private:
  static constexpr int seen = -1;

  void on_start(const Running& running) override;
  void on_stop(const Running& running, StopReason reason) override;
  void on_withdraw(const Piece& piece) override;
  void on_restore(const Piece& piece) override;

  /// Jobs that were released together.
  struct Group {
    SimTime end = never;
    Milli gpus = 0;  ///< At most those of all the released jobs with that end.
  };

  Milli gpus_in(int slot) const { return view_.shapes()[view_.in_slot(slot).shape].gpus(); }
  SimTime last_release() const { return -released_.earliest(); }
  void catch_up() {
    if (unseen_count_ > 0) track_unseen();
  }
  void make_future();
  void track_unseen();
  void add_slots(int slot);
  void release_next();
  void hold_last();

  View view_;
  Space future_;             ///< What is free once the released jobs have ended.
  bool has_future_ = false;  ///< It is made when first needed, by when the run knows whether nodes have names.
  IndexedHeap released_;     ///< Slots by negated estimated end; none ends after any that is held.
  IndexedHeap held_;         ///< Slots by estimated end.
  /// The first `unseen_count_` are the slots of running jobs that are in neither.
  std::vector<int> unseen_;
  int unseen_count_ = 0;
  std::vector<int> places_;  ///< By slot: in `unseen_`, or else `seen`.
  Group latest_;             ///< Spares trying the reservation without them, over and over.
  std::int64_t changes_ = 0;
  const Shape* reserved_ = nullptr;
  bool may_be_earlier_ = true;
};

}  // namespace farm::policies
