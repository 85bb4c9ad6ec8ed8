#include "analyzer/views/memory/memory_tables.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {

std::string TitleOf(const HeapReport& heap) {
  return Cat("Device ", heap.device, ", ", heap.process);
}

std::vector<std::string> SummaryOf(const HeapReport& heap) {
  std::vector<std::string> lines{Cat("peak in use: ", Bytes(heap.peak), " (",
                                     Count(heap.peak, "byte"), ")", heap.peak_surroundings)};
  if (heap.peak_site != nullptr) lines.push_back("reached at " + CallSite(*heap.peak_site));
  lines.push_back(Cat("reserved from the runtime: ", Bytes(heap.reserved_at_peak), " then, ",
                      Bytes(heap.peak_reserved), " at most"));
  if (heap.steps.empty()) {
    lines.emplace_back("no steps: put each in an mstx range named \"step\" to see what grows");
  }
  return lines;
}

std::vector<MemoryTable> TablesOf(const HeapReport& heap, size_t rows) {
  using Row = std::vector<std::string>;
  std::vector<MemoryTable> tables;
  const auto add = [&](std::string title, Row head, const auto& items, auto row_of) {
    if (items.empty()) return;
    const size_t shown = std::min(items.size(), rows);
    MemoryTable& table =
        tables.emplace_back(MemoryTable{std::move(title), {std::move(head)}, items.size() - shown});
    for (size_t i = 0; i < shown; ++i) table.rows.push_back(row_of(items[i]));
  };
  add("Growing from step to step", {"size", "blocks", "grew in", "operator", "call site"},
      heap.growing, [&](const HeapReport::Growth& group) {
        return Row{Bytes(group.bytes), Cat(group.blocks),
                   Cat(group.steps, " of ", Count(heap.steps.size(), "step")), group.op,
                   group.name};
      });
  for (const auto& [what, groups] : {std::pair("call site", &heap.by_site),
                                     {"pool", &heap.by_pool},
                                     {"operator", &heap.by_operator}}) {
    add(Cat("Live at the peak, by ", what), {"size", "share", "blocks", what}, *groups,
        [&](const BlockGroup& group) {
          return Row{Bytes(group.bytes),
                     absl::StrFormat("%.0f%%", 100.0 * static_cast<double>(group.bytes) /
                                                   static_cast<double>(heap.peak)),
                     Cat(group.blocks), group.name};
        });
  }
  // The first steps warm up, and the last ones show the trend.
  std::vector<HeapReport::StepUse> steps = heap.steps;
  if (steps.size() > rows)
    std::rotate(steps.begin() + rows / 2, steps.end() - (rows - rows / 2), steps.end());
  add("Steps", {"peak", "at its end", "growth", "step"}, steps,
      [](const HeapReport::StepUse& step) {
        return Row{Bytes(step.peak), Bytes(step.bytes_at_end), SignedBytes(step.growth),
                   Cat(step.number)};
      });
  add("Never freed", {"size", "blocks", "call site"}, heap.never_freed,
      [](const BlockGroup& group) {
        return Row{Bytes(group.bytes), Cat(group.blocks), group.name};
      });
  constexpr std::array kTitles{"Allocated early", "Left idle", "Freed late"};
  for (size_t kind = 0; kind < kTitles.size(); ++kind) {
    add(kTitles[kind], {"at the peak", "in all", "blocks", "longest wait", "call site"},
        heap.waste[kind], [](const HeapReport::Waste& group) {
          return Row{Bytes(group.bytes_at_peak), Bytes(group.bytes), Cat(group.blocks),
                     Count(group.most_launches, "launch", "launches"), group.name};
        });
  }
  return tables;
}

std::string TextOf(const MemoryReport& report, size_t rows) {
  std::string text;
  const auto line = [&](const auto&... parts) { text += Printable(Cat(parts...)) + '\n'; };
  for (const HeapReport& heap : report.heaps) {
    line(TitleOf(heap));
    for (const std::string& sentence : SummaryOf(heap)) line("  ", sentence);
    for (const MemoryTable& table : TablesOf(heap, rows)) {
      text += '\n';
      line("  ", table.title, ":");
      std::vector<size_t> widths(table.rows[0].size() - 1);
      for (const auto& row : table.rows) {
        for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
      }
      for (const auto& row : table.rows) {
        std::string cells;
        for (size_t i = 0; i < widths.size(); ++i) {
          cells += Cat(std::string(widths[i] - row[i].size(), ' '), row[i], "  ");
        }
        line("    ", cells, row.back());
      }
      if (table.rows_left_out != 0) line("    and ", table.rows_left_out, " more; see --top");
    }
    text += '\n';
  }
  if (report.heaps.empty()) line(report.trace_name, " has no allocation of device memory");
  for (const std::string& gap : report.gaps) line("incomplete: ", gap);
  return text;
}

}  // namespace npusan
