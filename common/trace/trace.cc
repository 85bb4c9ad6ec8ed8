#include "common/trace/trace.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "common/system/files.h"
#include "common/trace/frames.h"
#include "proto/trace.pb.h"

namespace npusan {
namespace {

class Loader {
 public:
  explicit Loader(Trace& trace) : trace_(trace) {}

  // False if the frame's contents make no sense.
  bool AddFrame(const std::string& contents) {
    message_.Clear();
    if (!message_.ParseFromString(contents)) return false;
    ++frames_;
    columns_ = &trace_.frames.emplace_back();
    columns_->reserve(contents.size());
    return std::ranges::all_of(message_.chunks(), [&](const auto& chunk) { return Add(chunk); });
  }

  void Finish() {
    if (unknown_ != 0) {
      trace_.gaps.push_back(absl::StrCat(unknown_, " records of a newer npusan were skipped"));
    }
    vendor::AddLoweredSites(trace_.record_sites, trace_.sites);
    if (!trace_.exit_status) KeepUnbrokenCalls();
    std::ranges::stable_sort(trace_.calls, {}, &HostCall::entry_number);
    const auto key = [](const InstructionChunk& c) {
      return std::tuple(c.launch, c.core, c.number);
    };
    if (!std::ranges::is_sorted(trace_.chunks, {}, key)) {
      std::ranges::stable_sort(trace_.chunks, {}, key);
    }
  }

 private:
  bool Add(const proto::Chunk& chunk) {
    switch (chunk.kind_case()) {
      case proto::Chunk::kStack:
        return AddStack(chunk.stack());
      case proto::Chunk::kSite:
        return AddSite(chunk.site());
      case proto::Chunk::kText:
        trace_.texts.push_back(chunk.text().value());
        return chunk.text().id() + 1 == trace_.texts.size();
      case proto::Chunk::kChip:
        return AddChip(chunk.chip());
      case proto::Chunk::kKernel:
        return AddKernel(chunk.kernel());
      case proto::Chunk::kCalls:
        return AddCalls(chunk.calls());
      case proto::Chunk::kInstructions: {
        const proto::Instructions& run = chunk.instructions();
        const size_t start = columns_->size();
        columns_->append(run.columns());
        trace_.chunks.push_back(
            {run.launch(), run.core(), run.number(), std::string_view(*columns_).substr(start)});
        return true;
      }
      case proto::Chunk::kSource: {
        RecordedSource& source = trace_.sources[chunk.source().file()];
        source.digest = chunk.source().digest();
        source.line_digests[chunk.source().line()] = chunk.source().line_digest();
        if (!chunk.source().text().empty()) source.text = chunk.source().text();
        return true;
      }
      case proto::Chunk::kLabel:
        trace_.label = chunk.label();
        return true;
      case proto::Chunk::kLoss:
        trace_.gaps.push_back(chunk.loss().cause());
        return true;
      case proto::Chunk::kEnd:
        if (chunk.end().frames() != frames_ || trace_.exit_status) return false;
        trace_.exit_status = chunk.end().exit_status();
        return true;
      default:
        ++unknown_;
        return true;
    }
  }

  bool AddStack(const proto::Stack& stack) {
    std::vector<Frame>& frames = trace_.stacks.emplace_back();
    std::string user_lines, all_lines;
    for (const proto::Frame& frame : stack.frames()) {
      frames.push_back(
          {frame.function(), frame.file(), frame.line(), frame.column(), frame.library()});
      const std::string line = absl::StrCat(frame.file(), ":", frame.line(), ":",
                                            frame.line() == 0 ? frame.function() : "", "\n");
      (frame.library() ? all_lines : user_lines) += line;
    }
    const std::string& key = user_lines.empty() ? all_lines : user_lines;
    place_of_stack_.push_back(places_.try_emplace(key, places_.size()).first->second);
    return stack.id() + 1 == trace_.stacks.size();
  }

  bool AddSite(const proto::Site& message) {
    if (message.id() != trace_.sites.size() || message.stack() >= trace_.stacks.size())
      return false;
    Site site{.id = message.id(),
              .operand_count = message.operands(),
              .frames = trace_.stacks[message.stack()],
              .place = place_of_stack_[message.stack()]};
    if (message.has_instruction()) site.instruction = FindInstruction(message.instruction());
    if (message.has_call()) site.call = FindCall(message.call());
    for (int i = 0; i < std::min<int>(message.types_size(), site.types.size()); ++i) {
      if (message.types(i) >= kTypeCount) site.instruction = nullptr;
      site.types[i] = static_cast<Type>(message.types(i) % kTypeCount);
    }
    // A newer writer may add operands, but never drops one.
    const size_t needed = site.instruction != nullptr ? site.instruction->operands.size()
                          : site.call != nullptr      ? kFirstArgument + site.call->arguments.size()
                                                      : 0;
    if (site.operand_count < needed) return false;
    if (message.has_record()) {
      const proto::VendorRecord& record = message.record();
      if (auto known = vendor::RecordSite::Of(site, record.layout(), record.type())) {
        site.record = &trace_.record_sites.emplace_back(*std::move(known));
      }
    }
    trace_.sites.push_back(&trace_.site_storage.emplace_back(site));
    return true;
  }

  bool AddChip(const proto::Chip& message) {
    trace_.chip_name = message.name();
    trace_.chip = Chip{message.architecture(), message.cube_cores(), message.vector_cores()};
    std::copy_n(message.capacity().begin(), std::min<size_t>(message.capacity_size(), kSpaceCount),
                trace_.chip->capacity.begin());
    return true;
  }

  bool AddKernel(const proto::Kernel& kernel) {
    trace_.kernels[kernel.id()] = {kernel.name(),
                                   kernel.probed(),
                                   kernel.cubes_per_block(),
                                   kernel.vectors_per_block(),
                                   static_cast<KernelInfo::AutoSync>(kernel.auto_sync()),
                                   kernel.probe_layout()};
    return kernel.cubes_per_block() <= 1 && kernel.vectors_per_block() <= 2;
  }

  bool AddCalls(const proto::Calls& run) {
    ColumnDecoder decoder;
    decoder.Start(run.columns());
    for (ColumnDecoder::Event event; decoder.Next(event);) {
      if (event.site >= trace_.sites.size() || event.operand_count < kFirstArgument ||
          event.operand_count != trace_.sites[event.site]->operand_count) {
        return false;
      }
      std::vector<uint64_t>& words = RoomFor(event.operand_count + event.list.size());
      const uint64_t* operands = words.data() + words.size();
      words.insert(words.end(), event.operands, event.operands + event.operand_count);
      words.insert(words.end(), event.list.begin(), event.list.end());
      trace_.calls.push_back({trace_.sites[event.site], run.process(), run.thread(), operands,
                              std::span(operands + event.operand_count, event.list.size())});
    }
    return !decoder.malformed();
  }

  std::vector<uint64_t>& RoomFor(size_t words) {
    auto& blocks = trace_.call_words;
    if (blocks.empty() || blocks.back().capacity() - blocks.back().size() < words) {
      blocks.emplace_back().reserve(std::max<size_t>(words, 1 << 14));
    }
    return blocks.back();
  }

  // Threads reach the file at different times, so a cut file may lack a wait of one thread and
  // hold later calls of another. Calls after the first missing number would give false findings.
  void KeepUnbrokenCalls() {
    std::vector<bool> seen(2 * trace_.calls.size() + 2);
    for (const HostCall& call : trace_.calls) {
      for (const uint64_t number : {call.entry_number(), call.return_number()}) {
        if (number < seen.size()) seen[number] = true;
      }
    }
    const uint64_t missing = std::find(seen.begin() + 1, seen.end(), false) - seen.begin();
    std::erase_if(trace_.calls,
                  [&](const HostCall& call) { return call.return_number() > missing; });
  }

  Trace& trace_;
  proto::Trace message_;
  std::string* columns_ = nullptr;
  uint64_t frames_ = 0;
  uint64_t unknown_ = 0;
  absl::flat_hash_map<std::string, uint32_t> places_;
  std::vector<uint32_t> place_of_stack_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Trace>> Trace::Open(const std::filesystem::path& path) {
  const auto file = ReadFile(path);
  if (!file.ok()) return file.status();
  auto trace = Parse(*file);
  if (trace.ok()) return trace;
  return absl::Status(trace.status().code(),
                      absl::StrCat(path.string(), " ", trace.status().message()));
}

absl::StatusOr<std::unique_ptr<Trace>> Trace::Parse(std::string_view file) {
  auto reader = FrameReader::Open(file);
  if (!reader.ok()) return reader.status();
  auto trace = std::make_unique<Trace>();
  trace->file_bytes = file.size();
  Loader loader(*trace);
  bool sound = true;
  for (std::string contents; sound && reader->Next(contents);) sound = loader.AddFrame(contents);
  if (!sound || reader->is_damaged()) {
    trace->gaps.emplace_back("the trace is damaged, and what follows the damage was not read");
  } else if (!trace->exit_status || reader->is_cut()) {
    trace->gaps.emplace_back("the trace is cut short");
  }
  loader.Finish();
  return trace;
}

const KernelInfo& Trace::KernelOf(const HostCall& launch) const {
  static const KernelInfo unknown{"an unknown kernel"};
  const auto found = launch.list.empty() ? kernels.end() : kernels.find(launch.list[0]);
  return found == kernels.end() ? unknown : found->second;
}

std::span<const InstructionChunk> Trace::ChunksOf(uint64_t launch) const {
  const auto found = std::ranges::equal_range(chunks, launch, {}, &InstructionChunk::launch);
  return {found.begin(), found.end()};
}

void EventCursor::Start(std::span<const Site* const> sites,
                        std::span<const InstructionChunk> chunks) {
  sites_ = sites;
  chunks_ = chunks;
  next_chunk_ = 0;
  has_gap_ = false;
  decoder_.Start({});
}

bool EventCursor::StartChunk() {
  const bool has_more = next_chunk_ < chunks_.size();
  has_gap_ |= decoder_.malformed() || (has_more && chunks_[next_chunk_].number != next_chunk_);
  if (has_gap_ || !has_more) return false;
  decoder_.Start(chunks_[next_chunk_++].columns);
  return true;
}

}  // namespace npusan
