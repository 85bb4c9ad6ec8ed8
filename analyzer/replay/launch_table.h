// All launches of a replay, in 16 bytes each.
//
// A long run repeats a few launches with the same kernel and arguments, so a row names a shared
// description and adds only what differs. A whole Launch exists while it runs. It stays for good,
// at one address, once a checker may have kept a pointer to it.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyzer/event.h"

namespace npusan {

class LaunchTable {
 public:
  uint32_t size() const { return rows_.size(); }
  // Copies the launch and its arguments, and returns its number. `call` is the index of the call
  // that submitted it, or that executed its graph.
  uint32_t Add(const Launch& launch, uint32_t call);
  Launch At(uint32_t number) const;
  uint32_t CallOf(uint32_t number) const { return rows_[number - 1].call; }

  // The result is valid until Close(), and for good if Keep() is called for it before that.
  Launch& Open(uint32_t number);
  void Close(uint32_t number);
  Launch& Keep(uint32_t number);

 private:
  struct Description {
    Launch launch;
    std::vector<Argument> arguments;
  };
  struct Row {
    uint32_t description;
    uint32_t call;
    uint64_t records;
  };
  struct Whole {
    Launch launch;
    bool is_kept = false;
  };

  std::deque<Description> descriptions_;
  absl::flat_hash_map<size_t, uint32_t> by_hash_;  // The latest description with each hash.
  std::deque<Row> rows_;
  std::unordered_map<uint32_t, Whole> wholes_;  // By number.
};

}  // namespace npusan
