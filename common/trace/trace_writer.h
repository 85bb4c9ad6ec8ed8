// Writes a trace, a frame at a time.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "common/isa/chip.h"
#include "common/trace/bundle.h"
#include "common/trace/kernel_info.h"
#include "common/trace/site.h"
#include "common/trace/sources.h"

namespace npusan {

namespace proto {
class Chunk;
}

// What all the vendor's records from one site have in common.
struct RecordOrigin {
  std::string_view layout;
  uint32_t type;
  uint64_t file;
  uint64_t line;
  uint64_t pc;
};

class TraceWriter {
 public:
  // `sink` gets the bytes of the file in order, the header first.
  explicit TraceWriter(std::function<void(std::string_view)> sink);
  TraceWriter(const TraceWriter&) = delete;
  TraceWriter& operator=(const TraceWriter&) = delete;

  // Each of these returns an id, and the same one for the same arguments.
  uint32_t AddStack(std::span<const Frame> frames);
  uint32_t AddInstructionSite(uint32_t op, Types types, uint32_t operands, uint32_t stack,
                              uint32_t argument = 0);
  uint32_t AddCallSite(uint32_t call, uint32_t operands, uint32_t stack);
  uint32_t AddRecordSite(const RecordOrigin& origin, uint32_t words, uint32_t stack);
  uint32_t AddText(std::string_view text);

  // From now on, notes the digests of the user's lines that stacks cite, and with `embed` the text
  // of their files.
  void NoteSources(bool embed) { embeds_sources_ = embed; }
  void AddLabel(const std::string& label);
  void AddChip(std::string_view name, const Chip& chip);
  void AddKernel(uint32_t id, const KernelInfo& kernel);
  // These two take what `events` holds, and do nothing if it is empty.
  void AddCalls(uint32_t process, uint32_t thread, ColumnEncoder& events);
  void AddInstructions(uint64_t launch, uint32_t core, uint32_t number, ColumnEncoder& events);
  // Into a bundle. CoreWriter chooses between this and AddInstructions().
  void AddShortCore(uint64_t launch, uint32_t core, uint32_t events, const Tape& tape) {
    bundler_.Add(launch, core, events, tape);
  }
  void AddLoss(const std::string& cause);

  // Puts all that was added into the file.
  void Flush();
  void Finish(uint32_t exit_status, uint32_t signal = 0,
              const std::vector<std::string>& trusted_programs = {});

 private:
  void Add(const proto::Chunk& chunk);
  void AddBundle(std::string index, std::string columns);
  void EndFrame();
  void AddSource(const Frame& frame);
  // Gives `definition`, a part of `chunk`, the next id unless an equal one was added before.
  template <typename Definition>
  uint32_t Intern(proto::Chunk& chunk, Definition& definition, uint32_t& count);

  std::function<void(std::string_view)> sink_;
  Bundler bundler_{std::bind_front(&TraceWriter::AddBundle, this)};
  std::string frame_;
  uint64_t frames_ = 0;
  // The bytes of the file, and those that a reader counts against its two limits.
  uint64_t written_ = 0;
  uint64_t decompressed_ = 0;
  uint64_t held_ = 0;
  absl::flat_hash_map<std::string, uint32_t> ids_;
  uint32_t stacks_ = 0;
  uint32_t sites_ = 0;
  uint32_t texts_ = 0;
  std::optional<bool> embeds_sources_;  // Empty if sources are not noted.
  std::map<std::string, std::optional<SourceText>> sources_;
};

}  // namespace npusan
