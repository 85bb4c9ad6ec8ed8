#include "analyzer/views/timeline/timeline_writer.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "proto/timeline.pb.h"

namespace npusan {

using timeline::TrackEvent;

struct TimelineWriter::State {
  using Names = absl::flat_hash_map<std::string, uint64_t>;

  // Messages that are concatenated merge, so a file is any number of batches. A small one stays in
  // the cache, and keeps its packets' memory for the next.
  void Flush() {
    bytes.clear();
    batch.AppendToString(&bytes);
    out << bytes;
    batch.Clear();
  }

  timeline::TracePacket& NewPacket() {
    constexpr int kBatchPackets = 64;
    constexpr uint32_t kStartsSequence = 1, kUsesInterned = 2;
    if (batch.packet_size() == kBatchPackets) Flush();
    packet = batch.add_packet();
    packet->set_trusted_packet_sequence_id(1);
    packet->set_sequence_flags(std::exchange(is_first, false) ? kStartsSequence : kUsesInterned);
    return *packet;
  }

  timeline::TrackDescriptor& NewTrack(Track parent = 0, std::string_view name = {}) {
    timeline::TrackDescriptor& track = *NewPacket().mutable_track_descriptor();
    track.set_uuid(++tracks);
    if (parent != 0) track.set_parent_uuid(parent);
    if (name.empty()) return track;
    track.set_name(Printable(name));
    track.set_child_ordering(timeline::TrackDescriptor::EXPLICIT);
    return track;
  }

  TrackEvent& NewEvent(TrackEvent::Type type, Track track, uint64_t time) {
    NewPacket().set_timestamp(time);
    event = packet->mutable_track_event();
    event->set_type(type);
    event->set_track_uuid(track);
    return *event;
  }

  uint64_t Intern(Names& names, std::string_view name) {
    const auto [known, is_new] =
        names.try_emplace(absl::string_view(name.data(), name.size()), names.size() + 1);
    if (is_new) {
      timeline::InternedData& data = *packet->mutable_interned_data();
      timeline::InternedName& entry =
          *(&names == &event_names ? data.add_event_names() : data.add_debug_annotation_names());
      entry.set_iid(known->second);
      entry.set_name(Printable(name));
    }
    return known->second;
  }

  void NewNamedEvent(TrackEvent::Type type, Track track, uint64_t time, std::string_view name) {
    NewEvent(type, track, time);
    event->set_name_iid(Intern(event_names, name));
  }

  timeline::DebugAnnotation& Annotate(std::string_view name) {
    timeline::DebugAnnotation& annotation = *event->add_debug_annotations();
    annotation.set_name_iid(Intern(annotation_names, name));
    return annotation;
  }

  std::ostream& out;
  timeline::Trace batch;
  std::string bytes;
  timeline::TracePacket* packet = nullptr;
  TrackEvent* event = nullptr;
  bool is_first = true;
  Track tracks = 0;
  Names event_names;
  Names annotation_names;
  std::vector<bool> known_sites;
};

TimelineWriter::TimelineWriter(std::ostream& out) : state_(new State{out}) {}

TimelineWriter::~TimelineWriter() { state_->Flush(); }

TimelineWriter::Track TimelineWriter::AddProcess(uint32_t process, std::string_view name) {
  timeline::ProcessDescriptor& descriptor = *state_->NewTrack().mutable_process();
  descriptor.set_pid(static_cast<int32_t>(process));
  descriptor.set_process_name(Printable(name));
  return state_->tracks;
}

TimelineWriter::Track TimelineWriter::AddThread(uint32_t process, uint32_t thread) {
  timeline::ThreadDescriptor& descriptor = *state_->NewTrack().mutable_thread();
  descriptor.set_pid(static_cast<int32_t>(process));
  descriptor.set_tid(thread);
  return state_->tracks;
}

TimelineWriter::Track TimelineWriter::AddTrack(Track parent, std::string_view name) {
  timeline::TrackDescriptor& track = state_->NewTrack(parent, name);
  track.set_sibling_order_rank(static_cast<int32_t>(track.uuid()));
  return track.uuid();
}

TimelineWriter::Track TimelineWriter::AddByteCounter(Track parent, std::string_view name) {
  state_->NewTrack(parent, name)
      .mutable_counter()
      ->set_unit(timeline::CounterDescriptor::UNIT_SIZE_BYTES);
  return state_->tracks;
}

TimelineWriter& TimelineWriter::Begin(Track track, uint64_t time, std::string_view name) {
  state_->NewNamedEvent(TrackEvent::TYPE_SLICE_BEGIN, track, time, name);
  return *this;
}

TimelineWriter& TimelineWriter::Mark(Track track, uint64_t time, std::string_view name) {
  state_->NewNamedEvent(TrackEvent::TYPE_INSTANT, track, time, name);
  return *this;
}

void TimelineWriter::End(Track track, uint64_t time) {
  state_->NewEvent(TrackEvent::TYPE_SLICE_END, track, time);
}

void TimelineWriter::Count(Track track, uint64_t time, uint64_t value) {
  state_->NewEvent(TrackEvent::TYPE_COUNTER, track, time)
      .set_counter_value(static_cast<int64_t>(value));
}

TimelineWriter& TimelineWriter::With(std::string_view name, uint64_t value) {
  state_->Annotate(name).set_uint_value(value);
  return *this;
}

TimelineWriter& TimelineWriter::With(std::string_view name, std::string_view text) {
  if (!text.empty()) state_->Annotate(name).set_string_value(Printable(text));
  return *this;
}

TimelineWriter& TimelineWriter::At(const Site& site) {
  if (site.frames.empty()) return *this;
  std::vector<bool>& known = state_->known_sites;
  if (site.id >= known.size()) known.resize(site.id + 1);
  if (!known[site.id]) {
    known[site.id] = true;
    const Frame& frame = *UserFrame(site);
    timeline::SourceLocation& location =
        *state_->packet->mutable_interned_data()->add_source_locations();
    location.set_iid(site.id + 1);
    location.set_file_name(Printable(frame.file));
    location.set_function_name(Printable(frame.function));
    location.set_line_number(frame.line);
  }
  state_->event->set_source_location_iid(site.id + 1);
  return *this;
}

TimelineWriter& TimelineWriter::InFlow(uint64_t flow) {
  state_->event->add_flow_ids(flow);
  return *this;
}

void SliceLanes::Lane::EndBy(TimelineWriter& writer, uint64_t time) {
  for (; !ends.empty() && ends.back() <= time; ends.pop_back()) writer.End(track, ends.back());
}

TimelineWriter& SliceLanes::Begin(TimelineWriter& writer, uint64_t begin, uint64_t end,
                                  std::string_view name) {
  constexpr size_t kMostLanes = 64;
  end = std::max(begin, end);
  auto lane = std::ranges::find_if(lanes_, [&](Lane& candidate) {
    candidate.EndBy(writer, begin);
    return candidate.ends.empty() || end <= candidate.ends.back();
  });
  if (lane == lanes_.end() && lanes_.size() == kMostLanes) {
    end = (--lane)->ends.back();
  } else if (lane == lanes_.end()) {
    lane = lanes_.insert(lane, {writer.AddTrack(parent_, name_)});
  }
  lane->ends.push_back(end);
  return writer.Begin(lane->track, begin, name);
}

void SliceLanes::Finish(TimelineWriter& writer) {
  for (Lane& lane : lanes_) lane.EndBy(writer, UINT64_MAX);
}

}  // namespace npusan
