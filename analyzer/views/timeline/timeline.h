// `npusan export`: timelines for the Perfetto viewer.
#pragma once

#include <memory>
#include <ostream>

#include "absl/status/status.h"
#include "analyzer/finding.h"
#include "analyzer/views/timeline/timeline_writer.h"
#include "common/trace/trace.h"

namespace npusan {

// The whole run. With findings, the trace is checked meanwhile.
void WriteTimeline(const std::shared_ptr<const Trace>& trace, bool with_findings,
                   std::ostream& out);

// The pipes of one launch, which reports number from 1. Writes nothing if it fails.
absl::Status WriteLaunchTimeline(const std::shared_ptr<const Trace>& trace, uint64_t launch,
                                 std::ostream& out);

void MarkFinding(const Finding& finding, TimelineWriter::Track track, uint64_t time,
                 TimelineWriter& writer);

}  // namespace npusan
