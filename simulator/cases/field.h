// A value in a case file, which knows where it stands so that a message can name it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "simulator/cases/element_type.h"

namespace npusan::operators {

// Every accessor refuses a value of another kind.
class Field {
 public:
  enum class Kind : uint8_t { kNull, kBool, kNumber, kText, kList, kObject };

  static Field Read(const std::string& file);
  // As if `file` held `text`.
  static Field Parse(const std::string& text, const std::string& file);
  // `text` as a string of JSON.
  static std::string Quoted(const std::string& text);

  bool Is(Kind kind) const { return kind_ == kind; }
  const std::string& key() const { return key_; }
  const std::string& path() const { return path_; }  // Such as "arguments[2].shape".
  const std::string& file() const { return *file_; }
  uint32_t line() const { return line_; }

  bool Bool() const;
  // Also takes true, false, "nan", "inf" and "-inf".
  Number NumberOf(const ElementType& type) const;
  uint64_t Count() const;
  const std::string& Text() const;
  // The text as a file's name, which is relative to the case.
  std::string File() const;
  const std::vector<Field>& Items() const;
  const std::vector<Field>& Members() const;

  const Field* Find(std::string_view key) const;
  const Field& Get(std::string_view key) const;
  // Refuses any other key but "comment".
  void Allow(const std::vector<std::string>& keys) const;

  // On one line. `Document` has a line for each member and for each of the "arguments".
  std::string Json() const;
  std::string Document() const;

  // These complete a case. What is given as JSON takes the line of this field, and a field keeps
  // its own. Each returns the new value, and may move the other parts.
  Field& Become(const std::string& json);
  Field& Set(const std::string& key, const std::string& json);
  Field& Append(const std::string& json);
  Field& Append(Field item) { return parts_.emplace_back(std::move(item)); }
  void Erase(std::string_view key);
  Field& At(std::string_view key) { return const_cast<Field&>(Get(key)); }
  std::vector<Field>& parts() { return parts_; }

  [[noreturn]] void Refuse(const std::string& problem) const;

 private:
  friend class FieldReader;

  void Expect(Kind kind) const;
  void MoveTo(const Field& place, const std::string& path);

  Kind kind_ = Kind::kNull;
  std::shared_ptr<const std::string> file_;
  std::string key_;
  std::string path_;
  uint32_t line_ = 1;
  Number number_ = 0;
  std::string text_;
  std::vector<Field> parts_;
};

// "; did you mean X?" if one of `names` is near `wrong`, and otherwise a list of them.
std::string Suggestion(const std::string& wrong, const std::vector<std::string>& names);

}  // namespace npusan::operators
