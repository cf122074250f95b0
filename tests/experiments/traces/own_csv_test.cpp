#include <set>

#include "engine/model/random.hpp"
#include "tests/experiments/traces/files.hpp"

namespace farm::experiments {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using OwnCsv = FileTest;

TEST_F(OwnCsv, ReadsEveryField) {
  const Trace trace = read(
      "id,arrival,duration,gpus,gpu_memory,estimate,limit,priority,type,project,user,cpus,memory,models,workers,qos,"
      "pool,accelerator,class,wait\n"
      "a,1min,2h,16,40GiB,3h,1d,-2,Inference,vision,kim,12.5,1TiB,H100|A100|H100,4,high,long,npu,resnet,30\n");
  const Submission& job = trace.jobs.at(0);
  EXPECT_THAT(outline(trace), ElementsAre("a 60 7200 16"));
  EXPECT_EQ(std::tie(job.estimate, job.limit, job.priority, job.type), std::tuple(3h, 24h, -2, JobType::inference));
  EXPECT_EQ(trace.names.users[job.user] + trace.names.projects[job.project] + trace.names.qos[job.qos] +
                trace.names.classes[job.job_class],
            "kimvisionhighresnet");
  EXPECT_EQ(request_of(trace, 0),
            (Request{16000, 40960, 12500, 1 << 20, 4, {"A100", "H100"}, "long", Accelerator::npu}));
  EXPECT_EQ(trace.recorded_wait(0), 30s);
}

TEST_F(OwnCsv, SortsByArrivalWithTiesInFileOrderAndSharesRequests) {
  const Trace trace = read("arrival,duration,gpus\n9,1,2\n5,2,0.25\n5,,2\n");
  EXPECT_THAT(outline(trace), ElementsAre("2 5 2 0.25", "3 5 0 2", "1 9 1 2"));
  EXPECT_EQ(trace.requests.size(), 2);
  EXPECT_EQ(trace.jobs[0].limit, never);
}

TEST_F(OwnCsv, ReadsTheSameAsPeopleSaveIt) {
  for (const std::string text :
       {"id,arrival,duration,gpus\na,0,90,1\nb,30,1200.5,8",
        "\xEF\xBB\xBFid,arrival,duration,gpus\r\na,0,90,1\r\nb,30,1200.5,8\r\n",
        "id,arrival,duration,gpus\ra,0,90,1\rb,30,1200.5,8\r",
        "sep=;\nid;arrival;duration;gpus;\na;0;90;1;\n;;;;\nb;30;1200.5;8;\n",
        "Jobs, by \"arrival\n\n ID \tArrival\tDURATION\tGPUs\na\t0\t90\t1.0\n  \nb\t3e1\t1200.5\t8.0\n\n",
        "\"id\", \"arrival\", \"duration\", \"gpus\"\n\"a\", \"0\", \"90\", \"1\"\n\"b\" , \"30\", \"1200.5\", \"8\"\n",
        "gpus,note,duration (min),arrival_ms,id\n1,\"x,\n\"\"y\"\"\",1.5,0,a\n# more\n8,5\" disk,1200.5s,30000,b\n",
        "id,arrival,duration,gpus\na,0,00:01:30,1\nid,arrival,duration,gpus\nb,30,0:20:00.5,8\n",
        "id  arrival  duration  gpus\na   0   90  1\nb  30  1200.5  8\n",
        "id,arrival,duration,gpus\na,2024-01-31 23:59:45,90,1\nb,2024/2/1 0:00:15,1200.5,8\n",
        "id,arrival,duration,gpus\na,2024-01-31T12:00:00Z,90,1\nb,2024-01-31 20:00:30+08:00,1200.5,8\n",
        "id,arrival,start,end,gpus\na,0,10,100,1\nb,30,30,1230.5,8\n"}) {
    EXPECT_THAT(outline(read(text)), ElementsAre("a 0 90 1", "b 30 1200.5 8")) << text;
  }
}

TEST_F(OwnCsv, NamesTheLineAndCauseOfEachFault) {
  const std::string head = "arrival,duration,gpus,memory\n0,1,1,\n";
  for (const auto& [row, cause] :
       std::vector<std::pair<std::string, std::string>>{{"0,abc,1,", "not a duration"},
                                                        {"0,nan,1,", "not a value"},
                                                        {"0,inf,1,", "not a duration"},
                                                        {"0,-5,1,", "negative"},
                                                        {",5,1,", "not a value"},
                                                        {"0,5,,", "not a value"},
                                                        {"0,5,1.5,", "neither below 1"},
                                                        {"0,5,1e30,", "limit"},
                                                        {"0,5,1,16", "no unit"},
                                                        {"0,5", "2 cells"},
                                                        {"0,5,0,5,", "5 cells"},
                                                        {"0,\"1,200\",1,", "thousands"},
                                                        {"0,\"5,1,", "quote"},
                                                        {"0,1:30,1,", "two ways"},
                                                        {"1700000000000,5,1,", "arrival: ms"},
                                                        {"01/02/2024 10:00,5,1,", "date_format"},
                                                        {"2024-02-30,5,1,", "not a time"},
                                                        {"2024-01-02,5,1,", "earlier time is a number"}}) {
    EXPECT_THAT(refusal(head + row + "\n0,1,1,\n"), AllOf(HasSubstr("jobs.csv:3:"), HasSubstr(cause))) << row;
  }
}

TEST_F(OwnCsv, RefusesFilesThatWouldBeMisread) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "empty"},
           {"arrival,duration,gpus\n", "no jobs"},
           {"arrival,duration,gpus,cpus\n0,5,0,5,\n1,5,1,\n", "first row has 5"},
           {"job_id,submission_time,duration,num_gpu\nx,70,900,\n", "not a value"},
           {"job_id,submission_time,duration,num_gpu\nx,70,-900,1\n", "negative"},
           {"arrival,gpus\n0,1\n", "\"duration\""},
           {"duration,gpus\n5,1\n", "\"arrival\""},
           {"submitted,runtime,ngpu\n0,5,1\n", "columns:"},
           {"arrival,duration,gpus,GPUs\n0,5,1,2\n", "columns 3 and 4"},
           {"arrival,start,end,gpus\n0,5,4,1\n", "ends before"},
           {"arrival,duration,gpus,workers\n0,5,10,4\n", "evenly"},
           {"arrival,duration,gpus,type\n0,5,1,batch\n", "neither training nor inference"},
           {"id,arrival,duration,gpus\na,1,5,1\nTotal,1,5,1.5\n", "totals"},
           {"arrival,duration,gpus\n45293.25,5,1\n45294.5,5,1\n", "day numbers"},
           {std::string("a\0r\0r\0", 6), "not UTF-8"},
           {"arrival,duration,gpus,id\n0,5,1," + std::string(2 << 20, 'x'), "limit"}}) {
    EXPECT_THAT(refusal(text), HasSubstr(cause)) << text.substr(0, 80);
  }
}

TEST_F(OwnCsv, CountsLinesThroughQuotedBreaksAndManyBuffers) {
  std::string text = "id,arrival,duration,gpus\r\n";
  for (int row = 0; row < 100'000; ++row)
    text += "\"j\n" + std::to_string(row) + "\"," + std::to_string(row) + ",5,1\r\n";
  const Trace trace = read(text);
  ASSERT_EQ(trace.jobs.size(), 100'000);
  for (const Submission& job : trace.jobs) ASSERT_EQ(trace.ids[job.row], "j\n" + std::to_string(job.arrival / 1s));
  EXPECT_THAT(refusal(text + "x,y,5,1\r\n"), HasSubstr("jobs.csv:200002:"));
}

TEST_F(OwnCsv, NumbersOfAnyLengthAndRowsInAnyOrderAreExact) {
  Random random({}, "numbers");
  std::string text = "arrival,duration,gpus\n";
  std::vector<std::tuple<SimTime, std::int32_t, SimTime>> expected;
  for (std::int32_t row = 0; row < 20'000; ++row) {
    const std::int64_t arrival = random.below(std::int64_t{1} << random.below(32));
    const std::int64_t duration = random.below(std::int64_t{1} << random.below(50));
    const std::string fraction =
        std::to_string(1'000'000 + duration % 1'000'000).substr(1) + std::string(random.below(9), '0');
    text += std::to_string(arrival) + "," + std::to_string(duration / 1'000'000) + "." + fraction + ",1\n";
    expected.emplace_back(arrival * 1s, row, duration * 1us);
  }
  std::ranges::sort(expected);
  std::vector<std::tuple<SimTime, std::int32_t, SimTime>> found;
  for (const Submission& job : read(text).jobs) found.emplace_back(job.arrival, job.row, job.duration);
  EXPECT_EQ(found, expected);
}

TEST_F(OwnCsv, APointThatMayMarkThousandsMustBeSettled) {
  const std::string text = "arrival;duration;gpus\n0;90;1\n5;1.250;1\n";
  EXPECT_THAT(refusal(text), HasSubstr("jobs.csv:3: the point in \"1.250\""));
  EXPECT_EQ(read(text, {.decimal_mark = '.'}).jobs[1].duration, 1250ms);
  EXPECT_EQ(read(text + "9;1.234.567,5;1\n", {.decimal_mark = ','}).jobs[2].duration, 1'234'567'500ms);
  EXPECT_EQ(read(text + "9;1;0.5\n").jobs[1].duration, 1250ms);
}

TEST_F(OwnCsv, ABareListOfRequestsHasNoTimes) { EXPECT_FALSE(read("gpus,cpus\n0.5,2\n").has_times); }

TEST_F(OwnCsv, ReadsAnyTableThroughColumnsUnitsAndWhere) {
  const Trace trace = read(
      "When;Run;Cards;Pods;State;Due\n"
      "02/01/2024 10:00;1,5;50;4;done;soon\n02/01/2024 11:00;junk;50;1;lost;\n03/01/2024 10:00;2;200;2;DONE;late\n",
      {.columns = {{"arrival", "when"}, {"duration", "Run"}, {"gpus", "Cards"}, {"workers", "Pods"}, {"qos", "=low"}},
       .units = {{"duration", "h"}, {"gpus", "percent"}},
       .where = {{"state", {"done", "dnoe"}}},
       .date_format = "%d/%m/%Y",
       .decimal_mark = ',',
       .per_worker = true,
       .extra_columns = {"Due"}});
  EXPECT_THAT(outline(trace), ElementsAre("1 0 5400 2", "2 86400 7200 4"));
  EXPECT_THAT(trace.skipped, ElementsAre(Pair("left out by where", 1)));
  EXPECT_THAT(trace.notes, Contains(HasSubstr("\"dnoe\", which no row has")));
  EXPECT_EQ(trace.extras.at("Due")[1], "late");
  EXPECT_EQ(trace.names.qos[trace.jobs[0].qos], "low");
}

TEST_F(OwnCsv, WhereComparesFieldsAsFarmReadsThem) {
  const std::string text = "id,arrival,duration_ms,gpus,user\na,0,500,1,ann\nb,1,60000,2,anton\nc,2,61000,8,bo\n";
  const auto kept = [&](const std::string& name, const std::vector<std::string>& conditions) {
    std::string ids;
    for (const std::string& line : outline(read(text, {.where = {{name, conditions}}}))) ids += line[0];
    return ids;
  };
  EXPECT_EQ(kept("duration", {">= 1min"}), "bc");
  EXPECT_EQ(kept("duration", {"> 1min"}), "c");
  EXPECT_EQ(kept("gpus", {"> 1", "<= 2"}), "b");
  EXPECT_EQ(kept("gpus", {"1.0", "8"}), "ac");
  EXPECT_EQ(kept("arrival", {"< 1"}), "a");
  EXPECT_EQ(kept("user", {"AN*", "!= ann"}), "b");
}

TEST_F(OwnCsv, SuggestsForMisspelledOptions) {
  const std::string text = "arrival,duration,gpus,owner\n0,5,1,x\n";
  EXPECT_THAT(refusal(text, {.format = "cvs"}), HasSubstr("did you mean \"csv\""));
  EXPECT_THAT(refusal(text, {.columns = {{"usr", "owner"}}}), HasSubstr("did you mean \"user\""));
  EXPECT_THAT(refusal(text, {.columns = {{"user", "ownr"}}}), HasSubstr("did you mean \"owner\""));
  EXPECT_THAT(refusal(text, {.columns = {{"gpus", "gpsu"}}}), HasSubstr("did you mean \"gpus\""));
  EXPECT_THAT(refusal(text, {.units = {{"duration", "GiB"}}}), HasSubstr("not a unit of duration"));
  EXPECT_THAT(read(text).notes, Contains(HasSubstr("not used: \"owner\"")));
}

TEST_F(OwnCsv, AWindowCountsFromTheFirstArrivalOrIsGivenByDates) {
  const std::string text = "arrival,duration,gpus\n2024-01-01 12:00,5,1\n2024-01-02 12:00,5,2\n2024-01-03 12:00,5,4\n";
  EXPECT_THAT(outline(read(text, {}, {.from = "1d", .until = "2d"})), ElementsAre("2 86400 5 2"));
  EXPECT_THAT(outline(read(text, {}, {.from = "2024-01-03"})), ElementsAre("3 172800 5 4"));
  EXPECT_THAT(refusal(text, {}, {.from = "9d"}), HasSubstr("2.0 days of arrivals from 2024-01-01 12:00:00"));
}

TEST_F(OwnCsv, ScalingKeepsThePeriodAndMultipliesTheWork) {
  std::string text = "arrival,duration,gpus\n";
  for (int row = 0; row < 1000; ++row) {
    text += std::to_string(row * 1000) + "," + std::to_string(1 + row * 37 % 101) + (row % 10 == 0 ? ",8\n" : ",1\n");
  }
  const auto work = [](const Trace& trace) {
    double sum = 0;
    for (const Submission& job : trace.jobs) sum += to_gpus(trace.requests[job.shape].gpus) * to_seconds(job.duration);
    return sum;
  };
  for (const double scale : {0.25, 2.0, 2.5}) {
    const Trace scaled = read(text, {}, {.scale = scale});
    EXPECT_EQ(scaled.jobs.size(), 1000 * scale);
    EXPECT_NEAR(work(scaled) / work(read(text)), scale, 0.01);
    EXPECT_LE(scaled.jobs.back().arrival, 999'000s);
    std::set<std::string> ids;
    for (const Submission& job : scaled.jobs) ids.insert(scaled.id_of(job.row));
    EXPECT_EQ(ids.size(), scaled.jobs.size());
  }
}

}  // namespace
}  // namespace farm::experiments
