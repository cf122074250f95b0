#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>
#include <system_error>

#include "engine/model/errors.hpp"
#include "experiments/spec/document/yaml.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments {
namespace {

/// A finished value, with its extent once aliases are expanded.
struct Built {
  Value value;
  std::size_t size = 1;
  std::size_t depth = 0;
};

/// A list or map that is still being read.
struct Open {
  Value::Kind kind;
  std::shared_ptr<const Origin> origin;
  YAML::anchor_t anchor;
  std::size_t size_before;
  std::size_t depth = 1;
  std::vector<Entry> entries;
  std::map<std::string, int> name_lines;
  std::optional<std::string> name;  ///< A key that waits for its value.
  YAML::Mark name_mark;
};

/// Builds values from the parser's events. yaml-cpp's own tree hides repeated keys and sets no bound on aliases.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, Origin document) : text_(text), document_(std::move(document)) {}

  Value result() const { return result_ ? result_ : Value(Value::Kind::blank, "", {}, origin_at({}, true)); }

  [[noreturn]] void refuse(const YAML::Mark& mark, const std::string& found, std::string advice) const {
    const bool has_line = document_.line > 0 && !mark.is_null();
    throw InputError(found, {.place = has_line ? fmt::format("{}:{}:{}", document_.file, mark.line + 1, mark.column + 1)
                                               : document_.file,
                             .advice = std::move(advice)});
  }

  [[noreturn]] void refuse_depth(const YAML::Mark& mark) const {
    refuse(mark, fmt::format("values are nested more than {} deep", most_spec_depth), "check the brackets");
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (!result_) return;
    if (!rest(mark).starts_with("---")) refuse(mark, "text follows the end of the spec", "check the indentation");
    refuse(mark, "a second document starts here", "a spec is one document: remove the \"---\"");
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // The mark of a value that was left out is that of the next token.
    const bool is_beside_name = open_.empty() || !open_.back().name || open_.back().name_mark.line == mark.line;
    const bool is_spelled = is_beside_name && rest(mark).find_first_of("~nN") == 0;
    if (wants_name()) {
      if (!is_spelled) refuse(mark, "a key is missing here", "write key: value");
      return take_name(mark, "null");
    }
    add({{is_spelled ? Value::Kind::null : Value::Kind::blank, "", {}, origin_at(mark, is_spelled)}}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    constexpr std::size_t bytes_per_value = 16;
    check_tag(mark, tag);
    check_quotes(mark);
    const std::size_t size = 1 + text.size() / bytes_per_value;
    count(mark, size);
    if (wants_name()) return take_name(mark, text);
    add({{Value::Kind::text, text, {}, origin_at(mark, true)}, size}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end() || wants_name()) {
      refuse(mark, "this alias refers to a key or to a value that holds it", "write the value out");
    }
    Built copy = found->second;
    count(mark, copy.size);
    check_depth(mark, copy.depth);
    copy.value = copy.value.placed_at(origin_at(mark, true));
    add(copy, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Value::Kind::list, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Value::Kind::map, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  std::string_view rest(const YAML::Mark& mark) const {
    return text_.substr(std::min<std::size_t>(mark.pos, text_.size()));
  }

  bool wants_name() const { return !open_.empty() && open_.back().kind == Value::Kind::map && !open_.back().name; }

  /// In a map, a value that is not a scalar is placed at its key.
  std::shared_ptr<const Origin> origin_at(YAML::Mark mark, bool is_scalar) const {
    if (open_.empty()) return std::make_shared<const Origin>(document_);
    const Open& parent = open_.back();
    Origin origin{.parent = parent.origin};
    origin.step = parent.name ? *parent.name : fmt::format("[{}]", parent.entries.size());
    if (parent.name && !is_scalar) mark = parent.name_mark;
    if (parent.name && mark.line == parent.name_mark.line) origin.name_column = parent.name_mark.column + 1;
    origin.line = document_.line > 0 ? mark.line + 1 : 0;
    origin.column = mark.column + 1;
    return std::make_shared<const Origin>(std::move(origin));
  }

  void check_tag(const YAML::Mark& mark, const std::string& tag) const {
    if (tag.size() > 1) refuse(mark, fmt::format("a spec takes no tags, but has {}", in_quotes(tag)), "remove it");
  }

  /// A quote that is left open would swallow the keys below it.
  void check_quotes(const YAML::Mark& mark) const {
    const std::string_view text = rest(mark);
    if (!text.starts_with('"') && !text.starts_with('\'')) return;
    for (std::size_t at = 1; at < text.size() && text[at] != '\n'; ++at) {
      const bool is_escape = text[0] == '"' ? text[at] == '\\' : text.substr(at).starts_with("''");
      if (is_escape) {
        ++at;
      } else if (text[at] == text[0]) {
        return;
      }
    }
    refuse(mark, "this quote is not closed on its line", fmt::format("add the closing {}", text[0]));
  }

  void check_depth(const YAML::Mark& mark, std::size_t more) const {
    if (open_.size() + more > most_spec_depth) refuse_depth(mark);
  }

  void count(const YAML::Mark& mark, std::size_t size) {
    size_ += size;
    if (size_ <= most_spec_values) return;
    refuse(mark, fmt::format("with its aliases expanded, the spec has more than {} values", most_spec_values),
           "use fewer aliases");
  }

  void take_name(const YAML::Mark& mark, const std::string& name) {
    Open& map = open_.back();
    map.name = name;
    map.name_mark = mark;
    const auto [earlier, is_new] = map.name_lines.emplace(name, mark.line + 1);
    if (is_new) return;
    const std::string key = Value().placed_at(origin_at(mark, true)).key();
    refuse(mark, fmt::format("duplicate key {}", in_quotes(key)),
           fmt::format("it is already set on line {}; keep one of the two", earlier->second));
  }

  void open(Value::Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    check_tag(mark, tag);
    if (wants_name()) refuse(mark, "a list or a map stands where a key should", "check that its brackets are closed");
    check_depth(mark, 1);
    open_.push_back({.kind = kind, .origin = origin_at(mark, false), .anchor = anchor, .size_before = size_});
    count(mark, 1);
  }

  /// Replaces `<<` by those entries of its maps that this one does not set itself.
  static void merge(Open& map) {
    const auto found = std::ranges::find(map.entries, "<<", &Entry::name);
    if (found == map.entries.end()) return;
    const Value merged = found->value.is_list() ? found->value : found->value.as_list({found->value});
    map.entries.erase(found);
    for (const Entry& other : merged.entries()) {
      if (!other.value.is_map()) {
        other.value.refuse(fmt::format("<< is given {}", other.value.shown()), "give it a map, as in <<: *common");
      }
      for (const Entry& entry : other.value.entries()) {
        if (map.name_lines.emplace(entry.name, 0).second) map.entries.push_back(entry);
      }
    }
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    merge(done);
    add({{done.kind, "", std::move(done.entries), done.origin}, size_ - done.size_before, done.depth}, done.anchor);
  }

  void add(const Built& built, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = built;
    if (open_.empty()) {
      result_ = built.value;
      return;
    }
    Open& parent = open_.back();
    parent.depth = std::max(parent.depth, built.depth + 1);
    parent.entries.push_back({parent.name.value_or(""), built.value});
    parent.name.reset();
  }

  std::string_view text_;
  Origin document_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Built> anchors_;
  std::size_t size_ = 0;
  Value result_;
};

/// yaml-cpp scans all that brackets hold before it reports any of it, at some 250 bytes for each mark. Marks in
/// comments and quotes are counted too, so a count of open brackets must be far too high before it is believed.
void check_marks(std::string_view text, const TreeBuilder& builder) {
  constexpr std::string_view all_marks = "[]{},:?&*!#\"'";
  constexpr std::size_t surely_too_deep = 1000;
  std::size_t marks = 0;
  std::size_t open = 0;
  YAML::Mark at;
  for (const char letter : text) {
    if (letter == '[' || letter == '{') ++open;
    if ((letter == ']' || letter == '}') && open > 0) --open;
    if (open > surely_too_deep) builder.refuse_depth(at);
    if (all_marks.find(letter) != std::string_view::npos && ++marks > most_spec_marks) {
      builder.refuse(at, fmt::format("the spec has more than {} punctuation marks", most_spec_marks),
                     "put jobs in a trace, and nodes in a node file");
    }
    at.line += letter == '\n' ? 1 : 0;
    at.column = letter == '\n' ? 0 : at.column + 1;
  }
}

}  // namespace

std::string read_spec_text(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string text(most_spec_bytes + 1, '\0');
  if (stream) stream.read(text.data(), std::ssize(text));
  if (!stream.is_open() || stream.bad()) {
    throw InputError("cannot read this spec: " + std::generic_category().message(errno), {.place = file.string()});
  }
  text.resize(stream.gcount());
  text.shrink_to_fit();
  if (text.find('\0') != std::string::npos) {
    throw InputError("this is not UTF-8 text",
                     {.place = file.string(), .advice = "a spec is a YAML or JSON file, saved as UTF-8"});
  }
  if (text.size() > most_spec_bytes) {
    throw InputError(fmt::format("a spec may have at most {} MiB", most_spec_bytes >> 20),
                     {.place = file.string(), .advice = "put jobs in a trace, and nodes in a node file"});
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

Value read_yaml(const std::string& text, const Origin& document) {
  std::istringstream stream(text);
  TreeBuilder builder(text, document);
  check_marks(text, builder);
  try {
    YAML::Parser parser(stream);
    // The second call is there to refuse whatever follows the document.
    if (parser.HandleNextDocument(builder)) parser.HandleNextDocument(builder);
  } catch (const YAML::Exception& error) {
    // In quotes, the line shows its tabs, no-break spaces and stray carriage returns.
    std::string_view rest = text;
    for (int line = 0; line < error.mark.line; ++line) take_until(rest, '\n');
    const std::string line = in_quotes(take_until(rest, '\n'));
    builder.refuse(error.mark, fmt::format("this is not valid YAML: {}, in {}", error.msg, line),
                   "check the brackets, quotes and indentation (spaces, not tabs) here and just above");
  }
  return builder.result();
}

}  // namespace farm::experiments
