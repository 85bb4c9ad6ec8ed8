#include "common/trace/trace_writer.h"

#include <google/protobuf/io/coded_stream.h>

#include "common/trace/frames.h"
#include "common/trace/limits.h"
#include "proto/trace.pb.h"

namespace npusan {
namespace {

// A frame ends once it holds this much. A reader decompresses a whole one to get at any chunk.
constexpr size_t kFrameBytes = 256 << 10;

// No less than what a reader counts for a chunk against limits::kHeldBytes.
uint64_t HeldBytes(const proto::Chunk& chunk) {
  constexpr uint64_t kPerChunk = 512, kPerDefinition = 4096, kPerFrame = 128, kPerCall = 320;
  if (chunk.has_instructions()) return kPerChunk;
  if (chunk.has_bundle()) {
    const uint64_t cores = ColumnDecoder::SizeOf(chunk.bundle().index()).events;
    return kPerChunk + cores * limits::kHeldBytesPerChunk;
  }
  const uint64_t copies = 2 * uint64_t{chunk.ByteSizeLong()};
  if (!chunk.has_calls()) return kPerDefinition + copies + kPerFrame * chunk.stack().frames_size();
  const ColumnDecoder::Size size = ColumnDecoder::SizeOf(chunk.calls().columns());
  ColumnDecoder decoder;
  decoder.Start(chunk.calls().columns());
  return kPerChunk + copies + decoder.bytes_held() + kPerCall * size.events +
         sizeof(uint64_t) * size.list_items;
}

// The least size of a file that may need `bytes` under a limit that starts at `allowance`.
uint64_t LeastFileBytes(uint64_t bytes, uint64_t allowance) {
  return bytes <= allowance ? 0 : (bytes - allowance) / limits::kBytesPerByte + 1;
}

}  // namespace

TraceWriter::TraceWriter(std::function<void(std::string_view)> sink) : sink_(std::move(sink)) {
  sink_(MakeHeader());
}

void TraceWriter::Add(const proto::Chunk& chunk) {
  if (frame_.size() >= kFrameBytes) EndFrame();
  // The key and the length of one more element of Trace.chunks.
  std::array<uint8_t, 11> head{proto::Trace::kChunksFieldNumber << 3 | 2};
  frame_.append(head.data(), google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(
                                 chunk.ByteSizeLong(), &head[1]));
  chunk.AppendToString(&frame_);
  held_ += HeldBytes(chunk);
}

template <typename Definition>
uint32_t TraceWriter::Intern(proto::Chunk& chunk, Definition& definition, uint32_t& count) {
  const auto [entry, is_new] = ids_.try_emplace(chunk.SerializeAsString(), count);
  if (is_new) {
    definition.set_id(count++);
    Add(chunk);
  }
  return entry->second;
}

uint32_t TraceWriter::AddStack(std::span<const Frame> frames) {
  proto::Chunk chunk;
  proto::Stack& stack = *chunk.mutable_stack();
  for (const Frame& frame : frames) {
    proto::Frame& added = *stack.add_frames();
    added.set_function(frame.function);
    added.set_file(frame.file);
    added.set_line(frame.line);
    added.set_column(frame.column);
    added.set_library(frame.library);
    if (frame.library) added.set_tensor_interface(frame.is_tensor_interface);
    added.set_noinline(frame.is_noinline);
    if (embeds_sources_ && !frame.library && frame.line != 0) AddSource(frame);
  }
  return Intern(chunk, stack, stacks_);
}

void TraceWriter::AddSource(const Frame& frame) {
  const auto [entry, is_new] = sources_.try_emplace(frame.file);
  if (is_new) entry->second = SourceText::Read(frame.file);
  if (!entry->second) return;
  proto::Chunk chunk;
  proto::Source& source = *chunk.mutable_source();
  source.set_file(frame.file);
  source.set_digest(entry->second->digest());
  source.set_line(frame.line);
  source.set_line_digest(entry->second->LineDigest(frame.line));
  if (!ids_.try_emplace(chunk.SerializeAsString()).second) return;
  if (is_new && *embeds_sources_) source.set_text(entry->second->Joined());
  Add(chunk);
}

void TraceWriter::AddLabel(const std::string& label) {
  proto::Chunk chunk;
  chunk.set_label(label);
  if (!label.empty()) Add(chunk);
}

uint32_t TraceWriter::AddInstructionSite(uint32_t op, Types types, uint32_t operands,
                                         uint32_t stack, uint32_t argument) {
  proto::Chunk chunk;
  proto::Site& site = *chunk.mutable_site();
  site.set_instruction(op);
  site.set_argument(argument);
  site.set_operands(operands);
  site.set_stack(stack);
  for (const Type type : types) site.add_types(Index(type));
  return Intern(chunk, site, sites_);
}

uint32_t TraceWriter::AddCallSite(uint32_t call, uint32_t operands, uint32_t stack) {
  proto::Chunk chunk;
  proto::Site& site = *chunk.mutable_site();
  site.set_call(call);
  site.set_operands(operands);
  site.set_stack(stack);
  return Intern(chunk, site, sites_);
}

uint32_t TraceWriter::AddRecordSite(const RecordOrigin& origin, uint32_t words, uint32_t stack) {
  proto::Chunk chunk;
  proto::Site& site = *chunk.mutable_site();
  proto::VendorRecord& record = *site.mutable_record();
  record.set_layout(std::string(origin.layout));
  record.set_type(origin.type);
  record.set_file(origin.file);
  record.set_line(origin.line);
  record.set_pc(origin.pc);
  site.set_operands(words);
  site.set_stack(stack);
  return Intern(chunk, site, sites_);
}

uint32_t TraceWriter::AddText(std::string_view text) {
  proto::Chunk chunk;
  chunk.mutable_text()->set_value(std::string(text));
  return Intern(chunk, *chunk.mutable_text(), texts_);
}

void TraceWriter::AddChip(std::string_view name, const Chip& chip) {
  proto::Chunk chunk;
  proto::Chip& added = *chunk.mutable_chip();
  added.set_name(std::string(name));
  added.set_architecture(chip.architecture);
  added.set_cube_cores(chip.cube_cores);
  added.set_vector_cores(chip.vector_cores);
  added.mutable_capacity()->Add(chip.capacity.begin(), chip.capacity.end());
  Add(chunk);
}

void TraceWriter::AddKernel(uint32_t id, const KernelInfo& kernel) {
  proto::Chunk chunk;
  proto::Kernel& added = *chunk.mutable_kernel();
  added.set_id(id);
  added.set_name(kernel.name);
  added.set_probed(kernel.probed);
  added.set_cubes_per_block(kernel.cubes_per_block);
  added.set_vectors_per_block(kernel.vectors_per_block);
  added.set_auto_sync(static_cast<proto::Kernel::AutoSync>(kernel.auto_sync));
  added.set_probe_layout(kernel.probe_layout);
  Add(chunk);
}

void TraceWriter::AddCalls(uint32_t process, uint32_t thread, ColumnEncoder& events) {
  if (events.empty()) return;
  // Then a cut that leaves a launch mostly leaves its records too.
  bundler_.Flush();
  proto::Chunk chunk;
  chunk.mutable_calls()->set_process(process);
  chunk.mutable_calls()->set_thread(thread);
  chunk.mutable_calls()->set_columns(events.Finish());
  Add(chunk);
}

void TraceWriter::AddInstructions(uint64_t launch, uint32_t core, uint32_t number,
                                  ColumnEncoder& events) {
  if (events.empty()) return;
  proto::Chunk chunk;
  proto::Instructions& added = *chunk.mutable_instructions();
  added.set_launch(launch);
  added.set_core(core);
  added.set_number(number);
  added.set_columns(events.Finish());
  Add(chunk);
}

void TraceWriter::AddBundle(std::string index, std::string columns) {
  proto::Chunk chunk;
  chunk.mutable_bundle()->set_index(std::move(index));
  chunk.mutable_bundle()->set_columns(std::move(columns));
  Add(chunk);
}

void TraceWriter::AddLoss(const std::string& cause) {
  proto::Chunk chunk;
  chunk.mutable_loss()->set_cause(cause);
  Add(chunk);
}

void TraceWriter::Flush() {
  bundler_.Flush();
  EndFrame();
}

void TraceWriter::EndFrame() {
  if (frame_.empty()) return;
  std::string bytes = CompressFrame(frame_);
  // A reader takes a file that compresses too well for an attack. No cut of this one may look so.
  decompressed_ += frame_.size();
  const uint64_t least = std::max(LeastFileBytes(decompressed_, limits::kDecompressedBytes),
                                  LeastFileBytes(held_, limits::kHeldBytes));
  if (least > written_ + bytes.size()) bytes.insert(0, Padding(least - written_ - bytes.size()));
  written_ += bytes.size();
  sink_(bytes);
  frame_.clear();
  ++frames_;
}

void TraceWriter::Finish(uint32_t exit_status, uint32_t signal,
                         const std::vector<std::string>& trusted_programs) {
  bundler_.Flush();
  if (frame_.size() >= kFrameBytes) EndFrame();
  proto::Chunk chunk;
  chunk.mutable_end()->set_exit_status(exit_status);
  chunk.mutable_end()->set_signal(signal);
  for (const std::string& name : trusted_programs) chunk.mutable_end()->add_trusted_programs(name);
  chunk.mutable_end()->set_frames(frames_ + 1);
  Add(chunk);
  EndFrame();
  sink_(Trailer());
}

}  // namespace npusan
