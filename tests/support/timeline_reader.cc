#include "tests/support/timeline_reader.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "analyzer/text.h"
#include "proto/timeline.pb.h"

namespace npusan::testing {
namespace {

void Require(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

}  // namespace

std::vector<Timeline::Event> Timeline::Named(const std::string& name,
                                             const std::string& track) const {
  std::vector<Event> found;
  for (const Event& event : events) {
    if (event.name == name && event.track.starts_with(track)) found.push_back(event);
  }
  return found;
}

uint64_t Timeline::MaximumOf(const std::string& counter) const {
  uint64_t maximum = 0;
  for (const Event& event : Named("", counter)) maximum = std::max(maximum, event.value);
  return maximum;
}

Timeline ReadTimeline(const std::string& file) {
  using timeline::TrackEvent;
  struct Track {
    std::string name;
    std::vector<size_t> open;
    uint64_t time = 0;
  };
  timeline::Trace trace;
  Require(trace.ParseFromString(file), "the timeline does not parse");
  Timeline result;
  std::map<uint64_t, Track> tracks{{0, {}}};
  std::map<uint64_t, std::string> names, note_names;
  for (const timeline::TracePacket& packet : trace.packet()) {
    Require(packet.sequence_flags() == (&packet == &trace.packet(0) ? 1U : 2U),
            "a sequence has no start");
    for (const auto& name : packet.interned_data().event_names()) names[name.iid()] = name.name();
    for (const auto& name : packet.interned_data().debug_annotation_names())
      note_names[name.iid()] = name.name();
    if (const auto& track = packet.track_descriptor(); packet.has_track_descriptor()) {
      tracks[track.uuid()].name = Cat(track.name(), " of ", tracks.at(track.parent_uuid()).name);
      continue;
    }
    const TrackEvent& event = packet.track_event();
    Track& track = tracks.at(event.track_uuid());
    if (event.type() != TrackEvent::TYPE_INSTANT) {
      Require(std::exchange(track.time, packet.timestamp()) <= packet.timestamp(),
              "time runs backwards");
    }
    if (event.type() == TrackEvent::TYPE_SLICE_END) {
      Require(!track.open.empty(), "a slice has no start");
      result.events[track.open.back()].end = packet.timestamp();
      track.open.pop_back();
      continue;
    }
    if (event.type() == TrackEvent::TYPE_SLICE_BEGIN) track.open.push_back(result.events.size());
    Timeline::Event& added = result.events.emplace_back();
    added = {track.name, event.has_name_iid() ? names.at(event.name_iid()) : "", packet.timestamp(),
             packet.timestamp(), static_cast<uint64_t>(event.counter_value())};
    added.flows.assign(event.flow_ids().begin(), event.flow_ids().end());
    for (const auto& note : event.debug_annotations()) {
      added.notes.push_back(
          Cat(note_names.at(note.name_iid()), "=",
              note.has_uint_value() ? Cat(note.uint_value()) : note.string_value()));
    }
  }
  for (const auto& [id, track] : tracks) Require(track.open.empty(), "a slice has no end");
  return result;
}

}  // namespace npusan::testing
