#include "analysis/statistics/comparison.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "analysis/text/text_table.hpp"
#include "tests/analysis/statistics/made_runs.hpp"

namespace farm::analysis {
namespace {

using testing::ElementsAre;

/// Keeps what a comparison points into.
struct Asked {
  explicit Asked(RunTable runs, const Question& question = {})
      : table(std::move(runs)), cells(table), comparison(compare(cells, question).front()) {}

  const Side& side(std::size_t place, std::size_t scenario = 0) const {
    return comparison.scenarios[scenario].sides[place];
  }
  std::vector<std::string_view> verdicts(std::size_t scenario = 0) const {
    std::vector<std::string_view> names;
    for (const Side& each : comparison.scenarios[scenario].sides) names.push_back(name_of(each.verdict));
    return names;
  }
  std::vector<std::string> best() const {
    std::vector<std::string> labels;
    for (const Side& each : comparison.scenarios[0].sides) {
      if (each.could_be_best) labels.push_back(each.label);
    }
    return labels;
  }
  bool found(Finding::Kind kind) const {
    return std::any_of(comparison.findings.begin(), comparison.findings.end(),
                       [&](const Finding& finding) { return finding.kind == kind; });
  }

  RunTable table;
  Cells cells;
  Comparison comparison;
};

const std::vector<double> base_waits{100, 200, 300, 400};
const std::vector<double> half_waits{51, 99, 152, 198};

RunTable five_policies() {
  return made_runs({{"base", base_waits},
                    {"half", half_waits},
                    {"double", {205, 390, 610, 790}},
                    {"a-hair-more", {101, 202.1, 303, 404.1}},
                    {"noisy", {30, 500, 90, 700}}});
}

TEST(Compare, GivesEachVerdictAndLetsEquivalenceOutrankSignificance) {
  const Asked asked(five_policies());
  EXPECT_THAT(asked.verdicts(), ElementsAre("baseline", "better", "worse", "equivalent", "undecided"));
  EXPECT_LT(asked.side(3).p_adjusted, 0.001);
  EXPECT_THAT(asked.best(), ElementsAre("half", "noisy"));
  EXPECT_EQ(Asked(five_policies(), {.margin = 0.005}).verdicts()[3], "worse");
}

TEST(Compare, KnowsWhetherMoreIsBetter) {
  RunTable table = five_policies();
  table.columns[7].info.better = "higher";
  EXPECT_THAT(Asked(table).verdicts(), ElementsAre("baseline", "worse", "better", "equivalent", "undecided"));
  table.columns[7].info.better = "neither";
  EXPECT_THAT(Asked(table).verdicts(), ElementsAre("baseline", "lower", "higher", "equivalent", "undecided"));
  EXPECT_THAT(Asked(table).best(), testing::IsEmpty());
}

TEST(Compare, PairsByReplicationAroundFailedRuns) {
  const Asked asked(made_runs({{"a", {10, -1, 1000, 7}}, {"b", {5, 50, 500, -1}}, {"c", {-1, -1, -1, -1}}}));
  EXPECT_EQ(asked.side(1).contrast.n, 2);
  EXPECT_NEAR(asked.side(1).contrast.change.value, 0.5, 1e-12);
  EXPECT_EQ(asked.side(2).obstacle, Obstacle::no_pairs);
  EXPECT_TRUE(asked.found(Finding::Kind::failed_runs));
}

TEST(Compare, GivesOneReplicationARatioButNoVerdict) {
  const Asked asked(made_runs({{"a", {10}}, {"b", {5}}}));
  EXPECT_THAT(asked.verdicts(), ElementsAre("baseline", "none"));
  EXPECT_NEAR(asked.side(1).contrast.change.value, 0.5, 1e-12);
  EXPECT_THAT(asked.best(), testing::IsEmpty());
}

TEST(Compare, FindsAllZeroWaitsEquivalent) {
  const Asked asked(made_runs({{"a", {0, 0, 0}}, {"b", {0, 0, 0}}}));
  EXPECT_THAT(asked.verdicts(), ElementsAre("baseline", "equivalent"));
  EXPECT_THAT(asked.best(), ElementsAre("a", "b"));
}

TEST(Compare, SaysWhenZeroWaitsLeaveItUndecided) {
  EXPECT_TRUE(Asked(made_runs({{"a", {0, 9, 900}}, {"b", {0, 1, 90}}})).found(Finding::Kind::zero_values));
}

TEST(Compare, GivesNoWinToASideThatRejectedMore) {
  const Asked asked(made_runs({{"a", base_waits}, {"b", half_waits, 0.5, {{"jobs_rejected", 1}}}}));
  EXPECT_THAT(asked.verdicts(), ElementsAre("baseline", "none"));
  EXPECT_TRUE(std::isnan(asked.side(1).contrast.ratio_of_means()));
  EXPECT_THAT(asked.best(), ElementsAre("a"));
}

TEST(Compare, NamesOnlyTheLossesBeyondAGuardsMargin) {
  const auto with_longest = [](double wait) {
    return made_runs({{"a", base_waits, 0.5, {{"wait_max", 1000}}}, {"b", half_waits, 0.5, {{"wait_max", wait}}}});
  };
  const Asked asked(with_longest(3300));
  ASSERT_EQ(asked.side(1).caveats().size(), 1);
  EXPECT_EQ(asked.side(1).caveats()[0].figure(), "3.3x");
  EXPECT_THAT(Asked(with_longest(1010)).side(1).losses, testing::IsEmpty());
  EXPECT_EQ(Asked(with_longest(3300), {.baseline = {{"b"}}}).side(0).caveats().at(0).figure(), "0.3x");
}

TEST(Compare, GivesNoWinToASideThatKillsMore) {
  const RunTable table = made_runs({{"a", base_waits}, {"b", half_waits, 0.5, {{"jobs_killed", 90}}}});
  EXPECT_THAT(Asked(table).verdicts(), ElementsAre("baseline", "none"));
  EXPECT_THAT(Asked(table).best(), ElementsAre("a"));
  EXPECT_THAT(Asked(table, {.baseline = {{"b"}}}).verdicts(), ElementsAre("none", "baseline"));
  const Asked few(made_runs({{"a", base_waits}, {"b", half_waits, 0.5, {{"jobs_killed", 2}}}}));
  EXPECT_THAT(few.verdicts(), ElementsAre("baseline", "better"));
  EXPECT_EQ(few.side(1).losses.at(0).metric->name, "jobs_killed");
}

TEST(Compare, GivesNoWinToASaturatedSideOnAnyMetric) {
  RunTable table = made_runs({{"a", base_waits, 0.9}, {"b", half_waits, 0.9, {{"capacity", 0.8}}}});
  table.columns[7].info.traits = {};
  EXPECT_THAT(Asked(table).verdicts(), ElementsAre("baseline", "saturated"));
  EXPECT_THAT(Asked(table).best(), ElementsAre("a"));
  EXPECT_THAT(Asked(table, {.baseline = {{"b"}}}).verdicts(), ElementsAre("none", "saturated"));
}

TEST(Compare, WithholdsTheWaitsOfASaturatedPolicyAndRatiosToIt) {
  const RunTable table = made_runs({{"fifo", base_waits, 0.9, {{"capacity", 0.8}}}, {"easy", half_waits, 0.9}});
  const Asked asked(table);
  EXPECT_THAT(asked.verdicts(), ElementsAre("saturated", "better"));
  EXPECT_TRUE(std::isnan(asked.side(0).mean.value));
  EXPECT_TRUE(std::isnan(asked.side(1).contrast.change.value));
  EXPECT_THAT(asked.best(), ElementsAre("easy"));
  EXPECT_THAT(Asked(table, {.metrics = {"jobs"}}).verdicts(), ElementsAre("baseline", "equivalent"));
}

TEST(Compare, FlagsRunsWhoseTwoRatiosPart) {
  EXPECT_TRUE(Asked(made_runs({{"a", {1, 1, 1, 1, 1, 100}}, {"b", {1, 1, 1, 1, 1, 10}}})).side(1).too_short);
  // So few replications leave the ratio's interval wide enough to hold the ratio of the means.
  EXPECT_FALSE(Asked(made_runs({{"a", {1, 1, 100}}, {"b", {1, 1, 10}}})).side(1).too_short);
  EXPECT_FALSE(Asked(five_policies()).side(1).too_short);
}

RunTable two_loads() { return made_runs({{"b", half_waits, 0.5}, {"a", base_waits, 0.7}, {"b", base_waits, 0.7}}); }

TEST(Compare, FindsTheFirstListedBaselineThoughItIsExcludedAtFirst) {
  const Asked asked(two_loads());
  EXPECT_EQ(asked.comparison.baseline, "a");
  EXPECT_TRUE(asked.found(Finding::Kind::other_baseline));
}

TEST(Compare, GoesAlongAnySweptKeyWithinTheChosenCells) {
  const Asked asked(two_loads(), {.along = "workload.load", .baseline = {{"0.70", 0.7}}, .where = {{"policy", {"b"}}}});
  ASSERT_EQ(asked.comparison.scenarios.size(), 1);
  EXPECT_THAT(asked.verdicts(), ElementsAre("better", "baseline"));
}

TEST(Compare, RefusesNamesThatTheRunsLack) {
  EXPECT_THROW(Asked(two_loads(), {.metrics = {"wait"}}), UnknownName);
  EXPECT_THROW(Asked(two_loads(), {.along = "mix"}), UnknownName);
  EXPECT_THROW(Asked(two_loads(), {.baseline = {{"c"}}}), UnknownName);
  EXPECT_THROW(Asked(two_loads(), {.where = {{"load", {"0.6", 0.6}}}}), UnknownName);
  EXPECT_THROW(Asked(two_loads(), {.where = {{"load", {"0.5"}}, {"policy", {"a"}}}}), BadInput);
}

TEST(TextTable, KeepsLabelsAsTextInEveryFormat) {
  const TextTable table{.headings = {{"mix"}}, .rows = {{"[a](b) 5%_|<i>\\input\x1b"}}};
  EXPECT_THAT(to_markdown(table), testing::HasSubstr(R"([a]\(b) 5%\_\|\<i\>\\input )"));
  EXPECT_THAT(to_latex(table), testing::HasSubstr(R"({[}a](b) 5\%\_$|$$<$i$>$\textbackslash{}input )"));
  EXPECT_THAT(to_terminal(table), testing::Not(testing::HasSubstr("\x1b")));
}

}  // namespace
}  // namespace farm::analysis
