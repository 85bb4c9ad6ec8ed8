#include "tests/fuzz/loose_trace.h"

#include <algorithm>
#include <map>

#include "common/trace/bundle.h"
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

// Takes `count` events from the decoder, or all that it has.
void AddRun(proto::Chunk chunk, ColumnDecoder& decoder, uint64_t count,
            const std::vector<proto::Site>& sites, LooseTrace& trace) {
  LooseTrace::Run run{std::move(chunk)};
  for (ColumnDecoder::Event event; count-- > 0 && decoder.Next(event);) {
    if (run.events.size() == kLongestRun || event.site >= sites.size()) continue;
    run.events.push_back({sites[event.site],
                          {event.operands, event.operands + event.operand_count},
                          {event.list.begin(), event.list.end()}});
  }
  if (!run.events.empty()) trace.runs.push_back(std::move(run));
}

void AddBundle(const proto::Bundle& bundle, const std::vector<proto::Site>& sites,
               LooseTrace& trace) {
  ColumnDecoder index, events;
  index.Start(bundle.index());
  events.Start(bundle.columns());
  for (ColumnDecoder::Event row; index.Next(row) && row.operand_count >= kBundleOperands;) {
    proto::Chunk chunk;
    chunk.mutable_instructions()->set_launch(row.operands[kBundleLaunch]);
    chunk.mutable_instructions()->set_core(row.operands[kBundleCore]);
    AddRun(std::move(chunk), events, row.operands[kBundleEvents], sites, trace);
  }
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
  for (proto::Chunk& chunk : *all.mutable_chunks()) {
    if (chunk.has_site()) {
      sites.push_back(chunk.site());
    } else if (chunk.has_calls() || chunk.has_instructions()) {
      const std::string columns = std::exchange(ColumnsOf(chunk), {});
      ColumnDecoder decoder;
      decoder.Start(columns);
      AddRun(chunk, decoder, kLongestRun, sites, trace);
    } else if (chunk.has_bundle()) {
      AddBundle(chunk.bundle(), sites, trace);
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
  ColumnEncoder index, bundled;
  for (const Run& run : runs) {
    // Half of the runs that could be in a bundle are, so that both forms are read.
    const proto::Instructions& core = run.chunk.instructions();
    const bool is_bundled =
        run.chunk.has_instructions() && core.number() == 0 && run.events.size() % 2 == 0;
    ColumnEncoder own;
    for (const Event& event : run.events) {
      proto::Site site = event.site;
      site.clear_id();
      site.set_stack(site.stack() % std::max(stacks, 1U));
      site.set_operands(event.operands.size());
      const auto [entry, is_new] = ids.try_emplace(site.SerializeAsString(), ids.size());
      site.set_id(entry->second);
      if (is_new) *all.add_chunks()->mutable_site() = site;
      (is_bundled ? bundled : own).Add(entry->second, event.operands, event.list);
    }
    if (is_bundled) {
      index.Add(
          0, std::array<uint64_t, kBundleOperands>{core.launch(), core.core(), run.events.size()});
    } else {
      ColumnsOf(*all.add_chunks() = run.chunk) = own.Finish();
    }
  }
  if (!index.empty()) {
    proto::Bundle& bundle = *all.add_chunks()->mutable_bundle();
    bundle.set_index(index.Finish());
    bundle.set_columns(bundled.Finish());
  }
  if (exit_status) {
    proto::End& end = *all.add_chunks()->mutable_end();
    end.set_exit_status(*exit_status);
    end.set_frames(1);
  }
  return FileOf({all.SerializeAsString()});
}

}  // namespace npusan::fuzz
