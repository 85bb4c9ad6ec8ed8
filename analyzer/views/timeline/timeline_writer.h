// Writes tracks and their events in Perfetto's format. Times are in nanoseconds.
#pragma once

#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "common/trace/site.h"

namespace npusan {

class TimelineWriter {
 public:
  using Track = uint64_t;

  explicit TimelineWriter(std::ostream& out);
  ~TimelineWriter();

  Track AddProcess(uint32_t process, std::string_view name);
  Track AddThread(uint32_t process, uint32_t thread);
  // Without a parent if that is 0. Tracks stay in the order in which they were added.
  Track AddTrack(Track parent, std::string_view name);
  Track AddByteCounter(Track parent, std::string_view name);

  // Each starts an event. The slices of a track must nest, and come in the order of their times.
  TimelineWriter& Begin(Track track, uint64_t time, std::string_view name);
  TimelineWriter& Mark(Track track, uint64_t time, std::string_view name);
  void End(Track track, uint64_t time);
  void Count(Track track, uint64_t time, uint64_t value);

  // These add to the latest event. Empty text is left out.
  TimelineWriter& With(std::string_view name, uint64_t value);
  TimelineWriter& With(std::string_view name, std::string_view text);
  TimelineWriter& At(const Site& site);
  // An arrow joins the events that have the same flow.
  TimelineWriter& InFlow(uint64_t flow);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

// Tracks of one name for slices that may overlap without nesting. The viewer shows them as one.
class SliceLanes {
 public:
  SliceLanes(TimelineWriter::Track parent, std::string name)
      : parent_(parent), name_(std::move(name)) {}

  // Slices come in the order of their starts. Adds the end of this one too, when that is due.
  TimelineWriter& Begin(TimelineWriter& writer, uint64_t begin, uint64_t end,
                        std::string_view name);
  void Finish(TimelineWriter& writer);

 private:
  struct Lane {
    TimelineWriter::Track track;
    std::vector<uint64_t> ends;  // Of its open slices.

    void EndBy(TimelineWriter& writer, uint64_t time);
  };

  TimelineWriter::Track parent_;
  std::string name_;
  std::vector<Lane> lanes_;
};

}  // namespace npusan
