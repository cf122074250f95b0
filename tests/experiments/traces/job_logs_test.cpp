#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "experiments/traces/describe/profile.hpp"
#include "tests/experiments/traces/files.hpp"

// Logs as sites export them. Every record is made up, and every figure worked by hand.
namespace farm::experiments {
namespace {

using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class JobLogs : public FileTest {
 protected:
  /// Each "@" in the rows stands for the day.
  static std::string log(const std::string& header, const std::vector<std::string>& rows,
                         const std::string& day = "2025-03-03T") {
    std::string text = header + '\n';
    for (const std::string& row : rows) {
      for (const char letter : row + '\n') text += letter == '@' ? day : std::string(1, letter);
    }
    return text;
  }

  /// Reads the rows in every order, which must not matter.
  Trace attempts(std::vector<std::string> rows) const {
    const std::string header = "JobID|User|State|Submit|Start|End|Elapsed|Timelimit|AllocTRES";
    const auto sorted_outline = [](const Trace& trace) {
      std::vector<std::string> lines = outline(trace);
      std::ranges::sort(lines);
      return lines;
    };
    Trace trace = read(log(header, rows));
    std::ranges::sort(rows);
    do {
      EXPECT_EQ(sorted_outline(read(log(header, rows))), sorted_outline(trace));
    } while (std::ranges::next_permutation(rows).found);
    return trace;
  }

  Request request(const std::string& columns, const std::string& cells) const {
    return request_of(read(log("JobID|Submit|Start|Elapsed|" + columns, {"1|@08:00|@08:00|10:00|" + cells})), 0);
  }
};

TEST_F(JobLogs, MemoryCountsOnlyIfSlurmSetItAside) {
  EXPECT_EQ(request("ReqTRES|AllocTRES", "gres/gpu=1,mem=384000M|gres/gpu=1").memory, 0);
  EXPECT_EQ(request("ReqTRES|AllocTRES", "gres/gpu=1,mem=1G|gres/gpu=1,mem=2G").memory, 2048);
  EXPECT_EQ(request("ReqTRES", "gres/gpu=1,mem=1G").memory, 1024);
}

TEST_F(JobLogs, TheRecordedPriorityIsReadOnlyOnRequest) {
  const std::string text = log("JobID|Submit|Start|Elapsed|AllocTRES|Priority", {"1|@08:00|@08:00|10:00|cpu=1|900"});
  EXPECT_EQ(read(text).jobs[0].priority, 0);
  EXPECT_EQ(read(text, {.columns = {{"priority", "Priority"}}}).jobs[0].priority, 900);
  EXPECT_EQ(read("id_job,time_submit,time_start,time_end,tres_alloc,priority\n1,5,6,9,1002=1,70\n").jobs[0].priority,
            0);
}

TEST_F(JobLogs, AMigInstanceIsAPartOfACard) {
  for (const std::string type : {"3g.20gb", "a100_3g.20gb", "nvidia_a100_80gb_pcie_3g.20gb", "3g.20gb+me"}) {
    const std::string tres = fmt::format("gres/gpu:{}=2,gres/gpu=2,node=1", type);
    for (const std::string& cells : {fmt::format("{0}|{0}", tres), "gres/gpu=2|" + tres, tres + "|gres/gpu=2"}) {
      const Request found = request("ReqTRES|AllocTRES", cells);
      EXPECT_EQ(std::tuple(found.gpus, found.workers, found.models.size()), std::tuple(2 * 428, 2, 0)) << cells;
    }
  }
  EXPECT_EQ(request("AllocTRES", "gres/gpu:1g.10gb=1,gres/gpu:3g.40gb=1,gres/gpu=2").gpus, 142 + 428);
}

TEST_F(JobLogs, OldGresColumnsGiveTheGpus) {
  for (const std::string gres : {"7696487:4", "gpu:4", "gpu:v100:4", "mps:9,gpu:a:1,gpu:b:3", "gres:gpu:4", "gpu=4"}) {
    EXPECT_EQ(request("NNodes|AllocGRES", "2|" + gres).gpus, 4000) << gres;
  }
  for (const std::string gres : {"gpu:2", "PER_NODE:gpu:v100:2", "PER_JOB:gpu:4"}) {
    EXPECT_EQ(request("NNodes|ReqGRES", "2|" + gres).gpus, 4000) << gres;
  }
  EXPECT_EQ(request("NNodes|ReqGRES", "2|gpu").gpus, 2000);
}

TEST_F(JobLogs, ARequeuedJobArrivesOnceAndRunsItsLastAttempt) {
  const Trace trace = attempts({"1|u|PREEMPTED|@08:00|@08:10|@09:10|01:00:00|08:00:00|gres/gpu=4",
                                "1|u|NODE_FAIL|@09:10|@10:00|@10:30|00:30:00|08:00:00|gres/gpu=4",
                                "1|u|PENDING|@10:30|Unknown|Unknown|00:00:00|08:00:00|",
                                "1|u|COMPLETED|@10:30|@11:00|@13:00|02:00:00|08:00:00|gres/gpu=4"});
  EXPECT_THAT(outline(trace), ElementsAre("1 0 7200 4"));
  EXPECT_EQ(trace.lost_gpu_hours, 6);
  EXPECT_EQ(trace.recorded_wait(trace.jobs[0].row), 10min);
  EXPECT_THAT(trace.pending, IsEmpty());
}

TEST_F(JobLogs, AJobThatWaitsAfterARequeueKeepsTheAttemptThatRan) {
  EXPECT_THAT(outline(attempts({"1|u|REQUEUED|@08:00|@08:00|@09:00|01:00:00|08:00:00|gres/gpu=4",
                                "1|u|PENDING|@09:00|Unknown|Unknown|00:00:00|08:00:00|"})),
              ElementsAre("1 0 3600 4"));
}

TEST_F(JobLogs, AnIdThatIsUsedAgainIsAnotherJob) {
  const Trace trace = attempts({"1|u|COMPLETED|@08:00|@08:00|@09:00|01:00:00|08:00:00|gres/gpu=1",
                                "1|u|COMPLETED|@20:00|@20:00|@21:00|01:00:00|08:00:00|gres/gpu=2"});
  EXPECT_THAT(outline(trace), ElementsAre("1 0 3600 1", "1#2 43200 3600 2"));
  EXPECT_EQ(trace.lost_gpu_hours, 0);
}

TEST_F(JobLogs, RowsAreJoinedBySlurmsIdWhateverNamesTheJobs) {
  const std::string text = log("JobID|JobName|Submit|Start|Elapsed|AllocTRES",
                               {"1|a|@08:00|@08:00|10:00|gres/gpu=1", "1.0|a|@08:00|@08:00|10:00|gres/gpu=1",
                                "2|a|@08:00|@08:00|20:00|gres/gpu=2"});
  EXPECT_THAT(outline(read(text, {.columns = {{"id", "JobName"}}})), ElementsAre("a 0 600 1", "a 0 1200 2"));
}

TEST_F(JobLogs, AResizedJobHoldsEachSizeForItsOwnTime) {
  const std::string first = "1|u|RESIZING|@08:00|@08:00|@09:00|01:00:00|08:00:00|gres/gpu=8";
  const auto sizes = ElementsAre("1 0 3600 8", "1#2 3600 7200 4", "1#3 10800 1800 2");
  EXPECT_THAT(outline(attempts({first, "1|u|RESIZING|@09:00|@08:00|@11:00|03:00:00|08:00:00|gres/gpu=4",
                                "1|u|COMPLETED|@11:00|@08:00|@11:30|03:30:00|08:00:00|gres/gpu=2"})),
              sizes);
  EXPECT_THAT(outline(attempts({first, "1|u|RESIZING|@09:00|@09:00|@11:00|02:00:00|08:00:00|gres/gpu=4",
                                "1|u|COMPLETED|@11:00|@11:00|@11:30|00:30:00|08:00:00|gres/gpu=2"})),
              sizes);
}

TEST_F(JobLogs, OrphanedRecordsAreCutAndRunningJobsAreNot) {
  const Trace trace = attempts({"1|u|RUNNING|@08:00|@08:00|Unknown|400-00:00:00|04:00:00|gres/gpu=1",
                                "2|u|RUNNING|@09:00|@09:00|Unknown|400-00:00:00|UNLIMITED|gres/gpu=1",
                                "3|u|RUNNING|@10:00|@10:00|Unknown|02:00:00|08:00:00|gres/gpu=1",
                                "4|u|PENDING|@11:00|Unknown|Unknown|00:00:00|08:00:00|gres/gpu=1"});
  EXPECT_THAT(outline(trace), ElementsAre("1 0 14400 1", "2 3600 28800 1", "3 7200 7200 1", "4 10800 0 1"));
  EXPECT_EQ(trace.recorded_wait(3), 1h);
}

TEST_F(JobLogs, OnlyEligibleJobsCountAsPending) {
  const Trace trace = read(
      log("JobID|State|Submit|Eligible|Start|End|ReqTRES",
          {"1|COMPLETED|@08:00|@08:00|@08:00|@12:00|gres/gpu=1", "2|PENDING|@08:00|@09:00|Unknown|Unknown|gres/gpu=1",
           "3|PENDING|@08:00|Unknown|Unknown|Unknown|gres/gpu=1", "4|PENDING|@08:00|@23:00|Unknown|Unknown|gres/gpu=1",
           "5|CANCELLED by 7|@08:00|@08:00|None|@09:00|gres/gpu=1",
           "6_[1-9%2]|PENDING|@08:00|@08:00|Unknown|Unknown|gres/gpu=1",
           "6_1|COMPLETED|@08:00|@08:00|@08:00|@09:00|gres/gpu=1"}));
  const traces::Spread waits = traces::profile_of(trace).recorded_wait;
  EXPECT_EQ(std::tie(waits.count, waits.mean), std::tuple(3, 3600));
}

TEST_F(JobLogs, TwoClustersAreNotPooledUnasked) {
  const std::string text = log("JobID|Submit|Start|Elapsed|AllocTRES|Cluster",
                               {"1|@08:00|@08:00|10:00|gres/gpu=1|north", "1|@08:00|@08:00|10:00|gres/gpu=8|south"});
  EXPECT_THAT(refusal(text), HasSubstr("where: {Cluster: north}"));
  EXPECT_THAT(outline(read(text, {.where = {{"Cluster", {"south"}}}})), ElementsAre("1 0 600 8"));
  EXPECT_THAT(outline(read(text, {.where = {{"cluster", {"north", "south"}}}})),
              ElementsAre("1 0 600 1", "1#2 0 600 8"));
}

TEST_F(JobLogs, AnIdThatComesAgainAfterMonthsIsAnotherJob) {
  const std::string later = "2025-06-01T08:00";
  for (const std::string state : {"PREEMPTED", "NODE_FAIL", "COMPLETED"}) {
    const Trace trace = read(log("JobID|State|Submit|Start|Elapsed|AllocTRES",
                                 {"1|" + state + "|@08:00|@08:00|10:00|gres/gpu=1",
                                  fmt::format("1|COMPLETED|{0}|{0}|20:00|gres/gpu=1", later)}));
    EXPECT_THAT(outline(trace), ElementsAre("1 0 600 1", "1#2 7776000 1200 1")) << state;
  }
}

TEST_F(JobLogs, TheAutumnClockChangeSpoilsNoRunTimeOrWait) {
  const std::string day = "2024-11-03T";
  EXPECT_THAT(refusal(log("JobID|Submit|Start|End|AllocTRES", {"1|@01:40|@01:45|@01:15|gres/gpu=1"}, day)),
              HasSubstr("TZ=UTC"));
  const std::string text =
      log("JobID|Submit|Start|End|Elapsed|AllocTRES",
          {"1|@01:40|@01:45|@01:15|30:00|gres/gpu=1", "2|@01:50|@01:15|@01:25|10:00|gres/gpu=1"}, day);
  EXPECT_THAT(refusal(text), HasSubstr("the clocks went back"));
  const Trace trace = read(text, {.columns = {{"arrival", "Submit"}}});
  EXPECT_THAT(outline(trace), ElementsAre("1 0 1800 1", "2 600 600 1"));
  EXPECT_EQ(trace.recorded_wait(1), 25min);
  EXPECT_THAT(trace.notes, Contains(HasSubstr("TZ=UTC")));
}

TEST_F(JobLogs, TheSpringClockChangeIsToldFromASuspension) {
  const auto on = [](const std::string& day) {
    return log("JobID|Submit|Start|End|Elapsed|AllocTRES", {"1|@01:40|@01:45|@03:15|30:00|gres/gpu=1"}, day);
  };
  EXPECT_THAT(refusal(on("2025-03-09T")), HasSubstr("the clocks went forward"));
  for (const char* day : {"2025-03-10T", "2025-06-08T"}) EXPECT_THAT(outline(read(on(day))), ElementsAre("1 0 1800 1"));
}

std::string swf_row(int job, int submit, int run, int status, const std::string& more = "", int allocated = 8) {
  return fmt::format("{} {} 0 {} {} -1 -1 8 9000 -1 {} 1 1 -1 1 -1 -1 -1{}\n", job, submit, run, allocated, status,
                     more);
}

TEST_F(JobLogs, SwfPartsAreJoinedUnlessTheJobHasASummary) {
  const Trace trace = read(swf_row(1, 0, 50, 1) + swf_row(1, 0, 20, 2) + swf_row(2, 5, 7, 2) + swf_row(1, -1, 30, 3) +
                           swf_row(2, -1, 1, 2) + swf_row(3, 9, 4, 2) + swf_row(2, 40, 2, 4) + swf_row(4, -1, 6, 3));
  EXPECT_THAT(outline(trace), ElementsAre("1 0 50 8", "2 5 10 8", "3 9 4 8"));
}

TEST_F(JobLogs, SwfMayHaveFurtherFieldsAndARowOfNames) {
  const std::string rows = swf_row(1, 0, 50, 1, " {4,5} short") + swf_row(2, 5, 60, 1) + swf_row(3, 6, 70, 1, " 7");
  for (const std::string names : {"", "a b c d e f g h i j k l m n o p q r nodes queue\n"}) {
    EXPECT_THAT(outline(read(names + rows)), ElementsAre("1 0 50 8", "2 5 60 8", "3 6 70 8"));
  }
}

TEST_F(JobLogs, SwfSaysHowFarRequestedProcessorsFallShort) {
  const std::string text = swf_row(1, 0, 50, 1, "", 32);
  EXPECT_THAT(read(text).notes, ElementsAre(HasSubstr("25% of the processor-hours")));
  const Trace allocated = read(text, {.columns = {{"gpus", "processors"}}});
  EXPECT_THAT(outline(allocated), ElementsAre("1 0 50 32"));
  EXPECT_THAT(allocated.notes, IsEmpty());
}

TEST_F(JobLogs, TheJobListsOfOtherSimulators) {
  for (const char* text :
       {"job_id,num_gpu,submit_time,iterations,model_name,duration,interval\n7,2,30,9,net,60,1\n",
        "job_id,user,num_gpu,submit_time,model_name,duration,expect_time_list\n7,u,2,30,net,60,9-9\n",
        "job_id,submit_time,iteration,model_name,ddl,batch_size,num_gpu,duration\n7,30,9,n,99,4,2,60\n"}) {
    EXPECT_THAT(outline(read(text)), ElementsAre("7 30 60 2"));
  }
}

TEST_F(JobLogs, WhatIsNotReadIsNamed) {
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {R"({"jobs": [{"job_id": 1}], "meta": {}})", "sacct --json"},
           {"1|2025-03-03T08:00:00|2025-03-03T08:00:00|01:00:00\n", "--noheader"},
           {"JobID|Start|End|AllocTRES\n1|2025-03-03T08:00:00|Unknown|cpu=1\n", "no column Submit;"},
           {"JobID  JobName  Partition  Account  AllocCPUS  State ExitCode\n", "no column Submit or Start"},
           {"03/03/2025 08:00:00;E;1.head;user=u queue=gpu\n", "PBS"},
           {"Job Id: 1.head\n    Job_Name = a\n", "PBS"},
           {"\"JOB_FINISH\" \"10.1\" 1740988800 1 1000 0 1 1740988000 0 0\n", "LSF"},
           {"JOBID USER STAT QUEUE FROM_HOST EXEC_HOST JOB_NAME SUBMIT_TIME\n", "LSF"},
           {"JobID,When,Cards\n1,2,3\n", "columns:"}}) {
    EXPECT_THAT(refusal(text), HasSubstr(words));
  }
}

TEST_F(JobLogs, ARejectionNamesItsCause) {
  const Cluster cluster({{.count = 2, .type = {4, "A100", 40960, 32000, 1000, Accelerator::gpu, "", {"gpu"}}}});
  for (const auto& [asked, cause] :
       std::vector<std::pair<Request, std::string>>{{{.gpus = 1000, .accelerator = Accelerator::npu}, "NPUs"},
                                                    {{.gpus = 1000, .models = {"T4"}}, "the GPU model T4"},
                                                    {{.gpus = 1000, .pool = "old"}, "the pool old"},
                                                    {{.gpus = 1000, .gpu_memory = 81920}, "too much GPU memory"},
                                                    {{.gpus = 9000}, "too many GPUs"},
                                                    {{.gpus = 8000, .workers = 1}, "too many GPUs"},
                                                    {{.gpus = 1000, .cpus = 33000}, "too many CPUs"},
                                                    {{.cpus = 1000, .memory = 1001}, "too much memory"}}) {
    EXPECT_EQ(traces::why_rejected(asked, cluster).asked, cause);
  }
}

}  // namespace
}  // namespace farm::experiments
