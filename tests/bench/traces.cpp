#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <string>

#include "engine/model/random.hpp"
#include "experiments/traces/read.hpp"
#include "tests/experiments/runner/scratch_folder.hpp"

namespace farm::experiments {
namespace {

template <class Row>
void read_rows(benchmark::State& state, std::string text, Row row) {
  constexpr int rows = 500'000;
  Random random({}, "rows");
  for (int number = 0; number < rows; ++number) {
    const auto duration = 1 + random.below(std::int64_t{1} << random.below(18));
    text += row(number, duration, 1 << random.below(5));
  }
  const ScratchFolder folder;
  const TraceInput input{.files = {{"", folder.write("log", text)}}};
  while (state.KeepRunning()) benchmark::DoNotOptimize(read_trace(input));
  state.SetItemsProcessed(state.iterations() * rows);
}

void read_csv_of_3_columns(benchmark::State& state) {
  read_rows(state, "arrival,duration,gpus\n",
            [](int number, auto duration, int gpus) { return fmt::format("{},{},{}\n", 5 * number, duration, gpus); });
}
BENCHMARK(read_csv_of_3_columns);

void read_csv_of_8_columns(benchmark::State& state) {
  read_rows(state, "id,arrival,duration,gpus,gpu_memory,estimate,user,type\n", [](int number, auto duration, int gpus) {
    return fmt::format("job-{},{}.25,{},{},16GiB,2h,user{},training\n", number, 5 * number, duration, gpus,
                       number % 500);
  });
}
BENCHMARK(read_csv_of_8_columns);

void read_swf(benchmark::State& state) {
  read_rows(state, "", [](int number, auto duration, int gpus) {
    return fmt::format("{0:6} {1:8} 10 {2:6} {3:4} -1 -1 {3:4} 86400 -1 1 7 2 -1 -1 -1 -1 -1\n", number, 5 * number,
                       duration, gpus);
  });
}
BENCHMARK(read_swf);

}  // namespace
}  // namespace farm::experiments
