// The latest writes to the flags of a SIMT launch.
//
// A poll reads the oldest value that its block may still see, and a newer one on each turn. So it
// ends at the first write that will do, however far the writers have got, and follows no later one.
// A thread sees all writes that were made before one that it has seen, and before its own last
// write or fence. So the run is still one that a single order of all accesses explains.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

namespace npusan::simulator {

class FlagLog {
 public:
  struct Write {
    uint64_t time;
    uint64_t before;  // What the flag held.
    uint32_t block;
  };
  // What a block has seen.
  struct Reader {
    uint32_t block = 0;
    uint64_t horizon = 0;  // It sees all writes up to this time.
    uint64_t acted = 0;    // When one of its threads last made a write or a fence.
  };
  struct Flag {
    const void* host;
    uint64_t bytes;
    bool is_in_ub;
  };

  uint64_t time() const { return time_; }
  // Call just before the write.
  void Add(const Flag& flag, uint64_t before, uint32_t block);
  // The writes that a block does not have to see. It reads the one before them.
  std::span<const Write> ReadOldest(const Flag& flag, Reader& reader) const;
  void ReadLatest(const Flag& flag, Reader& reader) const;

 private:
  struct History {
    uint64_t bytes = 0;
    uint64_t forgotten = 0;  // No write that it lacks is later than this.
    std::vector<Write> writes;
  };

  std::unordered_map<const void*, History> flags_;
  uint64_t time_ = 0;
  uint64_t forgotten_ = 0;
};

}  // namespace npusan::simulator
