#include "experiments/traces/table/text_stream.hpp"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <string_view>

#include "engine/model/errors.hpp"

namespace farm::experiments::traces {

TextStream::TextStream(const std::filesystem::path& path)
    : name_(path.string()), bytes_(path), block_(256 << 10, '\0'), converter_(nullptr, ucnv_close) {}

bool TextStream::append_to(std::string& text) {
  const std::size_t size = bytes_.read(block_);
  const std::size_t before = text.size();
  const bool is_last = size < block_.size();
  const char* at = block_.data();
  const char* end = at + size;
  UErrorCode status = U_ZERO_ERROR;
  if (taken_ == 0) {
    std::int32_t mark = 0;
    const char* encoding = ucnv_detectUnicodeSignature(at, static_cast<std::int32_t>(size), &mark, &status);
    if (encoding != nullptr && std::string_view(encoding) != "UTF-8") converter_.reset(ucnv_open(encoding, &status));
    at += mark;
  }
  if (converter_) {
    std::u16string units(2 * block_.size(), u'\0');
    char16_t* filled = units.data();
    ucnv_toUnicode(converter_.get(), &filled, filled + units.size(), &at, end, nullptr, static_cast<UBool>(is_last),
                   &status);
    icu::UnicodeString(units.data(), static_cast<std::int32_t>(filled - units.data())).toUTF8String(text);
  } else {
    text.append(at, end);
  }
  if (U_FAILURE(status) != 0 || text.find('\0', before) != std::string::npos) {
    throw InputError("this is not UTF-8 text; it may be damaged, a spreadsheet, Parquet or a compressed member",
                     {.place = name_, .advice = "save it as CSV in UTF-8"});
  }
  taken_ += static_cast<double>(size);
  given_ += static_cast<double>(text.size() - before);
  return !is_last;
}

}  // namespace farm::experiments::traces
