// What a checker reports. Standard types only, because plug-ins include this.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyzer/event.h"
#include "common/trace/gap.h"

namespace npusan {

enum class Severity : uint8_t { kWarning, kError };

// A kind of finding. It is told from others by its address, so define each as a constant.
struct Kind {
  std::string_view checker;
  std::string_view name;
  Severity severity;
  // A finding is dropped if the same places have one of this kind, which says more.
  const Kind* yields_to = nullptr;
};

// A set of small numbers.
class IdSet {
 public:
  void Add(uint32_t id) {
    if (id >= present_.size()) present_.resize(id + 1);
    present_[id] = true;
  }
  void Add(const IdSet& other) {
    for (const uint32_t id : other.Sorted()) Add(id);
  }
  std::vector<uint32_t> Sorted() const {
    std::vector<uint32_t> ids;
    for (uint32_t id = 0; id < present_.size(); ++id) {
      if (present_[id]) ids.push_back(id);
    }
    return ids;
  }

 private:
  std::vector<bool> present_;
};

// The SIMT threads that a finding concerns.
struct ThreadSet {
  struct Example {
    uint64_t block;
    uint64_t thread;
    std::array<uint64_t, 3> grid_size;
    std::array<uint64_t, 3> block_size;
  };

  void Add(const Actor& actor) {
    constexpr size_t kMostExamples = 2;
    uint32_t& known = lanes[uint64_t{actor.launch->number} << 32 | actor.core << 8 | actor.warp];
    uint32_t added = actor.lanes & ~known;
    known |= added;
    count += std::popcount(added);
    for (; added != 0 && examples.size() < kMostExamples; added &= added - 1) {
      examples.push_back({actor.core, actor.warp * uint64_t{32} + std::countr_zero(added),
                          actor.launch->grid, actor.launch->threads});
    }
  }

  uint64_t count = 0;
  std::vector<Example> examples;                 // The first ones.
  std::unordered_map<uint64_t, uint32_t> lanes;  // By launch, block and warp.
};

struct Location {
  std::string role;  // Such as "written here".
  const Site* site;
};

// The bytes that a finding is about, as first seen.
struct Extent {
  Space space = Space::kNone;
  std::string buffer;  // Such as "a 256-byte allocation".
  uint64_t address = 0;
  int64_t offset = 0;  // From the start of the buffer.
  uint64_t size = 0;
  uint64_t buffer_size = 0;  // 0 if there is no buffer, or if it is a whole on-chip memory.
};

// Bytes that one site read.
struct Reading {
  const Site* site;
  Space space;
  Range range;
};

// Where in an application a finding was seen. Each list is in the order of first sight.
struct Scope {
  std::vector<uint32_t> ranks;
  std::vector<uint64_t> tiling_keys;
  std::vector<uint32_t> arguments;  // Positions among the kernel's, from 1.
  std::vector<std::string> tests;
  std::vector<uint32_t>
      calls;  // The index of each call that saw it. The lists below come from these.
  std::vector<std::string> operators;
  std::vector<std::string> ranges;
  std::vector<uint32_t> steps;
};

// One bug, however often it happened.
struct Finding {
  static constexpr size_t kMostLocations = 12;

  const Kind* kind = nullptr;
  std::string message;  // One plain sentence.
  std::string fix;
  std::optional<Extent> extent;
  std::vector<Location> locations;
  uint64_t count = 0;
  IdSet vector_cores;
  IdSet cube_cores;
  IdSet launches;
  // The finding is dropped if another fault explains all of these. See Findings::Explain.
  std::vector<Reading> depends_on;
  // What Findings::Report was first called with. They identify the finding in a baseline.
  std::array<const Site*, 2> sites{};
  IdSet blocks;
  ThreadSet threads;
  Scope scope;  // Replay fills this in.
  // Findings of one kind that have the same cause are shown as one. Any number but 0 names a cause.
  // The first of them with the highest rank gives the message and the fix, which must cover all.
  uint64_t cause = 0;
  uint32_t rank = 0;

  // The caller of Findings::Report describes a finding once, when this is true.
  bool is_new() const { return count == 1; }

  // Asked instead of is_new(), it lets the occurrence with the highest rank describe the finding.
  bool Outranks(uint32_t own_rank) {
    if (!is_new() && own_rank <= rank) return false;
    rank = own_rank;
    locations.clear();
    return true;
  }

  void Affects(const Actor& actor) {
    if (actor.launch == nullptr) return;
    if (actor.lanes != 0) threads.Add(actor);
    launches.Add(actor.launch->number);
    if (actor.core == Actor::kNoCore) return;
    const LaunchShape& shape = actor.launch->shape;
    blocks.Add(shape.BlockOf(actor.core));
    (shape.KindOf(actor.core) == CoreKind::kVector ? vector_cores : cube_cores)
        .Add(shape.IndexOf(actor.core));
  }

  // One reading for each site is enough.
  void DependOn(const Reading& reading) {
    const auto same = [&](const Reading& old) { return old.site == reading.site; };
    if (std::none_of(depends_on.begin(), depends_on.end(), same)) depends_on.push_back(reading);
  }

  // Adds a location, unless the finding has that place in that role already.
  void Cite(std::string_view role, const Site* site) {
    if (site == nullptr || locations.size() == kMostLocations) return;
    const auto same = [&](const Location& old) {
      return old.site->place == site->place && old.role == role;
    };
    if (std::none_of(locations.begin(), locations.end(), same)) {
      locations.push_back({std::string(role), site});
    }
  }
};

class Findings {
 public:
  virtual ~Findings() = default;

  // Counts one occurrence in the finding of this kind at the place of `site`, or at the two places
  // in either order. The result stays valid.
  virtual Finding& Report(const Kind& kind, const Actor& actor, const Site* site,
                          const Site* other = nullptr) = 0;
  // Says that a reported fault, such as a race, accounts for whatever a reading saw.
  virtual void Explain(const Reading& reading) = 0;
  // Says that something could not be checked, which makes the check incomplete.
  virtual void NoteGap(const Gap& gap) = 0;
};

}  // namespace npusan
