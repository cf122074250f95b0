#include "experiments/spec/document/value.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/model/errors.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments {

struct Value::Content {
  Kind kind;
  std::string text;
  std::vector<Entry> entries;
};

namespace {

std::string key_of(const Origin* origin) {
  if (origin == nullptr) return "";
  const std::string above = key_of(origin->parent.get());
  return above + (above.empty() || origin->step.starts_with('[') ? "" : ".") + origin->step;
}

std::string place_of(const Origin* origin, bool at_name) {
  if (origin == nullptr) return "";
  const Origin* document = origin;
  while (document->parent) document = document->parent.get();
  if (origin->line == 0) return document->file;
  const int column = at_name && origin->name_column > 0 ? origin->name_column : origin->column;
  return fmt::format("{}:{}:{}", document->file, origin->line, column);
}

}  // namespace

Value::Value(Kind kind, std::string text, std::vector<Entry> entries, std::shared_ptr<const Origin> origin)
    : content_(std::make_shared<const Content>(Content{kind, std::move(text), std::move(entries)})),
      origin_(std::move(origin)) {}

Value Value::as_text(std::string text) const { return {Kind::text, std::move(text), {}, origin_}; }

Value Value::as_list(const std::vector<Value>& items) const {
  std::vector<Entry> entries;
  entries.reserve(items.size());
  for (const Value& item : items) entries.push_back({"", item});
  return {Kind::list, "", std::move(entries), origin_};
}

Value Value::as_map(std::vector<Entry> entries) const { return {Kind::map, "", std::move(entries), origin_}; }

Value Value::placed_at(std::shared_ptr<const Origin> origin) const {
  Value placed = *this;
  placed.origin_ = std::move(origin);
  return placed;
}

Value Value::with(std::string_view name, const Value& value) const {
  std::vector<Entry> changed(entries().begin(), entries().end());
  const auto found = std::ranges::find(changed, name, &Entry::name);
  if (found == changed.end()) {
    if (value) changed.push_back({std::string(name), value});
  } else if (value) {
    found->value = value;
  } else {
    changed.erase(found);
  }
  return as_map(std::move(changed));
}

Value::Kind Value::kind() const { return content_ ? content_->kind : Kind::absent; }

const std::string& Value::text() const {
  static const std::string none;
  return content_ ? content_->text : none;
}

std::span<const Entry> Value::entries() const {
  return content_ ? std::span<const Entry>(content_->entries) : std::span<const Entry>();
}

std::vector<std::string> Value::names() const {
  std::vector<std::string> names;
  for (const Entry& entry : entries()) names.push_back(entry.name);
  return names;
}

const Value& Value::operator[](std::string_view name) const {
  static const Value absent;
  if (!is_map()) return absent;
  const auto found = std::ranges::find(content_->entries, name, &Entry::name);
  return found == content_->entries.end() ? absent : found->value;
}

const Value& Value::need(std::string_view name) const {
  const Value& value = (*this)[name];
  if (!value) {
    const std::string above = key();
    refuse(fmt::format("{}{}{} is missing", above, above.empty() ? "" : ".", name),
           "add it; `farm list keys` says what each key means");
  }
  return value;
}

double Value::number() const { return parse_number(text()).value(); }
std::int64_t Value::integer() const { return parse_integer(text()).value(); }
SimTime Value::duration() const { return parse_duration(text()).value(); }
MiB Value::memory() const { return parse_memory(text()).value(); }

std::vector<std::string> Value::texts() const {
  std::vector<std::string> texts;
  for (const Entry& entry : entries()) texts.push_back(entry.value.text());
  return texts;
}

bool Value::operator==(const Value& other) const {
  if (content_ == other.content_) return true;
  if (kind() != other.kind() || text() != other.text() || entries().size() != other.entries().size()) return false;
  for (std::size_t index = 0; index < entries().size(); ++index) {
    const Entry& mine = entries()[index];
    const Entry& beside = other.entries()[index];
    if (mine.value != (mine.name == beside.name ? beside.value : other[mine.name])) return false;
  }
  return true;
}

std::string Value::key() const { return key_of(origin_.get()); }
std::string Value::place() const { return place_of(origin_.get(), false); }

std::string Value::shown() const {
  if (is_text()) return in_quotes(text());
  if (is_list()) return entries().empty() ? "an empty list" : "a list";
  if (is_map()) return entries().empty() ? "an empty map" : "a map";
  return kind() == Kind::null ? "null" : "empty";
}

void Value::refuse(const std::string& found, std::string advice) const {
  throw InputError(found, {.place = place(), .key = key(), .advice = std::move(advice)});
}

void Value::refuse_name(const std::string& found, std::string advice) const {
  throw InputError(found, {.place = place_of(origin_.get(), true), .key = key(), .advice = std::move(advice)});
}

}  // namespace farm::experiments
