#include "engine/model/mig.hpp"

#include <gmock/gmock.h>

#include <map>
#include <set>

#include "engine/kernel/observer.hpp"
#include "engine/kernel/run_state.hpp"
#include "engine/model/errors.hpp"
#include "tests/support/schedule.hpp"

namespace farm::testing {
namespace {

using ::testing::ElementsAre;

constexpr MiB card = 81'920;

NodeGroup on_demand(int count, int gpus, SimTime change = {}) {
  return nodes(count, gpus, {.gpu_memory = card, .mig = Mig{.change_time = change}});
}

NodeGroup fixed(int count, int gpus, const char* layout) {
  return nodes(count, gpus, {.gpu_memory = card, .mig = Mig{.fixed = parse_mig_layout(layout, card)}});
}

TestJob asking(const char* profile, TestJob job = {}) {
  const MigRequest asked = parse_mig_profile(profile).value();
  job.gpus = to_gpus(asked.share);
  job.request.gpu_memory = asked.gpu_memory;
  return job;
}

std::vector<int> slices_of(const Schedule& schedule) {
  std::vector<int> slices;
  slices.reserve(schedule.allocations.size());
  for (const Allocation& allocation : schedule.allocations)
    slices.push_back(allocation.empty() ? -1 : allocation[0].slices);
  return slices;
}

/// The number of layouts, and of those that take no further instance.
std::pair<int, int> count_layouts(bool with_wide_1g) {
  std::pair<int, int> counts;
  for (const MigLayout& layout : mig_layouts()) {
    if (!with_wide_1g && layout[1] != 0) continue;
    Slices taken = 0;
    int compute = 0;
    for (std::size_t profile = 0; profile < layout.size(); ++profile) {
      for (int start = 0; start < 8; ++start) {
        if ((layout[profile] >> start & 1) == 0) continue;
        taken |= mig_profiles[profile].slots.at(start);
        compute += mig_profiles[profile].compute;
      }
    }
    EXPECT_LE(compute, 7);
    bool is_full = true;
    for (std::size_t profile = 0; profile < layout.size(); ++profile) {
      is_full &= (profile == 1 && !with_wide_1g) || !mig_profiles[profile].slots.fit_beside(taken);
    }
    ++counts.first;
    counts.second += static_cast<int>(is_full);
  }
  return counts;
}

TEST(Mig, HasTheKnownNumbersOfLayouts) {
  EXPECT_EQ(count_layouts(true), std::pair(723, 78));
  EXPECT_EQ(count_layouts(false), std::pair(298, 19));
}

TEST(Mig, KnowsEachCardsNamesForItsProfiles) {
  const MigLayout layout{0b100'0000, 0, 0b1'0000, 0b1, 0, 0};
  EXPECT_EQ(parse_mig_layout("3g.20gb+2g.10gb+1g.5gb", 40'960), layout);
  EXPECT_EQ(parse_mig_layout("1g.10gb + 2G.20GB + 3g.40gb", 81'559), layout);
  EXPECT_EQ(parse_mig_layout("3g.71gb+2g.35gb+1x1g.18gb", 143'771), layout);
  EXPECT_EQ(parse_mig_layout("4x1g.10gb", 40'960), (MigLayout{0, 0b101'0101}));
  for (const char* wrong :
       {"", "4g.40gb+4g.40gb", "8x1g.10gb", "2x3g.40gb+1g.10gb", "3g.20gb", "5g.50gb", "0x1g.10gb", "1g.10gb+"}) {
    EXPECT_THROW(parse_mig_layout(wrong, card), InputError) << wrong;
  }
}

TEST(Mig, AJobGetsTheSmallestProfileThatFits) {
  const auto held = [](double gpus, MiB memory) {
    const Piece piece =
        run({on_demand(1, 2)}, "fifo", {{.gpus = gpus, .request = {.gpu_memory = memory}}}).allocations[0][0];
    return std::pair(int{piece.share}, piece.gpu_memory);
  };
  EXPECT_EQ(held(0.1, 0), std::pair(142, card / 8));
  EXPECT_EQ(held(0.1, 11'000), std::pair(142, card / 4));
  EXPECT_EQ(held(0.25, 0), std::pair(285, card / 4));
  EXPECT_EQ(held(0.1, 30'000), std::pair(428, card / 2));
  EXPECT_EQ(held(0.5, 0), std::pair(571, card / 2));
  EXPECT_EQ(held(0.6, 0), std::pair(1000, card));
}

TEST(Mig, FixedInstancesServeOnlyTheirOwnSize) {
  const TestJob small = asking("1g.10gb");
  const Schedule schedule = run({fixed(1, 1, "3g.40gb+2x1g.10gb")}, "skip",
                                {small, small, small, asking("2g.20gb"), asking("4g.40gb"), {.gpus = 1}});
  EXPECT_THAT(schedule.starts, ElementsAre(0, 0, 100, 0, -1, -1));
  EXPECT_THAT(slices_of(schedule), ElementsAre(0b10'0000, 0b1'0000, 0b10'0000, 0b1111, -1, -1));
}

// The second 3g takes the low slices. When the first ends, four compute slices are free, but not where a 4g can lie.
TEST(Mig, FreeSlicesInTheWrongPlaceAreStranded) {
  const std::vector<TestJob> jobs{asking("3g.40gb", {.runtime = 10s}), asking("3g.40gb"), asking("4g.40gb")};
  const Schedule schedule = run({on_demand(1, 1)}, "fifo", jobs);
  EXPECT_THAT(schedule.starts, ElementsAre(0, 0, 100));
  EXPECT_THAT(slices_of(schedule), ElementsAre(0xf0, 0x0f, 0x0f));
  // The 3g has 110 s of 428 thousandths and the 4g 100 s of 571. Free are 144, then 572, then 429 thousandths.
  const double of_4g = 100 * 571.0 / (110 * 428 + 100 * 571);
  const double stranded = (10 * 0.144 + 90 * 0.572 * of_4g + 100 * 0.429 * of_4g) / 200;
  EXPECT_NEAR(schedule.output.metric("stranded_mean"), stranded, 1e-6);
  EXPECT_NEAR(schedule.output.metric("idle_too_small_share"), stranded, 1e-6);
  EXPECT_THAT(run({on_demand(1, 1)}, "defragment", jobs).starts, ElementsAre(0, 0, 10));
}

// The first 1g must go low. A second at the highest open start would then break the last place for a 3g.
TEST(Mig, PlacementsThatKnowTheMixKeepSlicesTogether) {
  const std::vector<TestJob> jobs{asking("4g.40gb", {.runtime = 10s}), asking("3g.40gb", {.runtime = 20s}),
                                  asking("1g.10gb", {.arrival = 15s}), asking("1g.10gb", {.arrival = 30s}),
                                  asking("3g.40gb", {.arrival = 40s})};
  EXPECT_EQ(run({on_demand(1, 1)}, "best-fit", jobs).starts.back(), 115);
  EXPECT_EQ(run({on_demand(1, 1)}, "fgd", jobs).starts.back(), 40);
  EXPECT_EQ(run({on_demand(1, 1)}, "least-waste", jobs).starts.back(), 40);
}

TEST(Mig, AChangeOfLayoutDelaysTheJobButNotItsLimit) {
  const Schedule schedule = run({on_demand(1, 1, 18s)}, "fifo",
                                {{.gpus = 1, .runtime = 10s},
                                 {.gpus = 0.5, .runtime = 10s, .limit = 10s},
                                 {.gpus = 0.5, .runtime = 10s},  // Finds its instance standing.
                                 {.gpus = 1, .runtime = 10s}});
  EXPECT_THAT(schedule.ends, ElementsAre(10, 38, 48, 76));
  EXPECT_EQ(schedule.output.metric("jobs_killed"), 0);
  EXPECT_EQ(schedule.output.metric("mig_changes"), 2);
  EXPECT_DOUBLE_EQ(schedule.output.metric("mig_lost_time"), 1.571 * 18 / 3600);
  EXPECT_DOUBLE_EQ(schedule.output.metric("mig_rounding"), 0.071 * 38 / 76);
}

/// Checks, by books of its own, that each GPU's instances are always one of the legal layouts, and a part of the fixed
/// one if there is one. With `is_greedy`, also that no one-piece job waits while some layout has room for it.
class LayoutChecker final : public Observer {
 public:
  explicit LayoutChecker(bool is_greedy) : is_greedy_(is_greedy) {}

  void on_begin(const RunState& state) override { cluster_ = &state.cluster; }
  void on_start(const Running& running) override { flip(running, true); }
  void on_stop(const Running& running, StopReason /*reason*/) override { flip(running, false); }
  void on_advance(const RunState& state, SimTime /*until*/) override {
    for (const Waiting& waiting : is_greedy_ ? state.queue.in_order() : std::vector<Waiting>{}) {
      const Request& request = state.shape_of(waiting.job).request;
      for (NodeId node = 0; node < cluster_->node_count() && request.workers == 0 && request.gpus <= one_gpu; ++node) {
        for (int device = 0; device < cluster_->type_of(node).gpus; ++device)
          EXPECT_FALSE(has_room(request, node, device));
      }
    }
  }

 private:
  bool is_allowed(const MigLayout& layout, NodeId node) const {
    static const std::vector<MigLayout> all = mig_layouts();
    static const std::set<MigLayout> legal(all.begin(), all.end());
    const std::optional<MigLayout>& fixed = cluster_->type_of(node).mig->fixed;
    for (std::size_t profile = 0; fixed && profile < layout.size(); ++profile) {
      if ((layout[profile] & ~(*fixed)[profile]) != 0) return false;
    }
    return legal.contains(layout);
  }

  bool has_room(const Request& request, NodeId node, int device) {
    const std::optional<MigLayout>& fixed = cluster_->type_of(node).mig->fixed;
    for (std::size_t profile = 0; profile < mig_profiles.size(); ++profile) {
      const MigProfile& kind = mig_profiles[profile];
      if (kind.compute * 1000 < request.gpus * 7 || kind.slots.width * card < request.gpu_memory * 8) continue;
      if (fixed && (*fixed)[profile] == 0) continue;
      for (int start = 0; start < 8; ++start) {
        MigLayout more = held_[{node, device}];
        if ((more[profile] >> start & 1) != 0) continue;
        more[profile] |= 1 << start;
        if (is_allowed(more, node)) return true;
      }
      return false;
    }
    return false;
  }

  void flip(const Running& running, bool takes) {
    for (const Piece& piece : running.allocation) {
      const Slices slices = piece.is_share() ? piece.slices : 0xff;
      std::size_t profile = 0;
      while (mig_profiles.at(profile).share() != piece.share ||
             mig_profiles[profile].slots.width != std::popcount(slices))
        ++profile;
      piece.for_each_device([&](NodeId node, int device) {
        MigLayout& layout = held_[{node, device}];
        EXPECT_NE((layout[profile] >> std::countr_zero(slices) & 1) != 0, takes);
        layout[profile] ^= 1 << std::countr_zero(slices);
        EXPECT_TRUE(is_allowed(layout, node));
      });
    }
  }

  bool is_greedy_;
  const Cluster* cluster_ = nullptr;
  std::map<std::pair<NodeId, int>, MigLayout> held_;
};

ScenarioSettings random_mig_scenario(std::uint64_t seed, SimTime change) {
  Random random({seed}, "mig");
  const auto any_of = [&]<class Item>(std::initializer_list<Item> items) {
    return items.begin()[random.below(std::ssize(items))];
  };
  std::vector<NodeGroup> groups{on_demand(any_of({1, 3}), any_of({1, 2}), change)};
  if (seed % 2 == 0) groups.push_back(fixed(1, 2, any_of({"7x1g.10gb", "4g.40gb+2g.20gb+1g.20gb", "2x3g.40gb"})));
  const double least = seed % 5 == 0 ? 0.6 : 0;
  std::vector<TestJob> jobs{{}};
  for (SimTime now{}; jobs.size() < 50; now += random.below(3) * 1s) {
    TestJob& job = jobs.emplace_back(TestJob{.arrival = now, .runtime = (1 + random.below(20)) * 1s});
    job.estimate = job.runtime * any_of({1, 2});
    job.gpus = std::max(least, any_of({0.1, 0.1, 0.25, 0.4, 0.5, 0.7, 1.0, 2.0}));
    job.request.gpu_memory = any_of({0, 0, 15'000});
    if (random.below(6) == 0) job.gpus *= job.request.workers = any_of({2, 3});
  }
  return replay_of(groups, jobs);
}

TEST(Mig, EveryAdmissionAndPlacementKeepsToLegalLayouts) {
  std::uint64_t seed = 0;
  for (const std::string rest : {"skip", "easy", "conservative", "easy+defragment", "srtf"}) {
    for (const char* placement : {"first-fit", "best-fit", "spread", "random", "dot-product", "best-fit-2d",
                                  "gpu-packing", "gpu-clustering", "fgd", "least-waste"}) {
      for (int left = 4; left > 0; --left) {
        SCOPED_TRACE(rest + "+" + placement + ", seed " + std::to_string(++seed));
        LayoutChecker checker(rest == "skip");
        const RunOutput output = run(random_mig_scenario(seed, left % 2 * 2s),
                                     factory_of(policy_named(rest + "+" + placement)), {seed}, {&checker})
                                     .output;
        ASSERT_NEAR(output.metric("gpu_utilization") + output.metric("gpu_idle"), 1, 1e-9);
      }
    }
  }
}

// The 4g can start at 50 s if the low slices stay clear, so a long job may pass it only on the high ones.
TEST(Mig, BackfillingKeepsOffTheReservedSlices) {
  const std::vector<TestJob> jobs{
      asking("3g.40gb", {.runtime = 5s}), asking("2g.20gb", {.runtime = 50s}), asking("4g.40gb", {.arrival = 1s}),
      asking("1g.10gb", {.arrival = 2s, .runtime = 500s}), asking("1g.10gb", {.arrival = 2s, .runtime = 10s})};
  for (const char* policy : {"easy", "conservative", "easy+fgd", "conservative+least-waste"}) {
    EXPECT_THAT(run({on_demand(1, 1)}, policy, jobs).starts, ElementsAre(0, 0, 50, 5, 2)) << policy;
  }
}

TEST(Mig, EveryCardHoldsItsPublishedInstancesAtItsDataSheetsMemory) {
  struct Card {
    MiB gigabytes;
    int slices;
    std::vector<std::pair<const char*, int>> instances;
  };
  for (const auto& [gigabytes, slices, instances] : std::vector<Card>{
           {24, 4, {{"1g.6gb", 4}, {"2g.12gb", 2}, {"4g.24gb", 1}}},
           {40, 7, {{"1g.5gb", 7}, {"1g.10gb", 4}, {"2g.10gb", 3}, {"3g.20gb", 2}, {"4g.20gb", 1}, {"7g.40gb", 1}}},
           {94, 7, {{"1g.12gb", 7}, {"1g.24gb", 4}, {"2g.24gb", 3}, {"3g.47gb", 2}, {"4g.47gb", 1}, {"7g.94gb", 1}}},
           {141, 7, {{"1g.18gb", 7}, {"1g.35gb", 4}, {"2g.35gb", 3}, {"3g.71gb", 2}, {"4g.71gb", 1}, {"7g.141gb", 1}}},
           {180,
            7,
            {{"1g.23gb", 7}, {"1g.45gb", 4}, {"2g.45gb", 3}, {"3g.90gb", 2}, {"4g.90gb", 1}, {"7g.180gb", 1}}}}) {
    for (const MiB memory : {gigabytes * 1'000'000'000 >> 20, gigabytes * 1024}) {
      for (const auto& [name, count] : instances) {
        const auto layout = [&, profile = name, of_gpu = slices](int times) {
          return parse_mig_layout(std::to_string(times) + "x" + profile, memory, of_gpu);
        };
        EXPECT_THROW(layout(count + 1), InputError) << name;
        for (const Mig& mig : {Mig{.compute_slices = slices}, Mig{.fixed = layout(count), .compute_slices = slices}}) {
          for (const char* policy : {"fifo", "easy+fgd", "conservative+least-waste"}) {
            const Schedule schedule =
                run({nodes(1, 1, {.gpu_memory = memory, .mig = mig})}, policy, std::vector(count + 1, asking(name)));
            EXPECT_EQ(std::ranges::count(schedule.starts, 0), count) << name << " " << policy;
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace farm::testing
