#include "analyzer/wording.h"

#include <algorithm>

#include "analyzer/text.h"

namespace npusan {
namespace {

std::string FileName(const Frame& frame) { return frame.file.substr(frame.file.rfind('/') + 1); }

std::string Where(const Frame& frame) {
  return frame.line == 0 ? FileName(frame) : Cat(FileName(frame), ":", frame.line);
}

// Outermost first.
std::vector<const Frame*> UserFrames(const Site& site) {
  std::vector<const Frame*> frames;
  for (auto it = site.frames.rbegin(); it != site.frames.rend(); ++it) {
    if (!it->library) frames.push_back(&*it);
  }
  return frames;
}

// The two sites' frames in the innermost function that both pass through. Null if one has no frame
// of the user's.
std::pair<const Frame*, const Frame*> Parting(const Site& a, const Site& b) {
  const std::vector<const Frame*> first = UserFrames(a), second = UserFrames(b);
  if (first.empty() || second.empty()) return {};
  size_t depth = 0;
  while (depth + 1 < std::min(first.size(), second.size()) &&
         Where(*first[depth]) == Where(*second[depth])) {
    ++depth;
  }
  return {first[depth], second[depth]};
}

}  // namespace

const Frame* UserFrame(const Site& site) {
  const auto found = std::ranges::find(site.frames, false, &Frame::library);
  return found != site.frames.end() ? &*found : site.frames.empty() ? nullptr : site.frames.data();
}

std::string Where(const Site& site) {
  const Frame* frame = UserFrame(site);
  return frame == nullptr ? "an unknown line" : Where(*frame);
}

std::string Operation(const Site& site) {
  if (site.call != nullptr && site.call->role == CallInfo::Role::kLaunch) {
    return "the launch";
  }
  if (site.call != nullptr && site.call->call == Call::__sanitizer_report_access) {
    return "the program";
  }
  if (site.instruction == nullptr) return std::string(site.name());
  const Frame* user = UserFrame(site);
  if (user != nullptr && user != site.frames.data()) {
    const std::string& called = (user - 1)->function;
    if (!called.empty() && !called.starts_with("operator"))
      return called.substr(0, called.find('<'));
  }
  if (site.instruction->op == Op::npusan_load) return "a scalar load";
  if (site.instruction->op == Op::npusan_store) return "a scalar store";
  if (site.instruction->op == Op::npusan_load_uncached) return "ld_dev";
  if (site.instruction->op == Op::npusan_store_uncached) return "st_dev";
  if (site.instruction->op == Op::npusan_store_atomic) return "st_atomic";
  if (site.instruction->op == Op::npusan_simt_load) return "a load";
  if (site.instruction->op == Op::npusan_simt_store) return "a store";
  if (site.instruction->op == Op::npusan_simt_endless_poll) return "a loop";
  return std::string(site.name());
}

bool IsInHighLevelApi(const Site& site) {
  return std::ranges::any_of(site.frames, [](const Frame& frame) {
    return frame.library && frame.file.find("/adv_api/") != std::string::npos;
  });
}

bool AreInOneLibraryCall(const Site& a, const Site& b) {
  if (&a == &b || a.frames.empty() || b.frames.empty() || !a.frames[0].library) return false;
  const Frame &first = *UserFrame(a), &second = *UserFrame(b);
  return first.line == second.line && first == second;
}

std::string Between(const Site& earlier, const Site& later) {
  const auto [a, b] = Parting(earlier, later);
  if (a == nullptr) return "between the two";
  if (earlier.place == later.place) {
    // One site against itself: its line in the outermost file says more than one in a helper's.
    const std::string& file = UserFrames(later)[0]->file;
    return Cat("between one execution of ",
               Where(*std::ranges::find(later.frames, file, &Frame::file)), " and the next");
  }
  const bool goes_back = a->file == b->file && a->function == b->function && a->line > b->line;
  return Cat("between ", Where(*a), goes_back ? " and the next execution of " : " and ", Where(*b));
}

std::string Before(const Site& earlier, const Site& later) {
  const auto [a, b] = Parting(earlier, later);
  return a == nullptr || Where(*a) == Where(*b) ? Where(later) : Where(*b);
}

bool IsAbove(const Site& a, const Site& b) {
  return std::ranges::lexicographical_compare(UserFrames(a), UserFrames(b), {}, &Frame::line,
                                              &Frame::line);
}

uint64_t CauseNamed(const std::string& name) { return std::hash<std::string>()(name) | 1; }

std::string CoreName(const Launch& launch, uint32_t core) {
  return Cat(NameOf(launch.shape.KindOf(core)), " core ", launch.shape.IndexOf(core));
}

std::string_view Verb(AccessKind kind) {
  constexpr std::array<std::string_view, 4> kVerbs{"reads", "writes", "updates",
                                                   "atomically updates"};
  return kVerbs[Index(kind)];
}

std::string_view Participle(AccessKind kind) {
  constexpr std::array<std::string_view, 4> kWords{"read", "written", "updated",
                                                   "updated atomically"};
  return kWords[Index(kind)];
}

std::string Count(uint64_t number, std::string_view singular, std::string_view plural) {
  std::string noun(number == 1 || plural.empty() ? singular : plural);
  return Cat(number, " ", noun, number != 1 && plural.empty() ? "s" : "");
}

std::string Ranges(const std::vector<uint32_t>& sorted) {
  constexpr int kMostRanges = 8;
  std::string text;
  for (size_t first = 0, end = 0, ranges = 0; first < sorted.size(); first = end, ++ranges) {
    if (ranges == kMostRanges) return Cat(text, " and ", sorted.size() - first, " more");
    for (end = first + 1; end < sorted.size() && sorted[end] == sorted[end - 1] + 1;) ++end;
    text += Cat(first == 0 ? "" : ", ", sorted[first]);
    if (end > first + 1) text += Cat("-", sorted[end - 1]);
  }
  return text;
}

std::string Sized(uint64_t bytes, const std::string& noun) {
  const std::string digits = std::to_string(bytes);
  const bool starts_with_vowel =
      digits[0] == '8' ||
      (digits.size() % 3 == 2 && (digits.starts_with("11") || digits.starts_with("18")));
  return Cat(starts_with_vowel ? "an " : "a ", digits, "-byte ", noun);
}

std::string Describe(const Buffer& buffer) {
  constexpr std::array<const char*, 5> kNouns{"allocation", "block of pinned host memory", "region",
                                              "UB array", "buffer"};
  return Sized(buffer.range.size(), kNouns[Index(buffer.kind)]);
}

Extent ExtentOf(Space space, const Buffer* buffer, Range bytes) {
  const uint64_t start = buffer != nullptr     ? buffer->range.begin
                         : space == Space::kGm ? bytes.begin
                                               : 0;
  const std::string name = buffer != nullptr     ? Describe(*buffer)
                           : space == Space::kGm ? "no allocation"
                                                 : std::string(NameOf(space));
  const uint64_t address = bytes.begin - (buffer != nullptr ? buffer->shift : 0);
  return {space,        name,
          address,      static_cast<int64_t>(bytes.begin - start),
          bytes.size(), buffer != nullptr ? buffer->range.size() : 0};
}

Extent ExtentOf(Space space, const Placement& placement, Range bytes) {
  if (placement.bound != Placement::Bound::kTensor) return ExtentOf(space, placement.buffer, bytes);
  return {space,
          Sized(placement.bounds.size(), std::string(NameOf(space)) + " tensor"),
          bytes.begin - placement.shift,
          static_cast<int64_t>(bytes.begin - placement.bounds.begin),
          bytes.size(),
          placement.bounds.size()};
}

void CiteLifetime(const Buffer* buffer, Finding& finding) {
  if (buffer == nullptr) return;
  finding.Cite("freed", buffer->freed);
  finding.Cite(buffer->kind == Buffer::Kind::kRegion   ? "reported"
               : buffer->kind == Buffer::Kind::kOnChip ? "set aside"
                                                       : "allocated",
               buffer->allocated);
}

void CiteLaunch(const Actor& actor, Finding& finding) {
  if (actor.launch != nullptr) finding.Cite("launched", actor.launch->site);
}

}  // namespace npusan
