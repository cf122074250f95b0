#include "experiments/traces/fetch/fetch.hpp"

#include <curl/curl.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <exception>
#include <memory>
#include <span>
#include <stdexcept>

#include "experiments/files/new_file.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/traces/table/byte_stream.hpp"

namespace farm::experiments::traces {
namespace {

constexpr std::size_t copy_block = 1 << 20;

class Sha256 {
 public:
  Sha256() { EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr); }
  void add(std::string_view bytes) { EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()); }
  std::string finish() {
    std::array<unsigned char, 32> digest{};
    EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

void download(const std::string& address, const std::function<void(std::string_view)>& take) {
  struct Receiver {
    const std::function<void(std::string_view)>& take;
    std::exception_ptr failure;
  } receiver{take};
  const curl_write_callback receive = [](char* bytes, std::size_t, std::size_t size, void* data) -> std::size_t {
    auto& self = *static_cast<Receiver*>(data);
    try {
      self.take({bytes, size});
      return size;
    } catch (...) {
      self.failure = std::current_exception();
      return 0;
    }
  };
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(), curl_easy_cleanup);
  std::array<char, CURL_ERROR_SIZE> message{};
  curl_easy_setopt(curl.get(), CURLOPT_URL, address.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_USERAGENT, "farm");
  curl_easy_setopt(curl.get(), CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl.get(), CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_CONNECTTIMEOUT, 30L);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_TIME, 60L);
  curl_easy_setopt(curl.get(), CURLOPT_MAXFILESIZE_LARGE, curl_off_t{1} << 33);
  curl_easy_setopt(curl.get(), CURLOPT_NOPROGRESS, isatty(STDERR_FILENO) != 0 ? 0L : 1L);
  curl_easy_setopt(curl.get(), CURLOPT_ERRORBUFFER, message.data());
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, receive);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &receiver);
  const CURLcode result = curl_easy_perform(curl.get());
  if (receiver.failure) std::rethrow_exception(receiver.failure);
  if (result == CURLE_OK) return;
  throw std::runtime_error(
      fmt::format("cannot download {}: {}", address, message[0] != '\0' ? message.data() : curl_easy_strerror(result)));
}

void fetch_file(const std::string& address, std::string_view sha256, const std::filesystem::path& path) {
  NewFile file(path);
  Sha256 hash;
  std::string opening;
  download(address, [&](std::string_view bytes) {
    if (opening.size() < 64) opening += bytes.substr(0, 64);
    hash.add(bytes);
    file.append(bytes);
  });
  if (opening.empty() || trimmed(opening).starts_with('<') || opening.starts_with("version https://git-lfs")) {
    throw std::runtime_error(
        fmt::format("{} gave a web page, a Git LFS pointer or nothing in place of the trace", address));
  }
  if (const std::string found = hash.finish(); !sha256.empty() && found != sha256) {
    throw std::runtime_error(
        fmt::format("{} has the SHA-256 checksum {}, not {}; it was not kept", address, found, sha256));
  }
  file.commit();
}

void check_kept_file(const std::filesystem::path& path, std::string_view sha256) {
  const File file(path, O_RDONLY);
  Sha256 hash;
  for (std::uint64_t offset = 0; offset < file.size(); offset += copy_block) hash.add(file.read(offset, copy_block));
  if (hash.finish() == sha256) return;
  throw std::runtime_error(
      fmt::format("{} differs from the published file; remove it to fetch it again", path.string()));
}

/// Where a member of the archive goes in the trace's folder; empty if nowhere.
std::filesystem::path destination_of(std::string_view member, std::span<const ArchivePart> parts) {
  if (parts.empty()) return std::filesystem::path(member).filename();
  take_until(member, '/');
  for (const auto& [from, to] : parts) {
    const bool is_part = from.ends_with('/') ? member.starts_with(from) : member == from;
    if (is_part) return fmt::format("{}{}", to, member.substr(from.size()));
  }
  return {};
}

void unpack(const std::filesystem::path& archive, std::span<const ArchivePart> parts) {
  std::string block(copy_block, '\0');
  ByteStream::for_each_member(archive, [&](const std::string& member, ByteStream& stream) {
    const auto destination = destination_of(member, parts);
    const auto path = archive.parent_path() / destination;
    if (destination.empty() || std::filesystem::exists(path)) return;
    std::filesystem::create_directories(path.parent_path());
    NewFile file(path);
    while (const std::size_t size = stream.read(block)) file.append({block.data(), size});
    file.commit();
  });
}

}  // namespace

void fetch(const PublicTrace& trace, const std::filesystem::path& folder, const std::string& mirror,
           const std::function<void(const std::string&)>& report) {
  std::filesystem::create_directories(folder);
  for (const PublicFile& file : trace.files) {
    const std::string name = std::filesystem::path(file.name).filename();
    const bool is_kept = std::filesystem::exists(folder / name);
    if (!is_kept) {
      const std::string address = mirror.empty()
                                      ? fmt::format("{}{}", trace.address, file.name)
                                      : fmt::format("{}{}{}", mirror, mirror.ends_with('/') ? "" : "/", name);
      fetch_file(address, file.sha256, folder / name);
    } else if (!file.sha256.empty()) {
      check_kept_file(folder / name, file.sha256);
    }
    if (file.unpack) unpack(folder / name, file.parts);
    report(fmt::format("{}: {}, {}{}", (folder / name).string(), is_kept ? "already there" : "downloaded",
                       file.sha256.empty() ? "no checksum is known" : "checksum verified",
                       file.unpack ? ", unpacked" : ""));
  }
}

}  // namespace farm::experiments::traces
