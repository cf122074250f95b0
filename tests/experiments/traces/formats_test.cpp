#include "tests/experiments/traces/files.hpp"

// Every record here is made up.
namespace farm::experiments {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

class Formats : public FileTest {
 protected:
  Trace read_both(const std::string& jobs, const std::string& parts) const {
    return read_trace({.files = {{"jobs", write(jobs)}, {"a part", write(parts, "parts.csv")}}});
  }
};

TEST_F(Formats, Swf) {
  const std::string log =
      "; MaxProcs: 64\n;\n"
      "  1  10  3  500  4 1.5 -1  8  300 -1 1  7  2 -1 -1 -1 -1 -1\n"
      "\t2  20 -1   60  2  -1 -1 -1   -1 -1 1 -1 -1 -1 -1 -1 -1 -1  \n"
      "; a remark\n"
      "  3  30  0   -1  2  -1 -1  2  100 -1 5  7  2 -1 -1 -1 -1 -1\n"
      "  4  -1  0   50  2  -1 -1  2  100 -1 1  7  2 -1 -1 -1 -1 -1\n"
      "  5  40  0   50 -1  -1 -1  0  100 -1 1  7  2 -1 -1 -1 -1 -1\n";
  const Trace trace = read(log);
  EXPECT_THAT(outline(trace), ElementsAre("1 10 500 8", "2 20 60 2", "3 30 0 2"));
  EXPECT_EQ(std::tie(trace.jobs[0].estimate, trace.jobs[0].limit), std::tuple(300s, 300s));
  EXPECT_EQ(std::tie(trace.jobs[1].estimate, trace.jobs[1].limit, trace.jobs[1].user), std::tuple(0s, never, 0));
  EXPECT_EQ(std::pair(trace.recorded_wait(0), trace.recorded_wait(1)),
            (std::pair<std::optional<SimTime>, std::optional<SimTime>>(3s, {})));
  EXPECT_THAT(trace.skipped, ElementsAre(Pair("with no processors", 1), Pair("with no time of arrival", 1)));
  EXPECT_THAT(refusal(log + "6 50 0 10\n"), HasSubstr("jobs.csv:9: the row has 4 cells"));

  const Trace unlimited_jobs = read(log, {.columns = {{"limit", "="}}});
  EXPECT_EQ(std::tie(unlimited_jobs.jobs[0].estimate, unlimited_jobs.jobs[0].limit), std::tuple(300s, never));
}

TEST_F(Formats, TablesOfOneRowAJob) {
  for (const auto& [text, job] : std::vector<std::pair<std::string, std::string>>{
           {"job_id,submission_time,duration,num_gpu\nx,70,900,4", "x 70 900 4"},
           {"#job id,arrival time (sec),topology,shape,size,duration (sec)\n7,1.5,CLOS,4+4,8,60.0\n", "7 1.5 60 8"},
           {"job_id,user,vc,gpu_num,cpu_num,node_num,state,submit_time,start_time,end_time,duration,queue\n"
            "7,u,v,2,4,1,FAILED,2020-05-01 10:00:00,2020-05-01 10:00:30,2020-05-01 10:02:00,90,30\n",
            "7 0 90 2"},
           {"# a note\njob_id,user,tenant,submit_time,num_chips,duration_s\n7,u,v,2500000,8,24.0\n", "7 2.5 24 8"},
           {"job_id,user,gpu_num,type,submit_time,start_time,end_time,duration,queue,gpu_time\n"
            "k,u,16,Eval,2023-04-01 10:00:00+00:00,2023-04-01 10:00:30+00:00,2023-04-01 10:00:50+00:00,50,30,800\n",
            "k 0 20 16"},
           {"job_id,num_inst,submit_time,num_cpu,num_gpu,gpu_type,duration,user\n7,6.0,9,2.0,0.5,T4,80,u\n",
            "7 9 80 3"},
           {"job_id,num_pod,submit_time,num_cpu,num_gpu,gpu_type,duration,user\n7,6.0,9,12.0,3.0,T4,80,u\n",
            "7 9 80 3"},
           {"job_name,organization,gpu_model,cpu_request,gpu_request,worker_num,submit_time,duration,job_type\n"
            "7,3,A10,4.0,2.0,5.0,11,70,Spot\n",
            "7 11 70 10"},
           {"gmt_create,predict_type,predict_status,exec_time_seconds\n2024-03-01 08:00:00,T,SUCCEED,12.0\n"
            "2024-03-01 08:00:05,T,FAILED,3.0\n",
            "1 0 12 1"}}) {
    EXPECT_THAT(outline(read(text)), ElementsAre(job)) << text;
  }
}

TEST_F(Formats, Alibaba2023Pods) {
  const Trace trace = read(
      "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time\n"
      "p,2500,100,1,350,T4|G2|T4,BE,Running,10,100,30\nq,1000,100,4,1000,,LS,Pending,20,50,\nr,1000,9,0,0,,LS,Failed,"
      "30,45,30\n");
  EXPECT_THAT(outline(trace), ElementsAre("p 10 70 0.35", "q 20 0 4", "r 30 15 0"));
  EXPECT_EQ(request_of(trace, 0),
            (Request{.gpus = 350, .cpus = 2500, .memory = 100, .workers = 1, .models = {"G2", "T4"}}));
  EXPECT_FALSE(read("name,cpu_milli,memory_mib,num_gpu,gpu_milli\np,1,1,2,1000\n").has_times);
}

TEST_F(Formats, Alibaba2025CutsInstancesToTheLog) {
  const Trace trace = read(
      "instance_sn,gpu_request,creation_time,scheduled_time,deletion_time\na,1,,,\nb,1,,,40.0\nc,1,50.0,60.0,\nd,0,5,5,"
      "100\n");
  EXPECT_THAT(outline(trace), ElementsAre("a 0 100 1", "b 0 40 1", "d 5 95 0", "c 50 40 1"));
  EXPECT_FALSE(trace.recorded_wait(0));
}

TEST_F(Formats, PaiJobsTakeTheirSizeAndStartFromTheirTasks) {
  const std::string jobs = "j1,i1,ann,Terminated,100.0,900.0\nj2,i2,bo,Running,200.0,\nj3,i3,bo,Waiting,300.0,\n";
  const std::string tasks =
      "j1,ps,2.0,Terminated,130.0,890.0,400.0,8.0,,\nj1,worker,4.0,Terminated,150.0,900.0,600.0,2.0,25.0,T4\n"
      "j2,worker,1.0,Running,210.0,,100.0,1.0,200.0,V100\n";
  const Trace trace = read_both(jobs, tasks);
  EXPECT_THAT(outline(trace), ElementsAre("j1 100 770 1", "j2 200 0 2"));
  EXPECT_EQ(request_of(trace, 0), (Request{.gpus = 1000, .cpus = 24000, .memory = 8192, .workers = 4}));
  EXPECT_EQ(trace.recorded_wait(0), 30s);
  EXPECT_THAT(trace.skipped, ElementsAre(Pair("with no tasks or workers", 1)));
  EXPECT_THAT(refusal(jobs), HasSubstr("tasks"));
  EXPECT_EQ(read(tasks).jobs.size(), 3);
}

TEST_F(Formats, LingjunJobsTakeTheirSizeFromTheirWorkers) {
  const Trace trace = read_both(
      "job_name,gmt_job_submitted,gmt_job_stopped,gmt_job_running,gmt_job_finished\nj,2023/7/1 02:10,2023/7/1 "
      "03:12,2023/7/1 02:12,\n",
      "job_name,worker_name,replica_type,RES\n"
      R"(j,a,master,"{""cpu"":""9"",""nvidia.com/gpu"":""8""}")"
      "\n"
      R"(j,b,worker,"{""nvidia.com/gpu"": 8}")"
      "\n");
  EXPECT_THAT(outline(trace), ElementsAre("j 0 3600 16"));
}

TEST_F(Formats, PhillySumsTheFinishedAttempts) {
  const Trace trace = read(R"([{"status": "Pass", "vc": "v", "jobid": "a,\"1", "user": "u",
    "submitted_time": "2017-09-01 00:00:00", "attempts": [
      {"start_time": "2017-09-01 00:01:00", "end_time": "2017-09-01 00:02:00",
       "detail": [{"ip": "m1", "gpus": ["gpu0", "gpu1"]}, {"ip": "m2", "gpus": ["gpu5"]}]},
      {"start_time": "2017-09-01 00:10:00", "end_time": "2017-09-01 00:10:30", "detail": []},
      {"start_time": "2017-09-01 00:20:00", "end_time": "None", "detail": []}]},
    {"jobid": "b", "submitted_time": "2017-09-01 00:00:07", "attempts": []}])");
  EXPECT_THAT(outline(trace), ElementsAre("a,\"1 0 90 3", "b 7 0 0"));
  EXPECT_EQ(trace.recorded_wait(0), 60s);
  EXPECT_THAT(refusal("[{\"jobid\": 1,\n]"), HasSubstr("line 2"));
}

TEST_F(Formats, SupercloudJoinsGpuMemory) {
  const Trace trace = read_both(
      "id_job,partition,timelimit,time_submit,time_eligible,time_start,time_end,tres_alloc,tres_req,gres_alloc\n"
      "11,normal,60,1000,1010,1050,1150,\"1=20,2=1002,3=18446744073709551614,4=2,1002=4\",\"1=20,1002=2\",\\N\n"
      "12,normal,4294967295,1020,1020,1020,1030,\"1=20,2=100200,4=1\",,\n"
      "13,test,30,1030,1030,1040,1050,,,gpu:volta:2\n",
      "gpu_id,maxgpumemoryused_bytes,id_job\n0,1073741824,11\n1,4294967300.0,11.0\n");
  EXPECT_THAT(outline(trace), ElementsAre("11 1010 100 4", "12 1020 10 0", "13 1030 10 2"));
  EXPECT_EQ(request_of(trace, 0), (Request{4000, 4096, 20000, 1002, 2, {}, "normal"}));
  EXPECT_EQ(std::tie(trace.jobs[1].estimate, trace.jobs[1].limit), std::tuple(1h, never));
}

TEST_F(Formats, Sacct) {
  const std::string head =
      "JobID|JobName|Partition|QOS|Submit|Eligible|Start|End|Elapsed|Timelimit|ReqTRES|AllocTRES\n";
  const auto row = [](const std::string& id, const std::string& eligible, const std::string& start,
                      const std::string& rest) {
    const auto time = [](const std::string& text) { return text[2] == ':' ? "2025-03-01T" + text : text; };
    return id + "|\"odd, name|gpu|high|2025-03-01T00:00:00|" + time(eligible) + "|" + time(start) +
           "|2025-03-03T00:00:00|" + rest + "\n";
  };
  const Trace trace =
      read(head +
           row("1", "00:00:00", "00:00:10",
               "1-00:00:20|1-00:00:00|gres/gpu:a100=8|cpu=1K,gres/gpu:a100=8,gres/gpu=8,mem=1.5T,node=2") +
           row("1.batch", "00:00:10", "00:00:10", "10:00|||cpu=4,gres/gpu=4") +
           row("2_1", "00:01:00", "00:02:00", "05:30|UNLIMITED||gres/gpu:a=1,gres/gpu:b=1,gres/gpumem=9G,node=1") +
           row("3", "00:09:00", "00:10:00", "00:20:00|30:00||gres/gpu=10,node=4") +
           row("3", "00:09:00", "00:10:00", "02:00:00|30:00||gres/gpu=10,node=4") +
           row("2_[2-9%2]", "Unknown", "None", "00:00:00|2-12|gres/gpu=1,node=1|"));
  EXPECT_THAT(outline(trace), ElementsAre("1 0 86420 8", "2_[2-9%2] 0 0 1", "2_1 60 330 2", "3 540 7200 10"));
  Request expected{8000, 0, 1024000, 1572864, 2, {"a100"}, "gpu"};
  expected.one_worker_per_node = true;
  EXPECT_EQ(request_of(trace, 0), expected);
  EXPECT_EQ(trace.names.qos[trace.jobs[0].qos], "high");
  EXPECT_EQ(std::tie(trace.jobs[0].limit, trace.jobs[2].estimate, trace.jobs[2].limit), std::tuple(24h, 60h, never));
  EXPECT_EQ(std::tie(trace.jobs[3].estimate, trace.jobs[3].limit), std::tuple(30min, never));
  EXPECT_EQ(request_of(trace, 3).workers, 4);
  EXPECT_EQ(trace.recorded_wait(trace.jobs[2].row), 60s);
  EXPECT_THAT(trace.skipped, ElementsAre(Pair("that are job steps", 1), Pair("that repeat another row", 1)));
  EXPECT_THAT(refusal("JobID|Submit|Start|End\n"), HasSubstr("AllocTRES"));
  EXPECT_THAT(refusal("JobID   Submit   Start   AllocTRES\n-----   ---   ---   ---\n"), HasSubstr("--parsable2"));
}

TEST_F(Formats, SeveralLogsAreMergedIfTheyShareAClock) {
  const std::string numbers = "id,arrival,duration,gpus\na,5,1,1\n";
  EXPECT_THAT(outline(read_both(numbers, "job_id,submission_time,duration,num_gpu\nb,2,1,1")),
              ElementsAre("b 2 1 1", "a 5 1 1"));
  EXPECT_THAT(refusal_of([&] { read_both(numbers, "arrival,duration,gpus\n2024-01-01,1,1"); }), HasSubstr("clock"));
}

TEST_F(Formats, NodeLists) {
  const auto nodes = [&](const std::string& text) { return read_nodes(write(text)); };
  const auto own = nodes("Name;Count;GPUs;Model;GPU memory\nold;3;8;A100;80GiB\nnew;0;8;A100;80GiB\n");
  ASSERT_EQ(own.size(), 2);
  EXPECT_EQ(std::tie(own[0].name, own[0].count, own[0].type), std::tuple("old", 3, NodeType{8, "A100", 81920}));

  const auto pods = nodes("sn,cpu_milli,memory_mib,gpu,model\na,8000,64,2,T4\nb,8000,64,2,T4\nc,8000,64,0,\n");
  EXPECT_EQ(std::tuple(pods.size(), pods[0].count, pods[0].type),
            std::tuple(2, 2, NodeType{2, "T4", unlimited, 8000, 64}));
  EXPECT_EQ(nodes("0123456789abcdef01234567,T4,96,512,2\n")[0].type, (NodeType{2, "T4", unlimited, 96000, 524288}));
  EXPECT_EQ(nodes("m1,8, 24GB\nm2,8, 24GB\n")[0].count, 2);

  const auto slurm = nodes(
      "NODELIST|PARTITION|GRES|CPUS|MEMORY\ng1|long|gpu:a100:4(S:0,1),mps:400|64|1000\ng1|gpu*|gpu:a100:4(S:0,1),mps:"
      "400|64|1000\n"
      "c1|cpu|(null)|8|500\n");
  ASSERT_EQ(slurm.size(), 2);
  EXPECT_EQ(std::tuple(slurm[0].count, slurm[0].type.gpus, slurm[0].type.model, slurm[1].type.gpus),
            std::tuple(1, 4, "a100", 0));
  EXPECT_THAT(slurm[0].type.pools, ElementsAre("gpu", "long"));

  EXPECT_THAT(refusal_of([&] { nodes("NODELIST|GRES\ng[1-4]|gpu:2\n"); }), HasSubstr("--Node"));
  EXPECT_THAT(refusal_of([&] { nodes("gpus,counts\n8,4\n"); }), HasSubstr("did you mean \"count\""));
  EXPECT_THAT(refusal_of([&] { nodes("gpus\n8\n2.5\n"); }), HasSubstr("jobs.csv:3:"));
}

TEST_F(Formats, InputsAreFoundAndHashedByContent) {
  EXPECT_EQ(content_hash(write("one", "a")), content_hash(write("one", "b")));
  EXPECT_NE(content_hash(folder / "a"), content_hash(write("two", "b")));
  EXPECT_NE(content_hash(folder / "a/first"), content_hash(folder / "a/second"));
  EXPECT_EQ(find_input("a", folder), folder / "a");
  EXPECT_THAT(refusal_of([&] { find_input("helios_2020/absent.zip", folder); }), HasSubstr("farm fetch helios"));
}

}  // namespace
}  // namespace farm::experiments
