#include "simulator/sweep/finding_groups.h"

#include "absl/strings/str_join.h"
#include "analyzer/text.h"

namespace npusan::sweep {

std::string GroupName(const Result& finding) {
  std::set<std::string> places;
  for (const CitedLocation& location : finding.locations) {
    const CitedFrame* frame = location.user_frame();
    const bool is_first = &location == finding.locations.data();
    if (frame == nullptr || !(is_first || (location.at_fault && location.on_device))) continue;
    // Each shape has a case of its own, in which the function names the tensor.
    places.insert(location.on_device ? Cat(frame->file, ":", frame->line) : frame->function);
  }
  return Cat(NameOf(finding.severity), " ", finding.kind, " ", absl::StrJoin(places, " "));
}

void AddFindings(const Chosen& shape, const std::vector<Result>& findings, FindingGroups& groups) {
  for (const Result& finding : findings) {
    FindingGroup& group = groups[GroupName(finding)];
    if (group.points.empty() || std::tie(shape.tiled.elements, shape.point) <
                                    std::tie(group.smallest.tiled.elements, group.smallest.point)) {
      group.smallest = shape;
      group.finding = finding;
    }
    group.points.insert(shape.point);
    group.keys.insert(shape.tiled.key);
  }
}

}  // namespace npusan::sweep
