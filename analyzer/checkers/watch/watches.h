// The watched tensors of a trace, and their snapshots.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "analyzer/attribution/operators.h"
#include "common/trace/gap.h"

namespace npusan {

// A call that a watch or a snapshot was made for.
struct CitedCall {
  uint32_t index;
  const Site* site;
  uint32_t thread;
  uint64_t entry_number;
  std::string_view watch_name;  // If it is __sanitizer_watch.
};

struct Snapshot {
  uint32_t note;   // The index of that call.
  CitedCall call;  // It begins or ends the operator.
  bool is_after;
  uint64_t settled;  // All work whose call had returned by this number was done.
  uint64_t checksum;
  Range changed;  // Offsets that hold all that differs from the snapshot before.
};

struct WatchedTensor {
  // Some of the content, for the next snapshot.
  struct Part {
    uint32_t note;
    uint64_t offset;
    std::string bytes;
  };

  std::string name;  // "output 0 of Embed#2", or what the program called it.
  std::string key;   // "Embed:0", or the same. It is equal in every step and every run.
  Range range;
  uint32_t device = 0;
  const Site* origin = nullptr;  // The call that began the watch.
  DeclaredTensor declared;
  std::deque<Snapshot> snapshots;
  std::vector<Part> parts;
  Range changed;  // Since the last snapshot that is listed.
};

class Watches {
 public:
  explicit Watches(bool keeps_content = true) : keeps_content_(keeps_content) {}

  static bool AreIn(std::span<const Site* const> sites) {
    return HasCall(sites, Call::WatchNote) || HasCall(sites, Call::WatchRequestNote) ||
           HasCall(sites, Call::WatchMissNote);
  }

  // Takes each event after `operators` have. Returns the tensor that it adds a snapshot to, if any.
  const WatchedTensor* Follow(const HostEvent& event, const Operators& operators);
  // What was asked for and not watched.
  std::vector<Gap> Gaps() const;

  std::deque<WatchedTensor> tensors;
  uint64_t snapshots = 0;

 private:
  struct Request {
    std::string_view text;
    bool was_watched = false;
    bool lacked_output = false;
  };

  // The recorder makes a note inside the hook of the call that it cites, and so on that thread.
  const CitedCall* Cited(const HostCall& note, uint64_t entry_number);
  void Add(const calls::WatchNote& note, const CitedCall& origin, const Operators& operators);

  bool keeps_content_;
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, std::deque<CitedCall>> recent_;  // By thread.
  absl::flat_hash_map<uint64_t, WatchedTensor*> by_id_;
  std::map<uint64_t, Request> requests_;
  uint64_t busy_ = 0;
  uint64_t unreadable_ = 0;
};

// Puts a tensor's content together, for one snapshot after another.
class ContentReader {
 public:
  explicit ContentReader(const WatchedTensor& tensor) : tensor_(tensor) {}

  // Null if the trace has only its checksum.
  const std::string* Read(const Snapshot& snapshot);

 private:
  const WatchedTensor& tensor_;
  size_t next_part_ = 0;
  std::string bytes_;
};

}  // namespace npusan
