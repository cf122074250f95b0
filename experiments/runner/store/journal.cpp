#include "experiments/runner/store/journal.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "engine/model/errors.hpp"
#include "experiments/runner/store/codec.hpp"

namespace farm::experiments {
namespace {

constexpr std::string_view frame_marker = "\x89jnl";

/// Precedes each payload.
struct FrameHeader {
  std::uint32_t marker;
  std::uint32_t kind;
  std::uint64_t size;
  std::uint64_t checksum;
};

std::uint64_t frame_checksum(std::uint32_t kind, std::string_view payload) { return hash_of(payload) + kind; }

/// Tests a large payload piece by piece, since its size may be what is damaged.
bool is_worth_loading(const File& file, std::uint64_t offset, const FrameHeader& header) {
  constexpr std::uint64_t piece = 1 << 20;
  if (header.size <= piece) return true;
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  XXH3_64bits_reset(state.get());
  for (std::uint64_t done = 0; done < header.size; done += piece) {
    const std::string bytes = file.read(offset + done, std::min(piece, header.size - done));
    XXH3_64bits_update(state.get(), bytes.data(), bytes.size());
  }
  return XXH3_64bits_digest(state.get()) + header.kind == header.checksum;
}

template <class Kind>
std::string framed(Kind kind, std::string_view payload) {
  const auto number = static_cast<std::uint32_t>(kind);
  codec::Encoder frame{std::string(frame_marker)};
  frame(number, std::uint64_t{payload.size()}, frame_checksum(number, payload));
  frame.bytes += payload;
  return std::move(frame.bytes);
}

}  // namespace

Stored stored_kind(const analysis::RunRecord& record) {
  if (!record.ok()) return Stored::failure;
  return record.jobs.empty() ? Stored::result : Stored::result_with_jobs;
}

std::vector<Journal::Entry> Journal::scan() {
  std::vector<Entry> entries;
  const std::uint64_t file_size = file_.size();
  for (std::uint64_t offset = 0; offset < file_size;) {
    std::optional<Frame> frame = frame_at(offset, file_size);
    if (!frame) {
      offset = next_marker(offset + 1, file_size);
      continue;
    }
    end_ = offset + sizeof(FrameHeader) + frame->payload.size();
    try {
      take(std::move(*frame), offset + sizeof(FrameHeader), entries);
    } catch (const codec::Malformed&) {  // NOLINT(bugprone-empty-catch)
      // What describes the record was lost, so its run is made again.
    }
    offset = end_;
  }
  return entries;
}

std::optional<Journal::Frame> Journal::frame_at(std::uint64_t offset, std::uint64_t file_size) const {
  FrameHeader header{};
  const std::string bytes = file_.read(offset, sizeof header);
  if (bytes.size() < sizeof header || !bytes.starts_with(frame_marker)) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  if (offset + sizeof header > file_size || header.size > file_size - offset - sizeof header) return std::nullopt;
  if (!is_worth_loading(file_, offset + sizeof header, header)) return std::nullopt;
  std::string payload = file_.read(offset + sizeof header, header.size);
  if (frame_checksum(header.kind, payload) != header.checksum) return std::nullopt;
  return Frame{static_cast<Kind>(header.kind), std::move(payload)};
}

std::uint64_t Journal::next_marker(std::uint64_t from, std::uint64_t file_size) const {
  constexpr std::size_t stride = 4096;
  for (; from < file_size; from += stride) {
    const std::size_t found = file_.read(from, stride + frame_marker.size()).find(frame_marker);
    if (found != std::string::npos) return from + found;
  }
  return file_size;
}

void Journal::take(Frame frame, std::uint64_t offset, std::vector<Entry>& entries) {
  if (frame.kind == Kind::settings) {
    const std::uint64_t hash = hash_of(frame.payload);
    settings_.emplace(hash, std::move(frame.payload));
  } else if (frame.kind == Kind::layout) {
    auto layout = std::make_shared<analysis::RunLayout>();
    codec::Decoder(frame.payload)(*layout);
    layouts_.emplace(hash_of(frame.payload), std::move(layout));
  } else if (frame.kind == Kind::run) {
    Entry entry{.offset = offset, .size = frame.payload.size()};
    entry.kind = stored_kind(decode_run(frame.payload, entry.key));
    entries.push_back(entry);
  } else {
    throw InputError(fmt::format("{} was written by a newer farm", file_.path().string()),
                     {.advice = "finish the sweep with that farm, or delete the journal to make its runs again"});
  }
}

analysis::RunRecord Journal::decode_run(std::string_view payload, RunKey& key) const {
  analysis::RunRecord record;
  std::uint64_t layout_hash = 0;
  codec::Decoder{payload}(key.settings, key.replication, layout_hash, record);
  const auto layout = layouts_.find(layout_hash);
  if (layout == layouts_.end() || !settings_.contains(key.settings)) throw codec::Malformed();
  record.layout = layout->second;
  if (!record.matches_layout()) throw codec::Malformed();
  return record;
}

analysis::RunRecord Journal::read(const Entry& entry) const {
  RunKey key;
  return decode_run(file_.read(entry.offset, entry.size), key);
}

Journal::Entry Journal::append(const std::string& settings, int replication, const analysis::RunRecord& record) {
  const RunKey key{hash_of(settings), replication};
  codec::Encoder payload;
  payload(key.settings, key.replication, declare(settings, key, record.layout), record);
  const std::string frame = framed(Kind::run, payload.bytes);
  const std::lock_guard lock(mutex_);
  return {key, stored_kind(record), write(frame) + sizeof(FrameHeader), payload.bytes.size()};
}

/// Writes the settings and the layout if they are new, and gives the layout's hash.
std::uint64_t Journal::declare(const std::string& settings, const RunKey& key,
                               const std::shared_ptr<const analysis::RunLayout>& layout) {
  const std::lock_guard lock(mutex_);
  if (!settings_.contains(key.settings)) {
    write(framed(Kind::settings, settings));
    settings_.emplace(key.settings, settings);
  }
  if (const auto known = layout_hashes_.find(layout); known != layout_hashes_.end()) return known->second;
  codec::Encoder payload;
  payload(*layout);
  const std::uint64_t hash = hash_of(payload.bytes);
  if (!layouts_.contains(hash)) {
    write(framed(Kind::layout, payload.bytes));
    layouts_.emplace(hash, layout);
  }
  return layout_hashes_[layout] = hash;
}

std::uint64_t Journal::write(std::string_view frame) {
  const std::uint64_t offset = end_;
  file_.write(offset, frame);
  end_ += frame.size();
  unsynced_ = true;
  return offset;
}

void Journal::sync() {
  if (unsynced_.exchange(false)) file_.sync();
}

}  // namespace farm::experiments
