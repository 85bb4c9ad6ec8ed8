// The mstx marks that describe a PyTorch operator. Header only, because the hooks use it too.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace npusan {

struct AtenMark {
  enum class Kind : uint8_t { kBegin, kEnd, kTensor };

  static std::optional<AtenMark> Parse(std::string_view text) {
    constexpr std::string_view kPrefix = "memscope-aten-";
    if (!text.starts_with(kPrefix)) return std::nullopt;
    text.remove_prefix(kPrefix.size());
    if (text.starts_with("b:")) return AtenMark{Kind::kBegin, text.substr(2)};
    if (text.starts_with("e:")) return AtenMark{Kind::kEnd, text.substr(2)};
    if (text.starts_with("ac:")) return AtenMark{Kind::kTensor, text.substr(3)};
    return std::nullopt;
  }

  // `key` ends in its equals sign. Empty if the mark lacks it.
  std::string_view Field(std::string_view key) const {
    const size_t at = fields.find(key);
    if (at == std::string_view::npos) return {};
    const std::string_view rest = fields.substr(at + key.size());
    return rest.substr(0, rest.find(';'));
  }
  uint64_t Number(std::string_view key) const {
    const std::string_view digits = Field(key);
    uint64_t number = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return number;
  }

  // Without the module that all have: "aten.add.Tensor".
  std::string_view name() const { return WithoutModule(Field("name=")); }
  uint64_t address() const { return Number("ptr="); }
  uint64_t bytes() const { return Number("tensor_size="); }
  bool is_output() const { return Field("is_output=") == "True" || Field("is_write=") == "True"; }
  bool is_on_device() const { return !Field("device=").starts_with("cpu"); }

  static std::string_view WithoutModule(std::string_view name) {
    constexpr std::string_view kModule = "torch._ops.";
    return name.substr(name.starts_with(kModule) ? kModule.size() : 0);
  }

  Kind kind;
  std::string_view fields;
};

}  // namespace npusan
