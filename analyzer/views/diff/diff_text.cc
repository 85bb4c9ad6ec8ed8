#include "analyzer/text.h"
#include "analyzer/views/diff/diff.h"
#include "analyzer/views/memory/memory_report.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

class DiffWriter {
 public:
  std::string Write(const Diff& diff) {
    Line("A: ", diff.traces[0]);
    Line("B: ", diff.traces[1]);
    uint64_t snapshots = 0;
    for (const ProcessDiff& process : diff.processes) {
      text_ += '\n';
      if (diff.processes.size() > 1) {
        Line(process.names[0],
             process.names[0] == process.names[1] ? "" : " and " + process.names[1], ":");
      }
      WriteOperators(process);
      WriteTensors(process);
      WriteMemory(process);
      snapshots += process.compared_snapshots;
    }
    text_ += '\n';
    for (const size_t side : {0, 1}) {
      for (const std::string& name : diff.unpaired[side])
        Line("only in ", kSides[side], ": ", name);
    }
    for (const std::string& gap : diff.gaps) Line("incomplete: ", gap);
    Line(diff.differs()       ? "DIFFERENT"
         : !diff.gaps.empty() ? "INCOMPLETE: no difference in what could be compared"
         : snapshots == 0     ? "SAME operators and memory use; no tensor was compared"
                              : "SAME");
    return std::move(text_);
  }

 private:
  static constexpr std::array kSides{"A", "B"};

  void Line(const auto&... parts) { text_ += Printable(Cat(parts...)) + '\n'; }

  static std::string NameOf(const DiffPoint& point) {
    return Cat(point.is_after ? "after " : "before ", point.op[1],
               point.op[0] == point.op[1] ? "" : Cat(" (", point.op[0], " in A)"),
               point.surroundings);
  }

  void WriteOperators(const ProcessDiff& process) {
    Line("operators: ", process.operators[0], " in A, ", process.operators[1], " in B, ",
         process.aligned, " aligned");
    for (const size_t side : {0, 1}) {
      for (const std::string& name : process.unmatched[side])
        Line("  only in ", kSides[side], ": ", name);
      const uint64_t more =
          process.operators[side] - process.aligned - process.unmatched[side].size();
      if (more != 0) Line("  and ", more, " more only in ", kSides[side]);
    }
  }

  void WriteTensors(const ProcessDiff& process) {
    if (process.compared_snapshots == 0)
      return Line("tensors: none compared; record both runs with --watch");
    if (!process.tensor)
      return Line("tensors: equal in all ", Count(process.compared_snapshots, "snapshot"));
    const TensorDifference& difference = *process.tensor;
    Line("tensors: first differ ", NameOf(difference.point));
    Line("  ", difference.tensor, difference.was_equal_before ? ", which was equal before it" : "");
    if (difference.bytes[0] != difference.bytes[1]) {
      Line("  ", Count(difference.bytes[0], "byte"), " in A, ", difference.bytes[1], " in B");
    } else if (difference.differing_bytes) {
      Line("  ", *difference.differing_bytes, " of ", Count(difference.bytes[0], "byte"),
           " differ, the first at offset ", difference.first_offset);
    }
    Line("  at ", CallSite(*difference.point.site));
  }

  static std::string Amounts(Both<uint64_t> bytes) {
    return Cat(Bytes(bytes[0]), " in A, ", Bytes(bytes[1]), " in B (",
               SignedBytes(static_cast<int64_t>(bytes[1] - bytes[0])), ")");
  }

  void WriteMemoryAt(const char* lead, const MemoryDifference& difference) {
    constexpr size_t kMostSites = 5;
    Line(lead, NameOf(difference.point), ": ", Amounts(difference.in_use));
    for (size_t i = 0; i < std::min(difference.sites.size(), kMostSites); ++i) {
      const MemoryDifference::SiteUse& site = difference.sites[i];
      Line("    ", SignedBytes(static_cast<int64_t>(site.bytes[1] - site.bytes[0])), " at ",
           site.name);
    }
  }

  void WriteMemory(const ProcessDiff& process) {
    Line("memory: the peak is ", process.peaks[0] == process.peaks[1]
                                     ? Bytes(process.peaks[0]) + " in both"
                                     : Amounts(process.peaks));
    if (!process.first_memory) return Line("  equal at every aligned operator");
    WriteMemoryAt("  first differs ", *process.first_memory);
    if (process.last_memory) WriteMemoryAt("  in the end, ", *process.last_memory);
  }

  std::string text_;
};

}  // namespace

std::string TextOf(const Diff& diff) { return DiffWriter().Write(diff); }

}  // namespace npusan
