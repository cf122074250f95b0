#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "engine/model/random.hpp"
#include "tests/experiments/traces/files.hpp"

namespace farm::experiments {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class SlurmOutput : public FileTest {
 protected:
  /// A log of two jobs with these fields. Each field of free text holds `first` in one, and `second` in the other.
  static std::string log(const std::vector<std::string>& fields, const std::string& first, const std::string& second,
                         const std::string& delimiter = "|") {
    std::string text = fmt::format("{}\n", fmt::join(fields, delimiter));
    for (const int job : {1, 2}) {
      const std::map<std::string, std::string> fixed{{"JobID", std::to_string(job)},
                                                     {"User", "kim"},
                                                     {"Submit", fmt::format("2025-03-03T08:0{}:00", job)},
                                                     {"Start", "2025-03-03T09:00:00"},
                                                     {"Elapsed", "01:00:00"},
                                                     {"AllocTRES", fmt::format("cpu=2,gres/gpu={},node=1", job)},
                                                     {"", ""}};
      std::vector<std::string> cells;
      cells.reserve(fields.size());
      for (const auto& field : fields)
        cells.push_back(fixed.contains(field) ? fixed.at(field) : job == 1 ? first : second);
      text += fmt::format("{}\n", fmt::join(cells, delimiter));
    }
    return text;
  }

  void expect_both_jobs(const std::string& text) const {
    const Trace trace = read(text);
    EXPECT_THAT(outline(trace), ElementsAre("1 0 3600 1", "2 60 3600 2")) << text;
    for (const Submission& job : trace.jobs) EXPECT_EQ(trace.names.users[job.user], "kim") << text;
  }

  std::vector<NodeGroup> nodes(const std::string& text) const { return read_nodes(write(text)); }
  std::string node_refusal(const std::string& text) const {
    return refusal_of([&] { nodes(text); });
  }

  std::vector<std::string> plain{"JobID", "User", "Submit", "Start", "Elapsed", "AllocTRES"};
};

TEST_F(SlurmOutput, FreeTextMayHoldSeparatorsAndLineBreaks) {
  Random random({}, "free text");
  const auto some_text = [&] {
    std::string text = "x";
    for (auto count = random.below(12); count > 0; --count) text += "||\n\"a =#"[random.below(8)];
    return text;
  };
  for (const std::vector<std::string>& fields : std::vector<std::vector<std::string>>{
           {"JobID", "JobName", "User", "Submit", "Start", "Elapsed", "AllocTRES"},
           {"JobID", "User", "Submit", "Start", "Elapsed", "AllocTRES", "SubmitLine"},
           {"JobID", "User", "Submit", "Start", "Elapsed", "AllocTRES", "SubmitLine", ""},
           {"User", "JobID", "JobName", "WorkDir", "Submit", "Start", "Constraints", "Elapsed", "AllocTRES",
            "Comment"}}) {
    for (int round = 0; round < 25; ++round) {
      const std::string first = some_text();
      expect_both_jobs(log(fields, first, some_text()));
    }
  }
  plain.insert(plain.begin(), "JobName");
  expect_both_jobs(log(plain, "a|b", "c\nd"));
  EXPECT_EQ(read(log(plain, "a|b", "c\nd"), {.extra_columns = {"JobName"}}).extras.at("JobName")[1], "c\nd");
}

TEST_F(SlurmOutput, RowsInDoubtOrCutShortAreRefused) {
  EXPECT_THAT(
      refusal(log({"JobID", "JobName", "User", "Comment", "Submit", "Start", "Elapsed", "AllocTRES"}, "a", "b|c")),
      AllOf(HasSubstr("jobs.csv:3:"), HasSubstr("--delimiter")));
  plain.emplace_back("JobName");
  EXPECT_THAT(refusal(log(plain, "a\nb", "c") + "3|kim|2025-03"),
              AllOf(HasSubstr("jobs.csv:5:"), HasSubstr("3 cells")));
}

TEST_F(SlurmOutput, ADelimiterMayHaveAnyLength) {
  plain.emplace_back("JobName");
  for (const char* delimiter : {"|#", "|||", "^|^", "~", ";;", ";", "<SEP>", "\t"}) {
    expect_both_jobs(log(plain, "a|b", "c;\nd", delimiter));
  }
}

TEST_F(SlurmOutput, ASpreadsheetsQuotesAndFillingChangeNothing) {
  for (const char* text :
       {"NODELIST|GRES|PARTITION\nn1|\"gpu:4,mps:400\"|a\n", "NODELIST|GRES|PARTITION\n\"n1|gpu:4,mps:400|a\"\n",
        "NODELIST|PARTITION|GRES,\nn1|a|gpu:4,\nn2|a|gpu:4,mps:400\n"}) {
    EXPECT_EQ(nodes(text).at(0).type, (NodeType{.gpus = 4, .pools = {"a"}})) << text;
  }
}

TEST_F(SlurmOutput, AFirstStepIsNoJobOnceASpreadsheetHasDroppedItsPoint) {
  expect_both_jobs(log(plain, "", "") + "2||2025-03-03T09:00:05|2025-03-03T09:00:05|00:10:00|cpu=2,gres/gpu=2\n");
}

TEST_F(SlurmOutput, Utf16IsReadThroughManyBlocks) {
  std::u16string text = u"\uFEFFid,arrival,duration,gpus\r\n";
  for (int row = 0; row < 50'000; ++row) text += u"\u00E9\U0001F600,0,5,1\r\n";
  const Trace trace = read({reinterpret_cast<const char*>(text.data()), 2 * text.size()});
  ASSERT_EQ(trace.jobs.size(), 50'000);
  for (const Submission& job : trace.jobs) ASSERT_EQ(trace.ids[job.row], "\u00E9\U0001F600");
}

TEST_F(SlurmOutput, SinfoTakesAnyFormatWithNamesAndGres) {
  for (const char* text :
       {"CPUS|MEMORY|GRES |REASON |NODELIST |PARTITION |PARTITION \n64|1000|gpu:8 |a|b |n1 |gpu* |gpu \n",
        "HOSTNAMES PARTITION GRES CPUS MEMORY\nn1 gpu* gpu:8 64 1000\n"}) {
    EXPECT_EQ(nodes(text).at(0).type, (NodeType{.gpus = 8, .cpus = 64'000, .memory = 1000, .pools = {"gpu"}})) << text;
  }
  EXPECT_THAT(node_refusal("NODELIST|GRES|MEMORY\nn1|gpu:4|512.000\n"), HasSubstr("512.000"));
}

TEST_F(SlurmOutput, AGresColumnThatWasCutOffIsRefused) {
  const std::string header = "NODELIST            GRES                CPUS                \n";
  EXPECT_EQ(nodes(header + "n1                  gpu:rtx_a6000_ada:8 64\n").at(0).type.gpus, 8);
  for (const std::string& text :
       {header + "n1                  gpu:nvidia_h100_80gb64\n", std::string("NODELIST|GRES      \nn1|gpu:a100:1\n"),
        std::string("NODELIST|GRES\nn1|gpu:nvidia_h100\n"), std::string("NODELIST|GRES\nn1|gpu:t4:2,gpu:\n"),
        std::string("NODELIST|GRES\nn1|gpu:t4:2(S:0,\n")}) {
    EXPECT_THAT(node_refusal(text), HasSubstr("%G")) << text;
  }
}

TEST_F(SlurmOutput, MigInstancesMakeUpTheirGpus) {
  const auto type_with = [&](const std::string& gres) { return nodes("NODELIST|GRES\nn1|" + gres + "\n").at(0).type; };
  for (const auto& [gres, gpus] : std::map<std::string, int>{{"gpu:1g.10gb:14(S:1)", 2},
                                                             {"gpu:nvidia_a100_3g.20gb:8", 4},
                                                             {"gpu:2g.20gb:12", 4},
                                                             {"gpu:4g.40gb:3,gpu:3g.40gb:3", 3},
                                                             {"gpu:1g.5gb:7,gpu:3g.20gb:2", 2},
                                                             {"gpu:1g.6gb:16", 4}}) {
    EXPECT_EQ(type_with(gres).gpus, gpus) << gres;
  }
  const NodeType type = type_with("gpu:3g.40gb:2,gpu:1g.10gb:8");
  EXPECT_EQ(type.gpu_memory, 80 << 10);
  EXPECT_EQ(type.mig, (Mig{.fixed = parse_mig_layout("3g.40gb+4x1g.10gb", 80 << 10)}));
}

TEST_F(SlurmOutput, OtherTextThanGresIsRefused) {
  for (const std::string gres : {"A100", "8", "4 x A100", "gp", "#NAME?", "gpu=4", "gpu 4"}) {
    EXPECT_THAT(node_refusal("NODELIST|GRES\nn1|" + gres + "\n"), HasSubstr("such as gpu:")) << gres;
  }
  const std::map<std::string, int> gpus_in{{"(null)", 0},     {"N/A", 0},        {"tmpfs:100G", 0},
                                           {"nvme,gpu:2", 2}, {"gres/gpu:4", 4}, {"mps:9(S:0,1),gpu:3(S:0,1)", 3}};
  for (const auto& [gres, gpus] : gpus_in) {
    EXPECT_EQ(nodes("NODELIST|GRES\nn1|" + gres + "\n").at(0).type.gpus, gpus) << gres;
  }
}

TEST_F(SlurmOutput, KubectlsColumnsMayBeSingular) {
  for (const std::string header : {"NAME GPU CPU", "NODE GPUS CPU", "NAME GPU CPUS"}) {
    EXPECT_EQ(nodes(header + "\nw1 8 95500m\n").at(0).type, (NodeType{.gpus = 8, .cpus = 95'500})) << header;
  }
  EXPECT_EQ(nodes("NAME GPU GPUS\nw1 A100 8\n").at(0).type.gpus, 8);
  EXPECT_EQ(nodes("GPU nodes\nname,gpus\nw1,8\n").at(0).type.gpus, 8);
}

TEST_F(SlurmOutput, KubectlsWordsAreRead) {
  const auto groups = nodes("NAME GPUs CPUs MEMORY MODEL\nctl <none> 4 1048576Ki <none>\nw1 8 95500m 2Gi A100\n");
  ASSERT_EQ(groups.size(), 2);
  EXPECT_EQ(groups[0].type, (NodeType{.gpus = 0, .cpus = 4000, .memory = 1024}));
  EXPECT_EQ(groups[1].type, (NodeType{.gpus = 8, .model = "A100", .cpus = 95'500, .memory = 2048}));
}

}  // namespace
}  // namespace farm::experiments
