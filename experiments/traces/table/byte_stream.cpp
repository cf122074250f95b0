#include "experiments/traces/table/byte_stream.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <limits>
#include <vector>

#include "engine/model/errors.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments::traces {
namespace {

constexpr std::size_t read_size = 1 << 16;
/// Most logs shrink 5 to 30 times, but those of job arrays shrink far more, so this holds only past `harmless_bytes`.
constexpr int most_growth = 200;
constexpr double harmless_bytes = 1 << 30;

/// Gives libarchive the content of a gzip file. Its own filter ignores the checksum, and so reads damage as data.
struct GzipSource {
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file;
  std::array<char, read_size> block{};

  /// Null unless `path` is a gzip file on disk; to look into a pipe would use up its first bytes.
  static std::unique_ptr<GzipSource> open(const std::filesystem::path& path) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return nullptr;
    decltype(file) opened(gzopen(path.c_str(), "rb"), gzclose);
    if (!opened || gzdirect(opened.get()) != 0) return nullptr;
    return std::make_unique<GzipSource>(GzipSource{std::move(opened)});
  }

  static la_ssize_t read(archive* reader, void* self, const void** bytes) {
    GzipSource& source = *static_cast<GzipSource*>(self);
    *bytes = source.block.data();
    const int count = gzread(source.file.get(), source.block.data(), read_size);
    int status = Z_OK;
    gzerror(source.file.get(), &status);
    if (status == Z_OK) return count;
    archive_set_error(reader, EIO, "%s", status == Z_BUF_ERROR ? "the gzip data ends early" : "damaged gzip data");
    return ARCHIVE_FATAL;
  }

  static int close(archive*, void* self) {
    const std::unique_ptr<GzipSource> owned(static_cast<GzipSource*>(self));
    return ARCHIVE_OK;
  }

  /// How many times as large the content is as the file, judged by what has been read.
  double expansion() const {
    return static_cast<double>(gztell(file.get())) / std::max(1.0, static_cast<double>(gzoffset(file.get())));
  }
};

}  // namespace

std::optional<StoredFile> locate(const std::filesystem::path& path) {
  std::error_code ignored;
  for (std::filesystem::path file = path; file.has_relative_path(); file = file.parent_path()) {
    if (!std::filesystem::exists(file, ignored)) continue;
    if (std::filesystem::is_directory(file, ignored)) break;
    return StoredFile{file, file == path ? "" : path.lexically_relative(file).string()};
  }
  return std::nullopt;
}

ByteStream::ByteStream() : archive_(nullptr, archive_read_free) {}

void ByteStream::for_each_member(const std::filesystem::path& archive,
                                 const std::function<void(const std::string&, ByteStream&)>& visit) {
  ByteStream stream;
  stream.name_ = archive.string();
  stream.open(archive);
  while (const auto member = stream.next_member()) visit(*member, stream);
}

ByteStream::ByteStream(const std::filesystem::path& path) : ByteStream() {
  name_ = path.string();
  const auto stored = locate(path);
  if (!stored) throw InputError("there is no such file", {.place = name_});
  open(stored->file);
  const auto first = next_member();
  const int format = archive_format(archive_.get());
  if (format != ARCHIVE_FORMAT_RAW && format != ARCHIVE_FORMAT_EMPTY) {
    find_member(*stored);
  } else if (!stored->member.empty()) {
    throw InputError(fmt::format("{} is not a tar or zip archive", stored->file.string()), {.place = name_});
  } else if (!first) {
    throw InputError("the file is empty", {.place = name_});
  }
}

void ByteStream::open(const std::filesystem::path& file) {
  archive_.reset(archive_read_new());
  for (const auto support :
       {archive_read_support_filter_gzip, archive_read_support_filter_bzip2, archive_read_support_filter_xz,
        archive_read_support_filter_zstd, archive_read_support_format_tar, archive_read_support_format_zip,
        archive_read_support_format_raw, archive_read_support_format_empty}) {
    support(archive_.get());
  }
  std::error_code error;
  const auto size = std::filesystem::file_size(file, error);
  stored_size_ = error ? 0 : static_cast<double>(size);
  most_bytes_ = error ? std::numeric_limits<double>::infinity() : std::max(harmless_bytes, most_growth * stored_size_);
  if (GzipSource* gzip = GzipSource::open(file).release()) {
    if (archive_read_open(archive_.get(), gzip, nullptr, GzipSource::read, GzipSource::close) != ARCHIVE_OK) fail();
    gzip_expansion_ = [gzip] { return gzip->expansion(); };
  } else if (archive_read_open_filename(archive_.get(), file.c_str(), read_size) != ARCHIVE_OK) {
    fail();
  }
}

std::optional<std::string> ByteStream::next_member() {
  for (archive_entry* entry = nullptr;;) {
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return std::nullopt;
    if (status < ARCHIVE_WARN) fail();
    const char* name = archive_entry_pathname(entry);
    const auto path = std::filesystem::path(name != nullptr ? name : "").lexically_normal();
    const bool is_macos_metadata = path.filename().string().starts_with("._");
    if (archive_entry_filetype(entry) != AE_IFREG || is_macos_metadata) continue;
    member_size_ =
        archive_entry_size_is_set(entry) != 0 ? std::optional<double>(archive_entry_size(entry)) : std::nullopt;
    return path.string();
  }
}

void ByteStream::find_member(const StoredFile& stored) {
  open(stored.file);
  std::vector<std::string> members;
  while (const auto member = next_member()) {
    if (!member->empty() && *member == stored.member) return;
    members.push_back(*member);
  }
  if (!stored.member.empty()) {
    throw InputError(fmt::format("the archive has no \"{}\"", stored.member),
                     {.place = stored.file.string(), .advice = suggest(stored.member, members)});
  }
  if (std::ranges::count(members, "xl/workbook.xml") + std::ranges::count(members, "content.xml") > 0) {
    throw InputError("this is a spreadsheet", {.place = name_, .advice = "save the sheet as CSV"});
  }
  if (members.size() != 1) {
    throw InputError(fmt::format("the archive holds {} files", members.size()),
                     {.place = name_, .advice = fmt::format("name one as {}/FILE; {}", name_, suggest("", members))});
  }
  open(stored.file);
  next_member();
}

std::size_t ByteStream::read(std::span<char> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const auto count = archive_read_data(archive_.get(), buffer.data() + filled, buffer.size() - filled);
    if (count < 0) fail();
    if (count == 0) break;
    filled += count;
  }
  bytes_given_ += static_cast<double>(filled);
  if (bytes_given_ > most_bytes_) {
    throw InputError(fmt::format("the file unpacks to more than {} times its size", most_growth),
                     {.place = name_, .advice = "if that is as it should be, unpack it first"});
  }
  return filled;
}

double ByteStream::expected_size() const {
  const auto bytes_after = [&](int filter) {
    return static_cast<double>(archive_filter_bytes(archive_.get(), filter));
  };
  const double given_size = stored_size_ * (gzip_expansion_ ? gzip_expansion_() : 1);
  return member_size_.value_or(given_size * bytes_after(0) / std::max(1.0, bytes_after(-1)));
}

void ByteStream::fail() const {
  const int number = archive_errno(archive_.get());
  if (number == EACCES)
    throw InputError(fmt::format("cannot read the file: {}", std::strerror(number)), {.place = name_});
  const char* cause = archive_error_string(archive_.get());
  throw InputError(fmt::format("cannot read the file: {}", cause != nullptr ? cause : "it is damaged"),
                   {.place = name_, .advice = "if it was cut short or damaged, copy it again"});
}

}  // namespace farm::experiments::traces
