#include "simulator/cases/field.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/system/files.h"
#include "simulator/cases/refusal.h"
#include "simulator/compiler/source_files.h"

namespace npusan::operators {
namespace {

size_t EditDistance(const std::string& a, const std::string& b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

// Takes the parser's events, because its own tree has no lines and hides a repeated key.
class FieldReader : public nlohmann::json::json_sax_t {
 public:
  FieldReader(const std::string& text, const std::string& file)
      : in_(compiler::WithLineFeeds(text)) {
    root_.file_ = std::make_shared<const std::string>(file);
  }

  Field Read() {
    nlohmann::json::sax_parse(in_, this);
    return std::move(root_);
  }

  bool null() override { return Add(Field::Kind::kNull); }
  bool boolean(bool value) override { return Add(Field::Kind::kBool, value ? 1 : 0); }
  bool number_integer(int64_t value) override { return Add(Field::Kind::kNumber, value); }
  bool number_unsigned(uint64_t value) override { return Add(Field::Kind::kNumber, value); }
  bool number_float(double value, const std::string&) override {
    return Add(Field::Kind::kNumber, value);
  }
  bool string(std::string& text) override { return Add(Field::Kind::kText, 0, text); }
  bool binary(binary_t&) override { return false; }
  bool start_object(size_t) override { return Add(Field::Kind::kObject); }
  bool start_array(size_t) override { return Add(Field::Kind::kList); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }
  bool key(std::string& key) override {
    key_ = key;
    CountLines();
    return true;
  }
  bool parse_error(size_t, const std::string&, const nlohmann::json::exception& error) override {
    const std::string cause = error.what();
    throw Refusal(*root_.file_ + " is not JSON: " + cause.substr(cause.find("] ") + 2));
  }

 private:
  static constexpr size_t kDeepest = 64;

  // The parser may have read one letter past the value.
  void CountLines() {
    const size_t at = in_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    for (; counted_ + 1 < at; ++counted_) line_ += text_[counted_] == '\n' ? 1 : 0;
  }

  bool Add(Field::Kind kind, Number number = 0, const std::string& text = "") {
    CountLines();
    Field* parent = open_.empty() ? nullptr : open_.back();
    const bool is_member = parent != nullptr && parent->Is(Field::Kind::kObject);
    const bool repeats = is_member && parent->Find(key_) != nullptr;
    Field& field = parent == nullptr ? root_ : parent->parts_.emplace_back();
    field.kind_ = kind;
    field.file_ = root_.file_;
    field.line_ = line_;
    field.number_ = number;
    field.text_ = text;
    if (is_member) {
      field.key_ = key_;
      field.path_ = parent == &root_ ? key_ : parent->path_ + "." + key_;
    } else if (parent != nullptr) {
      field.path_ = absl::StrCat(parent->path_, "[", parent->parts_.size() - 1, "]");
    }
    if (repeats) field.Refuse("is given twice");
    if (kind == Field::Kind::kList || kind == Field::Kind::kObject) open_.push_back(&field);
    if (open_.size() > kDeepest) field.Refuse("is nested too deeply");
    return true;
  }

  std::istringstream in_;
  std::string text_ = in_.str();
  size_t counted_ = 0;
  uint32_t line_ = 1;
  std::string key_;
  Field root_;
  std::vector<Field*> open_;
};

Field Field::Read(const std::string& file) { return Parse(Must(ReadFile(file)), file); }

Field Field::Parse(const std::string& text, const std::string& file) {
  return FieldReader(text, file).Read();
}

std::string Field::Quoted(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string Field::Json() const {
  std::vector<std::string> parts;
  parts.reserve(parts_.size());
  for (const Field& part : parts_) {
    parts.push_back((Is(Kind::kObject) ? Quoted(part.key_) + ": " : "") + part.Json());
  }
  switch (kind_) {
    case Kind::kNull:
      return "null";
    case Kind::kBool:
      return Bool() ? "true" : "false";
    case Kind::kNumber:
      return number_ == std::trunc(number_) ? Spell(number_)
                                            : nlohmann::json(static_cast<double>(number_)).dump();
    case Kind::kText:
      return Quoted(text_);
    case Kind::kList:
      return "[" + absl::StrJoin(parts, ", ") + "]";
    default:
      return "{" + absl::StrJoin(parts, ", ") + "}";
  }
}

std::string Field::Document() const {
  std::vector<std::string> lines;
  for (const Field& member : Members()) {
    const auto item = [](std::string* out, const Field& part) { *out += "\n    " + part.Json(); };
    lines.push_back("  " + Quoted(member.key_) + ": " +
                    (member.key_ == "arguments"
                         ? "[" + absl::StrJoin(member.Items(), ",", item) + "\n  ]"
                         : member.Json()));
  }
  return "{\n" + absl::StrJoin(lines, ",\n") + "\n}\n";
}

void Field::MoveTo(const Field& place, const std::string& path) {
  file_ = place.file_;
  line_ = place.line_;
  path_ = path;
  for (Field& part : parts_) {
    part.MoveTo(place, Is(Kind::kList) ? absl::StrCat(path, "[", &part - parts_.data(), "]")
                       : path.empty()  ? part.key_
                                       : path + "." + part.key_);
  }
}

Field& Field::Become(const std::string& json) {
  Field value = Parse(json, *file_);
  value.key_ = key_;
  value.MoveTo(*this, path_);
  return *this = std::move(value);
}

Field& Field::Set(const std::string& key, const std::string& json) {
  if (Find(key) != nullptr) return At(key).Become(json);
  Field& member = parts_.emplace_back();
  member.key_ = key;
  member.MoveTo(*this, path_.empty() ? key : path_ + "." + key);
  return member.Become(json);
}

Field& Field::Append(const std::string& json) {
  Field& item = parts_.emplace_back();
  item.MoveTo(*this, absl::StrCat(path_, "[", parts_.size() - 1, "]"));
  return item.Become(json);
}

void Field::Erase(std::string_view key) {
  std::erase_if(parts_, [&](const Field& member) { return member.key_ == key; });
}

void Field::Refuse(const std::string& problem) const {
  throw Refusal(
      absl::StrCat(*file_, ":", line_, ": ", path_.empty() ? "the case" : path_, " ", problem));
}

void Field::Expect(Kind kind) const {
  constexpr const char* kNames[] = {"null", "true or false", "a number",
                                    "text", "a list",        "an object"};
  if (kind_ == kind) return;
  const std::string wanted = kNames[static_cast<int>(kind)];
  Refuse(Is(Kind::kNull) ? "is not filled in; it must be " + wanted
                         : "must be " + wanted + ", not " + kNames[static_cast<int>(kind_)]);
}

bool Field::Bool() const {
  Expect(Kind::kBool);
  return number_ != 0;
}

Number Field::NumberOf(const ElementType& type) const {
  Number value = number_;
  if (text_ == "nan" || text_ == "inf" || text_ == "-inf") {
    value = std::stold(text_);
  } else if (!Is(Kind::kBool)) {
    Expect(Kind::kNumber);
  }
  if (!type.Holds(value)) {
    Refuse("is " + Spell(value) + ", which " + std::string(type.name) + " cannot hold");
  }
  return value;
}

uint64_t Field::Count() const {
  Expect(Kind::kNumber);
  if (!TypeOf('u', 64)->Holds(number_)) {
    Refuse("must be a whole number from 0 up, not " + Spell(number_));
  }
  return static_cast<uint64_t>(number_);
}

const std::string& Field::Text() const {
  Expect(Kind::kText);
  return text_;
}

std::string Field::File() const { return std::filesystem::path(*file_).parent_path() / Text(); }

const std::vector<Field>& Field::Items() const {
  Expect(Kind::kList);
  return parts_;
}

const std::vector<Field>& Field::Members() const {
  Expect(Kind::kObject);
  return parts_;
}

const Field* Field::Find(std::string_view key) const {
  const auto found = std::ranges::find(Members(), key, &Field::key_);
  return found == parts_.end() ? nullptr : &*found;
}

const Field& Field::Get(std::string_view key) const {
  const Field* member = Find(key);
  if (member == nullptr) Refuse("lacks \"" + std::string(key) + '"');
  return *member;
}

void Field::Allow(const std::vector<std::string>& keys) const {
  for (const Field& member : Members()) {
    if (member.key_ != "comment" && std::ranges::count(keys, member.key_) == 0) {
      member.Refuse("has no meaning here" + Suggestion(member.key_, keys));
    }
  }
}

std::string Suggestion(const std::string& wrong, const std::vector<std::string>& names) {
  const auto distance = [&](const std::string& name) {
    return EditDistance(absl::AsciiStrToLower(wrong), absl::AsciiStrToLower(name));
  };
  const auto nearest = std::ranges::min_element(names, {}, distance);
  if (nearest == names.end()) return "";
  if (distance(*nearest) <= (wrong.size() + 1) / 3) return "; did you mean " + *nearest + "?";
  return "; the choices are " + absl::StrJoin(names, ", ");
}

}  // namespace npusan::operators
