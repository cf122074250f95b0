#include "analysis/text/summary.hpp"

#include <gmock/gmock.h>

#include "analysis/statistics/readable.hpp"
#include "tests/analysis/statistics/made_runs.hpp"

namespace farm::analysis {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string summary_of(const RunTable& table) { return summary(Cells(table)); }

TEST(Readable, PicksTheUnitThatSuitsTheAmount) {
  EXPECT_EQ(readable(0, "s"), "0 s");
  EXPECT_EQ(readable(90, "s"), "90.0 s");
  EXPECT_EQ(readable(5400, "s"), "90.0 min");
  EXPECT_EQ(readable(3 * 86400, "s"), "3.00 d");
  EXPECT_EQ(readable(0.7123, "share"), "71.2%");
  EXPECT_EQ(readable(7.2e6, "J"), "2.00 kWh");
  EXPECT_EQ(readable(1234567.8), "1,234,568");
  EXPECT_EQ(readable(no_value, "s"), "-");
}

TEST(Readable, GivesANarrowIntervalTheDigitsThatItNeeds) {
  EXPECT_EQ(readable({0.95231, 0.95212, 0.95254}, "share"), "95.23% [95.21, 95.25]");
  EXPECT_EQ(readable_difference({0.012, -0.003, 0.027}, "share"), "+1.20 pp [-0.30, +2.70]");
}

TEST(Summary, GivesMeansWithIntervalsOnce) {
  // Mean 600 s, standard error 60 s / sqrt(3), and t = 4.303 on two degrees of freedom, stretched 1.23 times above.
  const std::string text = summary_of(made_runs({{"fifo", {540, 600, 660}}, {"easy", {270, 301, 329}}}));
  EXPECT_THAT(text, HasSubstr("10.0 min [7.5, 13.1]"));
  EXPECT_EQ(text.find("10.0 min"), text.rfind("10.0 min"));
  EXPECT_THAT(text, HasSubstr("better"));
}

TEST(Summary, ReportsFailedRunsRejectedJobsAndInventedEstimates) {
  const std::string text =
      summary_of(made_runs({{"fifo", {5, -1, 7}, 0.5, {{"jobs_rejected", 100}, {"invented_estimates", 0.25}}}}));
  EXPECT_THAT(text, HasSubstr("2 of 3"));
  EXPECT_THAT(text, HasSubstr("1 run that failed, in the cell at load 0.5 (stalled)"));
  EXPECT_THAT(text, HasSubstr("Rejected and not measured: 10.0% of jobs"));
  EXPECT_THAT(text, HasSubstr("estimates: 25.0% of jobs"));
}

TEST(Summary, ShowsASaturatedCellsCapacityInPlaceOfItsWait) {
  const std::string text =
      summary_of(made_runs({{"fifo", {77, 77}, 0.9, {{"capacity", 0.71}}}, {"easy", {5, 6}, 0.9}}));
  EXPECT_THAT(text, HasSubstr("capacity 0.71"));
  EXPECT_THAT(text, Not(HasSubstr("77")));
}

TEST(Summary, NamesTheCommandThatAddsEvidenceToOneReplication) {
  for (const RunTable& table : {made_runs({{"fifo", {5}}}), made_runs({{"fifo", {5}}, {"easy", {4}}})}) {
    EXPECT_THAT(summary(Cells(table), {.run_command = "farm run a.yaml"}),
                HasSubstr("farm run a.yaml --set replications=30"));
  }
}

TEST(Summary, HoldsWhenEveryRunFailed) {
  RunTable table = made_runs({{"fifo", {-1, -1}}});
  std::erase_if(table.columns, [](const Column& column) { return column.info.role == Role::metric; });
  EXPECT_THAT(summary_of(table), HasSubstr("2 runs that failed"));
}

}  // namespace
}  // namespace farm::analysis
