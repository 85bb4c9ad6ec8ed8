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

  bool Is(Kind kind) const { return kind_ == kind; }
  const std::string& key() const { return key_; }
  const std::string& path() const { return path_; }  // Such as "arguments[2].shape".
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

  [[noreturn]] void Refuse(const std::string& problem) const;

 private:
  friend class FieldReader;

  void Expect(Kind kind) const;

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
