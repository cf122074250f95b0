#include <fmt/format.h>
#include <xxhash.h>

#include <cstring>
#include <fstream>
#include <memory>
#include <optional>

#include "engine/model/errors.hpp"
#include "experiments/traces/fetch/catalogue.hpp"
#include "experiments/traces/read.hpp"
#include "experiments/traces/slurm/slurm_conf.hpp"
#include "experiments/traces/table/byte_stream.hpp"

namespace farm::experiments {

std::filesystem::path find_input(const std::filesystem::path& name, const std::filesystem::path& folder) {
  const auto store = traces::trace_store();
  if (traces::locate(folder / name)) return folder / name;
  if (store && traces::locate(*store / name)) return *store / name;
  if (const auto sample = traces::sample_of(name); sample && store && traces::locate(*store / *sample)) {
    return *store / *sample;
  }
  std::error_code ignored;
  if (std::filesystem::is_directory(folder / name, ignored)) {
    throw InputError(fmt::format("\"{}\" is a folder", name.string()), {.advice = "name a file in it"});
  }
  std::string advice;
  if (const auto* known = traces::public_trace_of(name)) {
    advice =
        fmt::format("{}run: farm fetch {}", store ? "" : "set FARM_TRACES to a folder for traces, and ", known->name);
  } else if (name.is_relative()) {
    advice = fmt::format("it was looked for in {}{}", folder.empty() ? "the current folder" : folder.string(),
                         store ? " and in " + store->string() : ", and FARM_TRACES is not set");
  }
  throw InputError(fmt::format("there is no file \"{}\"", name.string()), {.advice = advice});
}

std::string content_hash(const std::filesystem::path& file) {
  const auto stored = traces::locate(file).value_or(traces::StoredFile{file});
  std::error_code ignored;
  if (std::filesystem::is_other(stored.file, ignored)) {
    throw InputError("this is a pipe or a device", {.place = file.string(), .advice = "save its content to a file"});
  }
  std::ifstream stream(stored.file, std::ios::binary);
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  XXH3_128bits_reset(state.get());
  std::optional<bool> is_slurm_conf;
  for (std::string block(1 << 16, '\0'); stream;) {
    stream.read(block.data(), std::ssize(block));
    if (!is_slurm_conf)
      is_slurm_conf = traces::looks_like_slurm_conf(std::string_view(block).substr(0, stream.gcount()));
    XXH3_128bits_update(state.get(), block.data(), stream.gcount());
  }
  if (!stream.eof())
    throw InputError(fmt::format("cannot read the file: {}", std::strerror(errno)), {.place = file.string()});
  XXH3_128bits_update(state.get(), stored.member.data(), stored.member.size());
  if (is_slurm_conf == true) {
    for (const std::filesystem::path& included : traces::read_slurm_conf(file).included) {
      const std::string text = traces::read_slurm_text(included);
      XXH3_128bits_update(state.get(), text.data(), text.size());
    }
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(state.get());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace farm::experiments
