// A trace in memory. Host calls are decoded; instructions stay compressed until a cursor reads
// them.
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/trace/frame_store.h"
#include "common/trace/trace_writer.h"
#include "common/vendor/lowering.h"

namespace npusan {

struct HostCall {
  const Site* site;
  uint32_t process;
  uint32_t thread;
  const uint64_t* operands;
  std::span<const uint64_t> list;

  // Calls take a shared counter at entry and at return.
  uint64_t entry_number() const { return operands[kEntryNumber]; }
  uint64_t return_number() const { return operands[kReturnNumber]; }
  int32_t status() const { return static_cast<int32_t>(operands[kStatus]); }
  bool is_launch() const {
    return site->call != nullptr && site->call->role == CallInfo::Role::kLaunch;
  }
  uint64_t operator[](size_t argument) const { return operands[kFirstArgument + argument]; }
};

struct InstructionChunk {
  uint64_t launch;
  uint32_t core;
  uint32_t number;
  const FrameStore::Frame* frame;
  uint32_t offset;  // Of its columns, in the frame's contents.
  uint32_t bytes;
  uint32_t events;

  // Valid until this thread asks for another chunk's.
  std::string_view columns() const { return frame->Contents().substr(offset, bytes); }
};

// Reads one core's events as they are stored.
class EventCursor {
 public:
  void Start(std::span<const Site* const> sites, std::span<const InstructionChunk> chunks);

  // Null at the end. `event` is valid until the next call.
  [[gnu::always_inline]] const Site* Next(ColumnDecoder::Event& event) {
    while (!decoder_.Next(event)) {
      if (!StartChunk()) return nullptr;
    }
    const Site* site = event.site < sites_.size() ? sites_[event.site] : nullptr;
    if (site == nullptr || site->operand_count != event.operand_count) {
      has_gap_ = true;
      return nullptr;
    }
    return site;
  }

  // Reading ended early, at a missing or malformed chunk.
  bool has_gap() const { return has_gap_; }
  size_t bytes_held() const { return decoder_.bytes_held(); }

 private:
  bool StartChunk();

  std::span<const Site* const> sites_;
  std::span<const InstructionChunk> chunks_;
  size_t next_chunk_ = 0;
  ColumnDecoder decoder_;
  bool has_gap_ = false;
};

// Reads one core's instructions in program order. Records of the vendor's are lowered on the way.
class InstructionCursor {
 public:
  void Start(std::span<const Site* const> sites, std::span<const InstructionChunk> chunks) {
    events_.Start(sites, chunks);
    is_lowering_ = false;
  }

  // Null at the end. `instruction` is valid until the next call, and its `info` is null if this
  // version does not know it.
  const Site* Next(Instruction& instruction) {
    if (is_lowering_) return lowering_.Next(events_, instruction);
    ColumnDecoder::Event event;
    const Site* site = events_.Next(event);
    if (site == nullptr) return nullptr;
    if (site->record != nullptr) [[unlikely]] {
      is_lowering_ = true;
      lowering_.Start(*site, event.operands);
      return lowering_.Next(events_, instruction);
    }
    instruction = {site->instruction, site->types, event.operands, event.list};
    return site;
  }

  bool has_gap() const { return events_.has_gap(); }
  size_t bytes_held() const { return events_.bytes_held(); }

 private:
  EventCursor events_;
  bool is_lowering_ = false;
  vendor::Lowering lowering_;
};

struct Trace {
  static absl::StatusOr<std::unique_ptr<Trace>> Open(const std::filesystem::path& path);
  // The error is a predicate, such as "is not an npusan trace".
  static absl::StatusOr<std::unique_ptr<Trace>> Parse(std::string file);

  const KernelInfo& KernelOf(const HostCall& launch) const;
  // The chunks of one launch, by core and then in order.
  std::span<const InstructionChunk> ChunksOf(uint64_t launch) const;

  std::string label;
  std::map<std::string, RecordedSource> sources;  // By the path that frames have.
  std::string chip_name;
  std::optional<Chip> chip;
  // By id. Those that the vendor's records are lowered to come after those of the file.
  std::vector<const Site*> sites;
  std::vector<std::string> texts;
  std::map<uint64_t, KernelInfo> kernels;
  std::vector<HostCall> calls;  // By entry number.
  std::vector<InstructionChunk> chunks;
  // Empty if the file lacks its end.
  std::optional<uint32_t> exit_status;
  // Why the trace holds less than the program did, each as a clause.
  std::vector<std::string> gaps;
  uint64_t file_bytes = 0;
  uint32_t version = 0;  // Of the format. A newer one may have fields that were skipped.

  // What the views above point into.
  std::deque<Site> site_storage;
  std::deque<vendor::RecordSite> record_sites;
  std::deque<std::vector<Frame>> stacks;
  std::deque<std::vector<uint64_t>> call_words;
  std::string file;
  FrameStore frames;
};

}  // namespace npusan
