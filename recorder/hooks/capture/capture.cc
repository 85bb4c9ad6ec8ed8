#include "recorder/hooks/capture/capture.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <memory>
#include <utility>

#include "recorder/hooks/capture/memory_ledger.h"
#include "recorder/hooks/originals.h"
#include "recorder/hooks/process_state.h"
#include "recorder/hooks/streams.h"

namespace npusan::recorder {
namespace {

using std::to_string;

constexpr std::chrono::seconds kLongestWait(60);
// Blocks up to this size may be tables of addresses.
constexpr uint64_t kLargestTable = 1 << 16;

void Append(std::string& list, const std::string& item, std::string_view separator = ", ") {
  list.append(list.empty() ? "" : separator).append(item);
}

std::string Hex(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  }
  return text;
}

std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    const bool is_plain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
    quoted += is_plain ? std::string(1, letter) : "\\u00" + Hex({&letter, 1});
  }
  return quoted + '"';
}

uint64_t WordAt(std::string_view bytes, size_t offset) {
  uint64_t word = 0;
  bytes.copy(reinterpret_cast<char*>(&word), sizeof word, offset);
  return word;
}

std::optional<std::string> ReadDevice(Extent extent) {
  std::string bytes(extent.end - extent.begin, '\0');
  if (!runtime::CopyToHost(bytes, reinterpret_cast<void*>(extent.begin))) return std::nullopt;
  return bytes;
}

// Device memory that the launch can reach.
struct Block {
  Extent extent;
  std::string name;
  std::optional<size_t> argument;  // The first that points to its start.
  bool is_workspace = false;
  std::vector<Extent> unwritten;
  std::string contents;
  bool has_changed = false;
};

class Case {
 public:
  Case(CaptureControls& controls, const Kernel& kernel, uint32_t blocks, KernelArguments arguments,
       uint32_t parameter_bytes)
      : controls_(controls),
        kernel_(kernel),
        launch_blocks_(blocks),
        arguments_(std::move(arguments)),
        places_(kernel.places) {
    if (!places_.empty() || kernel.argument_bytes) return;
    // The vendor's build puts this address ahead of the source's parameters.
    const bool has_sync_address =
        !kernel.parameters.empty() && kernel.parameters[0].kind == Parameter::kSyncAddress;
    for (uint32_t at = has_sync_address ? 8 : 0; at < parameter_bytes; at += 8) {
      places_.emplace_back(at, std::min(8U, parameter_bytes - at));
    }
  }

  bool SaveInputs(const LaunchFacts& facts) {
    const MemoryLedger ledger = *Locked<MemoryLedger>();
    FindBlocks(ledger, facts);
    // Reading a table may add blocks.
    for (size_t index = 0; index < blocks_.size(); ++index) {
      auto contents = ReadDevice(blocks_[index].extent);
      if (!contents) return Fail("the runtime refused to read the memory of an argument");
      if (contents->size() <= kLargestTable) AddPointees(ledger, *contents);
      Block& block = blocks_[index];
      block.contents = *std::move(contents);
      block.unwritten = ledger.Unwritten(block.extent);
      block.name = block.argument ? "arg" + to_string(*block.argument) : "block" + to_string(index);
      if (!Save(block.name + ".bin", block.contents)) return false;
    }
    for (size_t index = 0; index < places_.size(); ++index) {
      const auto data = InlineDataOf(index);
      if (data && !Save(InlineFileOf(index), *data)) return false;
    }
    return Save("case.json", Json());
  }

  bool SaveOutputs() {
    for (Block& block : blocks_) {
      if (block.is_workspace) continue;
      const auto contents = ReadDevice(block.extent);
      if (!contents) return Fail("the runtime refused to read its outputs");
      block.has_changed = *contents != block.contents;
      if (block.has_changed && !Save(block.name + ".expected.bin", *contents)) return false;
    }
    return Save("case.json", Json());
  }

  bool Fail(const std::string& reason) {
    reason.copy(controls_.error, sizeof controls_.error - 1);
    return false;
  }

 private:
  std::string_view BytesOf(size_t index) const {
    const auto [offset, size] = places_[index];
    return std::string_view(arguments_.bytes)
        .substr(std::min<size_t>(offset, arguments_.bytes.size()), size);
  }

  std::optional<std::string_view> InlineDataOf(size_t index) const {
    const auto found = std::ranges::find(arguments_.placeholders, places_[index].first,
                                         &Placeholder::address_offset);
    if (found == arguments_.placeholders.end()) return std::nullopt;
    return arguments_.DataOf(*found);
  }

  std::string InlineFileOf(size_t index) const {
    return index + 1 == places_.size() ? "tiling.bin" : "arg" + to_string(index) + ".bin";
  }

  const Block* BlockAt(uint64_t address) const {
    const auto found = std::ranges::find_if(
        blocks_, [&](const Block& block) { return block.extent.Holds(address); });
    return found == blocks_.end() ? nullptr : &*found;
  }

  // An argument's own size is the tightest bound. Tensors that overlap become one block.
  void FindBlocks(const MemoryLedger& ledger, const LaunchFacts& facts) {
    std::vector<Block> found;
    for (size_t index = 0; index < places_.size(); ++index) {
      const uint64_t address = WordAt(BytesOf(index), 0);
      const auto extent = BytesOf(index).size() == 8 ? ledger.Find(address) : std::nullopt;
      if (!extent || InlineDataOf(index)) continue;
      Block& block = found.emplace_back(Block{*extent});
      for (const LaunchFacts::Fact& fact : facts.facts) {
        if (fact.kind > LaunchFacts::kWorkspace || fact.position * 8 != places_[index].first)
          continue;
        block.is_workspace = fact.kind == LaunchFacts::kWorkspace;
        if (fact.value != 0) block.extent = {address, std::min(address + fact.value, extent->end)};
      }
      if (block.extent.begin == address) block.argument = index;
    }
    std::ranges::stable_sort(found, {}, [](const Block& block) { return block.extent.begin; });
    for (Block& block : found) {
      if (blocks_.empty() || blocks_.back().extent.end <= block.extent.begin) {
        blocks_.push_back(std::move(block));
        continue;
      }
      Block& last = blocks_.back();
      last.extent.end = std::max(last.extent.end, block.extent.end);
      if (!last.argument && last.extent.begin == block.extent.begin) last.argument = block.argument;
    }
    for (size_t index = 0; index < places_.size(); ++index) {
      AddPointees(ledger, InlineDataOf(index).value_or(BytesOf(index)));
    }
  }

  void AddPointees(const MemoryLedger& ledger, std::string_view bytes) {
    for (size_t at = 0; at + 8 <= bytes.size(); at += 8) {
      const uint64_t address = WordAt(bytes, at);
      const auto extent = ledger.Find(address);
      if (extent && BlockAt(address) == nullptr) blocks_.push_back({*extent});
    }
  }

  std::string Reference(uint64_t address) const {
    const Block& block = *BlockAt(address);
    return R"("in": )" + Quoted(block.name) + R"(, "offset": )" +
           to_string(address - block.extent.begin);
  }

  std::string Pointers(std::string_view bytes) const {
    std::string list;
    for (size_t at = 0; bytes.size() <= kLargestTable && at + 8 <= bytes.size(); at += 8) {
      if (BlockAt(WordAt(bytes, at)) == nullptr) continue;
      Append(list, R"({"at": )" + to_string(at) + ", " + Reference(WordAt(bytes, at)) + "}");
    }
    return list.empty() ? "" : R"(, "pointers": [)" + list + "]";
  }

  std::string JsonOf(const Block& block) const {
    std::string unwritten;
    for (const auto [begin, end] : block.unwritten) {
      Append(unwritten,
             "[" + to_string(begin - block.extent.begin) + ", " + to_string(end - begin) + "]");
    }
    return R"({"name": )" + Quoted(block.name) + R"(, "file": )" + Quoted(block.name + ".bin") +
           (unwritten.empty() ? "" : R"(, "unwritten": [)" + unwritten + "]") +
           Pointers(block.contents) +
           (block.has_changed ? R"(, "expected": )" + Quoted(block.name + ".expected.bin") : "") +
           "}";
  }

  std::string JsonOfArgument(size_t index) const {
    if (const auto data = InlineDataOf(index)) {
      return R"({"file": )" + Quoted(InlineFileOf(index)) + Pointers(*data) + "}";
    }
    const std::string_view bytes = BytesOf(index);
    const Block* block = bytes.size() == 8 ? BlockAt(WordAt(bytes, 0)) : nullptr;
    if (block == nullptr) return R"({"hex": )" + Quoted(Hex(bytes)) + Pointers(bytes) + "}";
    return block->argument == index ? JsonOf(*block) : "{" + Reference(WordAt(bytes, 0)) + "}";
  }

  std::string Json() const {
    std::string fields, arguments, memory;
    const auto add = [&](std::string_view name, const std::string& value) {
      Append(fields, "  " + Quoted(name) + ": " + value, ",\n");
    };
    add("symbol", Quoted(kernel_.symbol));
    add("blocks", to_string(launch_blocks_));
    if (kernel_.tiling_key) add("tiling_key", to_string(*kernel_.tiling_key));
    if (const auto [cubes, vectors] = kernel_.cores; kernel_.cores.known()) {
      add("kernel_type", Quoted(cubes == 0     ? "vector"
                                : vectors == 0 ? "cube"
                                : vectors == 1 ? "mix-1-1"
                                               : "mix"));
    }
    if (kernel_.auto_sync) add("auto_sync", *kernel_.auto_sync ? "true" : "false");
    const auto last = places_.empty() ? std::nullopt : InlineDataOf(places_.size() - 1);
    const bool has_tiling = last && Pointers(*last).empty();
    for (size_t index = 0; index + (has_tiling ? 1 : 0) < places_.size(); ++index) {
      Append(arguments, "\n    " + JsonOfArgument(index), ",");
    }
    add("arguments", "[" + arguments + "\n  ]");
    for (const Block& block : blocks_) {
      if (!block.argument) Append(memory, "\n    " + JsonOf(block), ",");
    }
    if (!memory.empty()) add("memory", "[" + memory + "\n  ]");
    if (has_tiling) add("tiling", Quoted("tiling.bin"));
    return "{\n" + fields + "\n}\n";
  }

  // The files hold the program's data, so only their owner may read them.
  bool Save(const std::string& name, std::string_view contents) {
    mkdir(controls_.folder, 0700);
    const std::string path = controls_.folder + ("/" + name);
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    std::FILE* stream = file < 0 ? nullptr : fdopen(file, "w");
    if (stream != nullptr) {
      const bool is_whole =
          std::fwrite(contents.data(), 1, contents.size(), stream) == contents.size();
      if (std::fclose(stream) == 0 && is_whole) return true;
    }
    return Fail("cannot write " + path + ": " + std::strerror(errno));
  }

  CaptureControls& controls_;
  Kernel kernel_;
  uint32_t launch_blocks_;
  KernelArguments arguments_;
  std::vector<std::pair<uint32_t, uint32_t>> places_;  // Each parameter's offset and size.
  std::vector<Block> blocks_;
};

// From CaptureInputs to CaptureOutputs.
constinit thread_local Case* current = nullptr;

}  // namespace

void CaptureInputs(const Recording& recording, const Kernel& kernel,
                   const KernelArguments& arguments, uint32_t parameter_bytes,
                   const LaunchFacts& facts) {
  CaptureControls& controls = recording.shared->capture;
  void* const stream = recording.launch.stream;
  if (IsStoredInGraph(stream) || controls.matched++ != recording.shared->controls.skip) return;
  auto taken =
      std::make_unique<Case>(controls, kernel, recording.launch.blocks, arguments, parameter_bytes);
  if (!Drains(stream, kLongestWait)) {
    taken->Fail("the tasks ahead of it in its stream did not end");
  } else if (taken->SaveInputs(facts)) {
    controls.state = CaptureControls::kHasInputs;
    current = taken.release();
  }
}

void CaptureOutputs(const Recording& recording, int32_t status) {
  const std::unique_ptr<Case> taken(std::exchange(current, nullptr));
  if (taken == nullptr) return;
  if (status != 0) {
    taken->Fail("the runtime refused the launch");
  } else if (!Drains(recording.launch.stream, kLongestWait)) {
    taken->Fail("the launch did not end");
  } else if (taken->SaveOutputs()) {
    recording.shared->capture.state = CaptureControls::kHasOutputs;
  }
}

}  // namespace npusan::recorder
