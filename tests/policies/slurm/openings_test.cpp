#include "policies/slurm/openings.hpp"

#include <gtest/gtest.h>

#include <array>
#include <tuple>

#include "engine/model/random.hpp"
#include "tests/support/schedule.hpp"

namespace farm::testing {
namespace {

using policies::Amounts;
using policies::Openings;

/// Makes random changes to four nodes, and works out each opening afresh from the lists of all that is held.
class RandomOpenings : public ::testing::Test {
 protected:
  void change() {
    const auto node = static_cast<NodeId>(random_.below(4));
    const SimTime time = some_time();
    const auto choice = random_.below(20);
    if (choice == 0) {
      openings_.clear(SimTime{});
      intervals_.clear();
    } else if (choice < 8) {
      const SimTime end = time + some_time();
      openings_.set_aside({&node, 1}, time, end, Openings::no_owner);
      intervals_.emplace_back(node, time, end);
    } else if (held_.size() < 16) {
      const Piece piece{.node = node, .cpus = 1000 + Milli(random_.below(3000)), .memory = MiB(random_.below(9000))};
      openings_.hold(piece, held_.emplace_back(piece, choice == 8 ? never : time).second);
    } else {
      const auto gone = held_.begin() + static_cast<std::ptrdiff_t>(random_.below(16));
      openings_.release(gone->first, gone->second);
      held_.erase(gone);
    }
  }

  Openings::Room worked_out(const Openings::Opening& opening) const {
    Openings::Room room{{0, 64'000, 200'000}, 2 * never};
    for (const auto& [piece, end] : held_) {
      if (piece.node == opening.node && end > opening.time) room.free += Amounts{0, -piece.cpus, -piece.memory};
    }
    for (const auto& [node, start, end] : intervals_) {
      if (node == opening.node && end > opening.time) room.until = std::min(room.until, start);
    }
    return room;
  }

  void check(const Openings::List& list) const {
    ASSERT_TRUE(std::ranges::is_sorted(list, {}, &Openings::Opening::time));
    for (const Openings::Opening& opening : list) {
      const auto [free, until] = worked_out(opening);
      const Openings::Room& kept = openings_.room_after(opening);
      ASSERT_EQ(std::tie(kept.free.cpus, kept.free.memory, kept.until), std::tie(free.cpus, free.memory, until));
      const auto meets = [&](const Amounts& need, SimTime end) {
        return openings_.sift({&opening, 1}, openings_.digest(need, opening.time, end)) == 1;
      };
      ASSERT_TRUE(meets(free, until));
      ASSERT_FALSE(meets({0, free.cpus + 1000, 0}, until));
      ASSERT_FALSE(until < 24h && meets(free, std::max(until, opening.time) + 10min));
    }
  }

  SimTime some_time() { return std::chrono::minutes{30 + 30 * random_.below(40)}; }

  Random random_{Seed{}, "openings"};
  Cluster cluster_{{nodes(4, 1, {.cpus = 64'000, .memory = 200'000})}};
  Openings openings_{cluster_, std::array{0, 0, 0, 0}, 1, 24h};
  std::vector<std::pair<Piece, SimTime>> held_;
  std::vector<std::tuple<NodeId, SimTime, SimTime>> intervals_;
};

TEST_F(RandomOpenings, KnowWhatIsFreeAndForHowLong) {
  for (int step = 0; step < 3000 && !HasFailure(); ++step) {
    change();
    check(openings_.releases(0));
    check(openings_.expiries(0));
    EXPECT_EQ(openings_.expiries(0).size(), intervals_.size());
  }
}

}  // namespace
}  // namespace farm::testing
