#include "tests/fuzz/loose_trace.h"

#include <algorithm>
#include <map>

#include "common/trace/columns.h"
#include "common/trace/frames.h"

namespace npusan::fuzz {
namespace {

// Longer runs are cut, since the fuzzer learns more from many short ones.
constexpr size_t kLongestRun = 512;

std::string& ColumnsOf(proto::Chunk& run) {
  return *(run.has_calls() ? run.mutable_calls()->mutable_columns()
                           : run.mutable_instructions()->mutable_columns());
}

LooseTrace::Run Decode(proto::Chunk chunk, const std::vector<proto::Site>& sites) {
  const std::string columns = std::exchange(ColumnsOf(chunk), {});
  LooseTrace::Run run{std::move(chunk)};
  ColumnDecoder decoder;
  decoder.Start(columns);
  for (ColumnDecoder::Event event;
       run.events.size() < kLongestRun && decoder.Next(event) && event.site < sites.size();) {
    run.events.push_back({sites[event.site],
                          {event.operands, event.operands + event.operand_count},
                          {event.list.begin(), event.list.end()}});
  }
  return run;
}

}  // namespace

std::vector<std::string> FramesOf(std::string_view file) {
  std::vector<std::string> frames;
  auto reader = FrameReader::Open(file);
  for (std::string contents; reader.ok() && reader->Next(contents);) frames.push_back(contents);
  return frames;
}

std::string FileOf(const std::vector<std::string>& frames) {
  std::string file = MakeHeader();
  for (const std::string& contents : frames) file += CompressFrame(contents);
  return file.append(Trailer());
}

LooseTrace LooseTrace::FromFile(std::string_view file) {
  proto::Trace all;
  for (const std::string& contents : FramesOf(file)) all.MergeFromString(contents);
  LooseTrace trace;
  std::vector<proto::Site> sites;
  for (const proto::Chunk& chunk : all.chunks()) {
    if (chunk.has_site()) {
      sites.push_back(chunk.site());
    } else if (chunk.has_calls() || chunk.has_instructions()) {
      Run run = Decode(chunk, sites);
      if (!run.events.empty()) trace.runs.push_back(std::move(run));
    } else if (chunk.has_end()) {
      trace.exit_status = chunk.end().exit_status();
    } else {
      trace.definitions.push_back(chunk);
    }
  }
  return trace;
}

std::string LooseTrace::ToFile() const {
  proto::Trace all;
  for (const proto::Chunk& definition : definitions) *all.add_chunks() = definition;
  const uint32_t stacks = std::ranges::count_if(definitions, &proto::Chunk::has_stack);
  std::map<std::string, uint32_t> ids;
  for (const Run& run : runs) {
    ColumnEncoder encoder;
    for (const Event& event : run.events) {
      proto::Site site = event.site;
      site.clear_id();
      site.set_stack(site.stack() % std::max(stacks, 1U));
      site.set_operands(event.operands.size());
      const auto [entry, is_new] = ids.try_emplace(site.SerializeAsString(), ids.size());
      site.set_id(entry->second);
      if (is_new) *all.add_chunks()->mutable_site() = site;
      encoder.Add(entry->second, event.operands, event.list);
    }
    ColumnsOf(*all.add_chunks() = run.chunk) = encoder.Finish();
  }
  if (exit_status) {
    proto::End& end = *all.add_chunks()->mutable_end();
    end.set_exit_status(*exit_status);
    end.set_frames(1);
  }
  return FileOf({all.SerializeAsString()});
}

}  // namespace npusan::fuzz
