#include "recorder/hooks/capture/capture.h"

#include <array>
#include <bit>
#include <chrono>
#include <memory>
#include <utility>

#include "recorder/captured_launch.h"
#include "recorder/hooks/capture/memory_ledger.h"
#include "recorder/hooks/originals.h"
#include "recorder/hooks/process_state.h"
#include "recorder/hooks/streams.h"

namespace npusan::recorder {
namespace {

using Block = CapturedLaunch::Block;

constexpr std::chrono::seconds kLongestWait(60);

// From CaptureInputs to CaptureOutputs.
constinit thread_local CapturedLaunch* current = nullptr;

template <typename Message>
auto WordsOf(const Message& message) {
  return std::bit_cast<std::array<uint64_t, sizeof(Message) / 8>>(message);
}

// An empty `error` says that the inputs, or after them the outputs, are complete.
void SendProgress(std::string_view error) {
  Send(MessageHeader::kCaseProgress, {}, error);
  WakeCollector();
}

std::vector<std::pair<uint32_t, uint32_t>> ParametersOf(const Kernel& kernel, uint32_t bytes) {
  auto parameters = kernel.places;
  if (!parameters.empty() || kernel.argument_bytes) return parameters;
  // The vendor's build puts this address ahead of the source's parameters.
  const bool has_sync_address =
      !kernel.parameters.empty() && kernel.parameters[0].kind == Parameter::kSyncAddress;
  for (uint32_t at = has_sync_address ? 8 : 0; at < bytes; at += 8) {
    parameters.emplace_back(at, std::min(8U, bytes - at));
  }
  return parameters;
}

void AddPointees(const MemoryLedger& ledger, std::string_view bytes, CapturedLaunch& launch) {
  CapturedLaunch::ForEachWord(bytes, [&](size_t, uint64_t address) {
    const auto extent = ledger.Find(address);
    if (extent && launch.BlockAt(address) == CapturedLaunch::kNone) {
      launch.blocks.push_back({extent->begin, extent->end});
    }
  });
}

// An argument's own size is the tightest bound. Tensors that overlap become one block.
void FindBlocks(const MemoryLedger& ledger, const LaunchFacts& facts, CapturedLaunch& launch) {
  std::multimap<uint64_t, Block> found;
  for (size_t index = 0; index < launch.parameters.size(); ++index) {
    const uint64_t address = launch.AddressIn(index);
    const auto extent = ledger.Find(address);
    if (!extent || launch.InlineDataOf(index)) continue;
    Block block{extent->begin, extent->end};
    for (const LaunchFacts::Fact& fact : facts.facts) {
      if (fact.kind > LaunchFacts::kWorkspace ||
          fact.position * 8 != launch.parameters[index].first)
        continue;
      if (fact.value != 0) block = {address, std::min(address + fact.value, extent->end)};
      block.is_workspace = fact.kind == LaunchFacts::kWorkspace;
    }
    if (block.begin == address) block.argument = index;
    found.emplace(block.begin, block);
  }
  for (const auto& [begin, block] : found) {
    if (launch.blocks.empty() || launch.blocks.back().end <= begin) launch.blocks.push_back(block);
    Block& last = launch.blocks.back();
    last.end = std::max(last.end, block.end);
    if (last.begin == begin) last.argument = std::min(last.argument, block.argument);
  }
  for (size_t index = 0; index < launch.parameters.size(); ++index) {
    AddPointees(ledger, launch.InlineDataOf(index).value_or(launch.BytesOf(index)), launch);
  }
}

void SendLaunch(const Kernel& kernel, uint32_t blocks, const CapturedLaunch& launch) {
  const CapturedLaunch::Head head{blocks,
                                  kernel.cores.cubes,
                                  kernel.cores.vectors,
                                  kernel.tiling_key.has_value(),
                                  kernel.tiling_key.value_or(0),
                                  kernel.auto_sync ? *kernel.auto_sync : CapturedLaunch::kNone,
                                  kernel.symbol.size(),
                                  launch.parameters.size()};
  std::vector<uint64_t> pairs;
  for (const auto& [offset, size] : launch.parameters) pairs.insert(pairs.end(), {offset, size});
  for (const auto [address, data] : launch.arguments.placeholders) {
    pairs.insert(pairs.end(), {address, data});
  }
  Send(MessageHeader::kCaseLaunch, {WordsOf(head), pairs}, kernel.symbol + launch.arguments.bytes);
}

// Returns the first piece of the contents, or nothing if they cannot be read.
std::optional<std::string> SendContents(uint64_t index, Block block) {
  constexpr uint64_t kPieceBytes = 8 << 20;
  std::string first;
  for (uint64_t at = block.begin; at < block.end; at += kPieceBytes) {
    std::string piece(std::min(kPieceBytes, block.end - at), '\0');
    if (!runtime::CopyToHost(piece, reinterpret_cast<void*>(at))) return std::nullopt;
    Send(MessageHeader::kCaseBytes, {std::span(&index, 1)}, piece);
    if (at == block.begin) first = std::move(piece);
  }
  return first;
}

}  // namespace

void CaptureInputs(const Recording& recording, const Kernel& kernel,
                   const KernelArguments& arguments, uint32_t parameter_bytes,
                   const LaunchFacts& facts) {
  SharedMemory& shared = *recording.shared;
  void* const stream = recording.launch.stream;
  if (IsStoredInGraph(stream) || shared.capture.matched++ != shared.controls.skip) return;
  if (!Drains(stream, kLongestWait)) {
    return SendProgress("the tasks ahead of it in its stream did not end within 60 s");
  }
  auto launch = std::make_unique<CapturedLaunch>();
  *launch = {arguments, ParametersOf(kernel, parameter_bytes)};
  const MemoryLedger ledger = *Locked<MemoryLedger>();
  FindBlocks(ledger, facts, *launch);
  SendLaunch(kernel, recording.launch.blocks, *launch);
  // Reading a table may add blocks.
  for (size_t index = 0; index < launch->blocks.size(); ++index) {
    const Block block = launch->blocks[index];
    std::vector<uint64_t> unwritten;
    for (const auto part : ledger.Unwritten({block.begin, block.end})) {
      unwritten.insert(unwritten.end(), {part.begin - block.begin, part.end - part.begin});
    }
    Send(MessageHeader::kCaseBlock, {WordsOf(block), unwritten});
    const auto start = SendContents(index, block);
    if (!start) return SendProgress("the runtime refused to read the memory of an argument");
    AddPointees(ledger, *start, *launch);
  }
  SendProgress("");
  current = launch.release();
}

void CaptureOutputs(const Recording& recording, int32_t status) {
  const std::unique_ptr<CapturedLaunch> launch(std::exchange(current, nullptr));
  if (launch == nullptr) return;
  if (status != 0) return SendProgress("the runtime refused the launch");
  if (!Drains(recording.launch.stream, kLongestWait)) {
    return SendProgress("the launch did not end within 60 s");
  }
  for (size_t index = 0; index < launch->blocks.size(); ++index) {
    if (launch->blocks[index].is_workspace == 0 && !SendContents(index, launch->blocks[index])) {
      return SendProgress("the runtime refused to read its outputs");
    }
  }
  SendProgress("");
}

}  // namespace npusan::recorder
