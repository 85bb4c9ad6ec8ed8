// What `record --profile` and `--watch` ask of the hooks. Header only, because those use it too.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/host/aten_mark.h"
#include "common/host/launch_facts.h"

namespace npusan {

constexpr char kProfileVariable[] = "NPUSAN_PROFILE";  // Not empty for yes.
constexpr char kWatchVariable[] = "NPUSAN_WATCH";      // Each request, ended by a new line.

// Why a snapshot that was asked for is not in the trace.
enum class WatchMiss : uint8_t { kBusyStream, kUnreadable, kNoOutput };

// "Add" for every operator of that name, or "Add#3" for the third in its process.
struct OperatorPattern {
  std::string name;
  uint64_t ordinal = 0;

  // A name without template arguments stands for all instances.
  bool Names(std::string_view other) const {
    return !name.empty() && (other == name || other.substr(0, other.find('<')) == name);
  }
  bool Fits(std::string_view other, uint64_t its_ordinal) const {
    return Names(other) && (ordinal == 0 || ordinal == its_ordinal);
  }
};

// START[:OUTPUT][,END][,full-content], or only full-content, for the ranges of npusan_watch().
struct WatchRequest {
  OperatorPattern start;
  std::optional<uint64_t> output;  // From 0.
  OperatorPattern end;
  bool keeps_content = false;

  static std::optional<WatchRequest> Parse(std::string_view text) {
    std::vector<std::string_view> parts = SplitOutsideBrackets(text);
    WatchRequest request;
    request.keeps_content = parts.back() == "full-content";
    if (request.keeps_content) parts.pop_back();
    if (parts.size() > 2 || text.find('\n') != std::string_view::npos) return std::nullopt;
    if (parts.empty()) return request;
    if (uint64_t output = 0; TakeNumber(parts[0], ':', output)) request.output = output;
    for (size_t i = 0; i < parts.size(); ++i) {
      OperatorPattern& pattern = i == 0 ? request.start : request.end;
      const bool is_numbered = TakeNumber(parts[i], '#', pattern.ordinal);
      pattern.name = AtenMark::WithoutModule(parts[i]);
      if (pattern.name.empty() || (is_numbered && pattern.ordinal == 0)) return std::nullopt;
    }
    return request;
  }

 private:
  static std::vector<std::string_view> SplitOutsideBrackets(std::string_view text) {
    std::vector<std::string_view> parts;
    size_t begin = 0;
    int depth = 0;
    for (size_t at = 0; at < text.size(); ++at) {
      depth += (text[at] == '<' || text[at] == '(') - (text[at] == '>' || text[at] == ')');
      if (text[at] != ',' || depth > 0) continue;
      parts.push_back(text.substr(begin, at - begin));
      begin = at + 1;
    }
    parts.push_back(text.substr(begin));
    return parts;
  }

  static bool TakeNumber(std::string_view& text, char separator, uint64_t& number) {
    const size_t at = text.rfind(separator);
    if (at == std::string_view::npos ||
        text.find_first_not_of("0123456789", at + 1) != std::string_view::npos ||
        std::from_chars(text.data() + at + 1, text.data() + text.size(), number).ec !=
            std::errc()) {
      return false;
    }
    text = text.substr(0, at);
    return true;
  }
};

// An argument of a launch, with what the kernel's metadata says of it.
struct LaunchTensor {
  uint64_t address = 0;
  uint32_t position = 0;
  uint64_t bytes = 0;  // 0 if unknown.
  LaunchFacts::Kind role = LaunchFacts::kTensor;

  static std::vector<LaunchTensor> AllOf(const LaunchFacts& launch) {
    std::vector<LaunchTensor> tensors;
    tensors.reserve(launch.arguments.size());
    for (const LaunchFacts::Argument& argument : launch.arguments) {
      LaunchTensor& tensor =
          tensors.emplace_back(LaunchTensor{argument.address, argument.position});
      for (const LaunchFacts::Fact& fact : launch.facts) {
        if (fact.kind > LaunchFacts::kPeerContext || fact.position != argument.position) continue;
        tensor.role = fact.kind;
        tensor.bytes = fact.value;
      }
    }
    return tensors;
  }
};

}  // namespace npusan
