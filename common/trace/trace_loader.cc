// Trace::Parse: reads a file's definitions, and notes where its calls and instructions are.
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/trace/bundle.h"
#include "common/trace/frames.h"
#include "common/trace/limits.h"
#include "common/trace/reasons.h"
#include "common/trace/trace.h"
#include "proto/trace.pb.h"

namespace npusan {
namespace {

// The first release wrote only the status that a shell gives.
uint32_t SignalOf(const proto::End& end) {
  constexpr uint32_t kKilled = 128, kLastSignal = 64;
  if (end.has_signal()) return end.signal();
  return end.exit_status() - kKilled <= kLastSignal ? end.exit_status() - kKilled : 0;
}

// Calls visit(number, integer, bytes) for the fields of a message, until it returns false. Unlike
// the generated parser, this copies nothing. Returns whether it got to the end.
template <typename Visit>
bool ForEachField(std::string_view message, Visit&& visit) {
  using Wire = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(message.data()),
                                            static_cast<int>(message.size()));
  while (in.CurrentPosition() < static_cast<int>(message.size())) {
    const uint32_t tag = in.ReadTag();
    const Wire::WireType type = Wire::GetTagWireType(tag);
    const bool has_bytes = type == Wire::WIRETYPE_LENGTH_DELIMITED;
    uint64_t integer = 0;
    if (tag == 0 || !(has_bytes || type == Wire::WIRETYPE_VARINT ? in.ReadVarint64(&integer)
                                                                 : Wire::SkipField(&in, tag))) {
      return false;
    }
    const std::string_view bytes = message.substr(in.CurrentPosition(), has_bytes ? integer : 0);
    if (has_bytes && (bytes.size() != integer || !in.Skip(static_cast<int>(integer)))) return false;
    if (!visit(Wire::GetTagFieldNumber(tag), integer, bytes)) return false;
  }
  return true;
}

class Loader {
 public:
  explicit Loader(Trace& trace)
      : trace_(trace), room_(limits::kHeldBytes + limits::kBytesPerByte * trace.file.size()) {
    trace.packed.most_room = room_;
  }

  // False if the frame's contents make no sense, or pass a limit.
  bool AddFrame(std::string_view compressed, std::string& contents) {
    ++frames_;
    contents_ = contents;
    const auto unpack = [compressed] {
      std::string again;
      DecompressFrame(compressed, again);
      return again;
    };
    frame_ = &trace_.packed.Add(unpack, limits::kFrameBytes);
    const size_t before = trace_.index.size();
    const bool is_sound = ForEachField(contents, [&](int field, uint64_t, std::string_view chunk) {
      if (!Hold(limits::kHeldBytesPerChunk)) return false;
      return field != proto::Trace::kChunksFieldNumber || Add(chunk);
    });
    if (trace_.index.size() != before) trace_.packed.Offer(*frame_, contents);
    return is_sound;
  }

  // Not empty if a limit was passed.
  const std::string& refusal() const { return refusal_; }

  void Finish() {
    if (unknown_ != 0) {
      trace_.gaps.push_back(reason::kNewerRecords(unknown_));
    }
    vendor::AddLoweredSites(trace_.record_sites, trace_.sites);
    if (!trace_.exit_status) KeepUnbrokenCalls();
    const auto launch_of = [](const IndexEntry& entry) { return entry.first.launch; };
    if (!std::ranges::is_sorted(trace_.index, {}, launch_of)) {
      std::ranges::stable_sort(trace_.index, {}, launch_of);
    }
  }

 private:
  bool IsWithin(uint64_t limit, uint64_t value, absl::string_view what) {
    if (value > limit) refusal_ = absl::StrCat("has ", value, " ", what, "; the limit is ", limit);
    return value <= limit;
  }
  bool Hold(uint64_t bytes) {
    return IsWithin(room_, held_ += bytes,
                    "or more bytes of calls, definitions and chunks for its size");
  }

  bool Add(std::string_view chunk) {
    constexpr uint64_t kBytesOfDefinition = 256;
    std::optional<std::string_view> instructions, bundle;
    const bool is_sound = ForEachField(chunk, [&](int field, uint64_t, std::string_view bytes) {
      using Chunk = proto::Chunk;
      if (field == Chunk::kInstructionsFieldNumber) instructions = bytes;
      if (field == Chunk::kBundleFieldNumber) bundle = bytes;
      return (field != Chunk::kStackFieldNumber && field != Chunk::kSiteFieldNumber &&
              field != Chunk::kChipFieldNumber) ||
             IsWithin(limits::kDefinitionBytes, chunk.size(), "bytes in one definition");
    });
    if (!is_sound || trace_.exit_status) return false;
    if (instructions) return AddInstructions(*instructions);
    if (bundle) return Hold(kBytesOfDefinition) && AddBundle(*bundle);
    return Hold(kBytesOfDefinition + 2 * chunk.size()) &&
           message_.ParseFromArray(chunk.data(), static_cast<int>(chunk.size())) && Add(message_);
  }

  bool IsWithinLimits(ColumnDecoder::Size size) {
    return IsWithin(limits::kEvents, size.events, "events in one chunk") &&
           IsWithin(limits::kListItems, size.list_items, "list items in one chunk");
  }

  bool AddInstructions(std::string_view message) {
    using Fields = proto::Instructions;
    InstructionChunk chunk{.item = frame_};
    ColumnDecoder::Size size;
    const bool is_sound =
        ForEachField(message, [&](int field, uint64_t integer, std::string_view bytes) {
          if (field == Fields::kLaunchFieldNumber) {
            chunk.launch = integer;
          } else if (field == Fields::kCoreFieldNumber) {
            chunk.core = integer;
          } else if (field == Fields::kNumberFieldNumber) {
            chunk.number = integer;
          } else if (field == Fields::kColumnsFieldNumber) {
            size = ColumnDecoder::SizeOf(bytes);
            chunk.offset = bytes.data() - contents_.data();
            chunk.bytes = bytes.size();
          }
          return true;
        });
    if (!is_sound || !IsWithinLimits(size)) return false;
    trace_.index.push_back({chunk, 1, static_cast<uint32_t>(size.events)});
    return true;
  }

  bool AddBundle(std::string_view message) {
    std::string_view index = message.substr(0, 0), columns = index;
    const bool is_sound = ForEachField(message, [&](int field, uint64_t, std::string_view bytes) {
      if (field == proto::Bundle::kIndexFieldNumber) index = bytes;
      if (field == proto::Bundle::kColumnsFieldNumber) columns = bytes;
      return true;
    });
    const ColumnDecoder::Size rows = ColumnDecoder::SizeOf(index);
    const ColumnDecoder::Size size = ColumnDecoder::SizeOf(columns);
    if (!is_sound || !IsWithin(limits::kBundleBytes, message.size(), "bytes in one bundle") ||
        !IsWithinLimits(rows) || !IsWithinLimits(size) ||
        !IsWithin(limits::kBundleWords,
                  std::max(rows.events + rows.list_items, size.events + size.list_items),
                  "events and list items in one bundle") ||
        !Hold(rows.events * limits::kHeldBytesPerChunk)) {
      return false;
    }
    const auto place = [&](std::string_view part) {
      return std::pair(part.data() - contents_.data(), part.size());
    };
    const auto unpack = [frame = frame_, index = place(index), columns = place(columns)] {
      const std::string_view all = frame->Contents();
      return UnpackBundle(all.substr(index.first, index.second),
                          all.substr(columns.first, columns.second));
    };
    constexpr uint64_t kPatience = 1 << 20;
    const size_t before = trace_.index.size();
    if (AddRows(index, trace_.packed.Add(unpack, kPatience), size.events)) return true;
    trace_.index.resize(before);
    return false;
  }

  // False unless they account for all of the bundle's events.
  bool AddRows(std::string_view index, const PackedStore::Item& bundle, uint64_t events_left) {
    decoder_.Start(index);
    IndexEntry* entry = nullptr;
    uint32_t number = 0;
    for (ColumnDecoder::Event row; decoder_.Next(row); ++number) {
      if (row.operand_count < kBundleOperands) return false;
      const uint64_t launch = row.operands[kBundleLaunch], events = row.operands[kBundleEvents];
      const auto core = static_cast<uint32_t>(row.operands[kBundleCore]);
      if (events == 0 || events > events_left) return false;
      events_left -= events;
      if (entry == nullptr || entry->first.launch != launch ||
          entry->first.core + entry->cores != core) {
        entry =
            &trace_.index.emplace_back(IndexEntry{{launch, core, 0, &bundle, number, 0, true}, 0});
      }
      ++entry->cores;
      entry->events += events;
    }
    return events_left == 0 && !decoder_.malformed();
  }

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
        trace_.gaps.push_back(reason::kRecordingLoss(chunk.loss().cause()));
        return true;
      case proto::Chunk::kEnd:
        if (chunk.end().frames() != frames_) return false;
        trace_.exit_status = chunk.end().exit_status();
        trace_.signal = SignalOf(chunk.end());
        for (const std::string& name : chunk.end().trusted_programs())
          trace_.trusted_programs.push_back(name);
        return true;
      default:
        ++unknown_;
        return true;
    }
  }

  bool AddStack(const proto::Stack& stack) {
    if (!IsWithin(limits::kStackFrames, stack.frames_size(), "frames in one call stack") ||
        !Hold(stack.frames_size() * sizeof(Frame))) {
      return false;
    }
    std::vector<Frame>& frames = trace_.stacks.emplace_back();
    std::string user_lines, all_lines;
    for (const proto::Frame& frame : stack.frames()) {
      // Version 0.1.0 knew the tensor interface by the name of its folder.
      const bool is_tensor_interface =
          frame.has_tensor_interface()
              ? frame.tensor_interface()
              : frame.library() && frame.file().find("/basic_api/") != std::string::npos;
      frames.push_back({frame.function(), frame.file(), frame.line(), frame.column(),
                        frame.library(), is_tensor_interface, frame.noinline()});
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
              .place = place_of_stack_[message.stack()],
              .code = message.has_call() ? message.call() : message.instruction()};
    site.argument = message.argument();
    for (const Frame& frame : site.frames) {
      site.uses_tensors |= frame.is_tensor_interface;
      site.is_in_noinline |= frame.is_noinline && !frame.library;
    }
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
      constexpr uint64_t kBytesOfLoweredSites = 2048;
      if (!Hold(kBytesOfLoweredSites)) return false;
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
    return IsWithin(limits::kCores, std::max(message.cube_cores(), message.vector_cores()),
                    "cores of one kind") &&
           IsWithin(limits::kCapacity, std::ranges::max(trace_.chip->capacity),
                    "bytes in one on-chip memory");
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

  // Views keep something for each call, so the limit counts calls although they stay encoded.
  bool AddCalls(const proto::Calls& message) {
    constexpr uint64_t kBytesOfCall = 40;
    const ColumnDecoder::Size size = ColumnDecoder::SizeOf(message.columns());
    if (!IsWithinLimits(size) || !Hold(size.events * kBytesOfCall + size.list_items * 8)) {
      return false;
    }
    CallLog::Run& run = trace_.call_log.runs.emplace_back(
        CallLog::Run{message.process(), message.thread(), message.columns()});
    std::vector<uint64_t>& least = run.least_entries;
    ColumnDecoder decoder;
    decoder.Start(run.columns);
    bool is_sound = size.events <= CallLog::kCallsPerPage || Hold(decoder.bytes_held());
    for (ColumnDecoder::Event event; is_sound && decoder.Next(event);) {
      is_sound = event.site < trace_.sites.size() && event.operand_count >= kFirstArgument &&
                 event.operand_count == trace_.sites[event.site]->operand_count &&
                 Hold((1 + event.operand_count) * 8);
      if (!is_sound) break;
      if (run.calls++ % CallLog::kCallsPerPage == 0) least.push_back(UINT64_MAX);
      least.back() = std::min(least.back(), event.operands[kEntryNumber]);
    }
    for (size_t page = least.size(); page-- > 1;) {
      least[page - 1] = std::min(least[page - 1], least[page]);
    }
    trace_.call_log.calls += run.calls;
    return is_sound && !decoder.malformed();
  }

  // Threads reach the file at different times, so a cut file may lack a wait of one thread and
  // hold later calls of another. Calls after the first missing number would give false findings.
  void KeepUnbrokenCalls() {
    std::vector<bool> seen(2 * trace_.call_log.calls + 2);
    trace_.ForEachCall([&](const HostCall& call) {
      for (const uint64_t number : {call.entry_number(), call.return_number()}) {
        if (number < seen.size()) seen[number] = true;
      }
    });
    trace_.call_log.last_return = std::find(seen.begin() + 1, seen.end(), false) - seen.begin();
  }

  Trace& trace_;
  const uint64_t room_;
  uint64_t held_ = 0;
  std::string refusal_;
  proto::Chunk message_;
  ColumnDecoder decoder_;
  PackedStore::Item* frame_ = nullptr;
  std::string_view contents_;
  uint64_t frames_ = 0;
  uint64_t unknown_ = 0;
  absl::flat_hash_map<std::string, uint32_t> places_;
  std::vector<uint32_t> place_of_stack_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Trace>> Trace::Parse(std::string file) {
  auto trace = std::make_unique<Trace>();
  trace->file = std::move(file);
  auto reader = FrameReader::Open(trace->file);
  if (!reader.ok()) return reader.status();
  trace->version = reader->version();
  Loader loader(*trace);
  bool is_sound = true;
  size_t bytes_after = 0;
  for (std::string contents; is_sound && reader->Next(contents);) {
    is_sound = loader.AddFrame(reader->frame(), contents);
    bytes_after = reader->rest().size();
  }
  if (!loader.refusal().empty()) return absl::ResourceExhaustedError(loader.refusal());
  const bool has_end = trace->exit_status.has_value();
  const bool has_its_length = reader->has_trailer() || (has_end && bytes_after >= Trailer().size());
  if (!is_sound || reader->is_damaged() || (has_its_length && has_end != reader->has_trailer())) {
    trace->gaps.push_back(reason::kTraceDamaged());
  } else if (!has_its_length) {
    trace->gaps.push_back(reason::kTraceCutShort());
  }
  loader.Finish();
  return trace;
}

}  // namespace npusan
