#include <fcntl.h>
#include <gmock/gmock.h>

#include <cmath>

#include "analysis/results/stored_runs.hpp"
#include "engine/model/errors.hpp"
#include "experiments/runner/execute/recorder.hpp"
#include "experiments/runner/store/run_store.hpp"
#include "tests/experiments/runner/scratch_folder.hpp"

namespace farm::experiments {
namespace {

using testing::ElementsAre;
using testing::IsNan;

constexpr Quantity jobs_quantity{"jobs", "jobs", Better::neither, "Jobs"};
constexpr Quantity wait_quantity{"wait", "s", Better::lower, "Wait"};
constexpr Quantity user_quantity{"user", "", Better::neither, "User"};

RunOutput small_output(int number) {
  RunOutput output{.fingerprint = ~std::uint64_t{0} - number};
  output.add(jobs_quantity, number);
  output.histograms.push_back({&wait_quantity, "s", {0, 1, 2}, {3, 4}});
  output.series.push_back({&wait_quantity, {0.5, 1.5}});
  return output;
}

std::vector<int> replications_in(const std::filesystem::path& file) {
  Journal journal(File(file, O_RDONLY));
  std::vector<int> found;
  for (const Journal::Entry& entry : journal.scan()) {
    EXPECT_EQ(journal.read(entry).metric("jobs"), entry.key.replication);
    found.push_back(entry.key.replication);
  }
  return found;
}

class JournalOfThree : public testing::Test {
 protected:
  JournalOfThree() {
    Journal journal(File(folder.path() / "whole", O_RDWR | O_CREAT));
    for (int run = 0; run < 3; ++run)
      entries.push_back(journal.append("a = 1\n", run, recorder.record(small_output(run))));
    bytes = journal.file().read(0, journal.file().size());
  }
  std::size_t end_of(int run) const { return entries[run].offset + entries[run].size; }

  ScratchFolder folder;
  Recorder recorder;
  std::vector<Journal::Entry> entries;
  std::string bytes;
};

TEST_F(JournalOfThree, KeepsTheWholeRecordsBeforeACutAtAnyByte) {
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    std::vector<int> whole;
    for (int run = 0; run < 3 && end_of(run) <= cut; ++run) whole.push_back(run);
    EXPECT_EQ(replications_in(folder.write(std::to_string(cut), bytes.substr(0, cut))), whole) << cut;
  }
}

TEST_F(JournalOfThree, LosesOnlyTheRecordWithAWrongByte) {
  for (std::size_t place = end_of(0); place < end_of(1); ++place) {
    std::string damaged = bytes;
    damaged[place] ^= 0x10;
    EXPECT_THAT(replications_in(folder.write(std::to_string(place), damaged)), ElementsAre(0, 2)) << place;
  }
}

TEST_F(JournalOfThree, GoesOnAfterATornTail) {
  const auto torn = folder.write("torn", bytes.substr(0, bytes.size() - 5));
  Journal journal(File(torn, O_RDWR));
  journal.scan();
  journal.append("a = 1\n", 7, recorder.record(small_output(7)));
  EXPECT_THAT(replications_in(torn), ElementsAre(0, 1, 7));
}

TEST(RunStore, RefusesASecondUserUntilTheFirstIsGone) {
  const ScratchFolder folder;
  const auto output = folder.path() / "out.h5";
  {
    const RunStore first(output, false);
    EXPECT_THROW(RunStore(output, true), InputError);
    EXPECT_TRUE(survey(output).running);
  }
  EXPECT_NO_THROW(RunStore(output, false));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(RunStore, NeverReplacesAResultByAFailure) {
  const ScratchFolder folder;
  Recorder recorder;
  RunStore store(folder.path() / "out.h5", false);
  store.save("a", 0, recorder.record(small_output(5)));
  store.save("a", 0, recorder.failure("failed", "out of memory"));
  EXPECT_EQ(store.read({hash_of("a"), 0}).metric("jobs"), 5);
}

/// Publishes the records as the replications of one cell.
void publish(const std::filesystem::path& output, const std::vector<analysis::RunRecord>& records) {
  analysis::Results results{.cells = {{0}, {"a"}}, .record = [&](std::size_t row) { return records[row]; }};
  for (int run = 0; run < std::ssize(records); ++run) results.runs.push_back({0, run});
  results.probes.push_back({"probe", records.front()});
  RunStore(output, false).publish(results);
}

TEST(ResultsFile, HoldsTheUnionOfWhatRunsReport) {
  const ScratchFolder folder;
  Recorder recorder;
  RunOutput richer = small_output(2);
  richer.add(wait_quantity, 9, "team/a");
  richer.histograms[0] = {&wait_quantity, "s", {0, 1, 2, 3}, {5, 6, 7}};
  richer.series[0].points = {1, 2, 3};
  RunOutput other_edges = small_output(3);
  other_edges.histograms[0].edges = {0, 10, 20};
  publish(folder.path() / "out.h5", {recorder.record(small_output(1)), recorder.record(richer),
                                     recorder.failure("stalled", "job 4"), recorder.record(other_edges)});

  const analysis::ResultsFile file(folder.path() / "out.h5");
  EXPECT_THAT(file.column("runs", "jobs").numbers, ElementsAre(1, 2, IsNan(), 3));
  EXPECT_THAT(file.column("runs", "wait_team%2Fa").numbers, ElementsAre(IsNan(), 9, IsNan(), IsNan()));
  EXPECT_THAT(file.column("runs", "status").texts, ElementsAre("ok", "ok", "stalled", "ok"));
  EXPECT_THAT(file.column("runs", "error").texts, ElementsAre("", "", "job 4", ""));
  EXPECT_THAT(file.histogram("wait", {0, 2}).values, ElementsAre(3, 4, 0, 5, 6, 7));
  EXPECT_THAT(file.histogram("wait_2").edges, ElementsAre(0, 10, 20));
  EXPECT_THAT(file.series("wait", {0, 2}).values, ElementsAre(0.5, 1.5, IsNan(), 1, 2, 3));
}

TEST(ResultsFile, ReadsBackAsTheRecordsThatWereWritten) {
  const ScratchFolder folder;
  Recorder recorder;
  constexpr int runs = 5000;  // More than any buffer holds.
  const auto users = [](int run) { return std::vector<std::string>(run % 3, std::string(run % 100, 'u')); };
  std::vector<analysis::RunRecord> records;
  for (int run = 0; run < runs; ++run) {
    RunOutput output = small_output(run);
    if (run % 3 > 0)
      output.jobs = {{&wait_quantity, std::vector<double>(run % 3, run)}, {&user_quantity, {}, users(run)}};
    records.push_back(recorder.record(output));
  }
  publish(folder.path() / "out.h5", records);

  const RunStore store(folder.path() / "out.h5", false);
  for (int run = 0; run < runs; ++run) {
    const analysis::RunRecord found = store.read({hash_of("a"), run});
    ASSERT_EQ(found.fingerprint, records[run].fingerprint);
    ASSERT_EQ(found.metrics, records[run].metrics);
    ASSERT_EQ(found.histograms, records[run].histograms);
    ASSERT_EQ(found.series, records[run].series);
    ASSERT_EQ(found.job_count(), static_cast<std::size_t>(run % 3));
    ASSERT_TRUE(run % 3 == 0 || (found.jobs[0].numbers.back() == run && found.jobs[1].texts == users(run)));
  }
  EXPECT_EQ(store.read({hash_of("probe"), RunKey::probe}).metric("jobs"), 0);
  const analysis::RowRange rows = analysis::ResultsFile(folder.path() / "out.h5").job_rows(5);
  EXPECT_EQ(std::pair(rows.first, rows.count), (std::pair<std::size_t, std::size_t>(4, 2)));
}

TEST(Recorder, RefusesAHistogramThatDoesNotMatchItsEdges) {
  RunOutput output = small_output(0);
  output.histograms[0].edges.pop_back();
  EXPECT_THROW(Recorder().record(output), RunError);
}

}  // namespace
}  // namespace farm::experiments
