#include "experiments/traces/table/json_log.hpp"

#include <fmt/format.h>

#include <istream>
#include <nlohmann/json.hpp>

#include "engine/model/errors.hpp"

namespace farm::experiments::traces {
namespace {

constexpr std::uintmax_t most_json_bytes = 1 << 30;
constexpr std::uintmax_t most_json_record_bytes = 8 << 20;
constexpr int most_json_depth = 16;

/// A table's text as a stream, within the limits.
class JsonText : public std::streambuf {
 public:
  explicit JsonText(Table& table) : table_(table) {
    std::error_code error;
    if (const auto size = std::filesystem::file_size(table.name(), error); !error) check_size(size);
    offer(table.beginning());
  }

  void end_record() { record_start_ = offered_ - (egptr() - gptr()); }

 private:
  int_type underflow() override {
    check_size(offered_);
    if (offered_ - record_start_ > most_json_record_bytes) {
      throw InputError(fmt::format("it is over the limit of {} MiB", most_json_record_bytes >> 20));
    }
    offer(table_.next_block());
    return gptr() == egptr() ? traits_type::eof() : traits_type::to_int_type(*gptr());
  }

  void offer(std::string_view block) {
    char* first = const_cast<char*>(block.data());  // A stream that is only read never changes it.
    setg(first, first, first + block.size());
    offered_ += block.size();
  }

  void check_size(std::uintmax_t bytes) const {
    if (bytes <= most_json_bytes) return;
    throw InputError(fmt::format("the file is over the limit of {} MiB", most_json_bytes >> 20),
                     {.place = table_.name(), .advice = "write it as CSV"});
  }

  Table& table_;
  std::uintmax_t offered_ = 0;
  std::uintmax_t record_start_ = 0;
};

}  // namespace

void read_json_log(Table& table, std::string_view noun, const std::string& advice,
                   const std::function<void(const nlohmann::json&)>& take) {
  using Event = nlohmann::json::parse_event_t;
  JsonText text(table);
  int number = 1;
  const auto on_event = [&](int depth, Event event, const nlohmann::json& value) {
    if (depth > most_json_depth) throw InputError(fmt::format("it is nested more than {} deep", most_json_depth));
    if (depth != 1 || event == Event::object_start) return true;
    if (event != Event::object_end) throw InputError("it is not an object");
    take(value);
    text.end_record();
    ++number;
    return false;
  };
  const auto refusal = [&](const char* cause) {
    return InputError(fmt::format("{} {} of the JSON array cannot be read: {}", noun, number, cause),
                      {.place = table.name(), .advice = advice});
  };
  try {
    std::istream stream(&text);
    [[maybe_unused]] const auto emptied = nlohmann::json::parse(stream, on_event);
  } catch (const nlohmann::json::exception& error) {
    throw refusal(error.what());
  } catch (const InputError& error) {
    if (!error.detail().place.empty()) throw;
    throw refusal(error.what());
  }
}

}  // namespace farm::experiments::traces
