// What the text and the page of `npusan memory` both show.
#pragma once

#include "analyzer/views/memory/memory_report.h"

namespace npusan {

struct MemoryTable {
  std::string title;
  std::vector<std::vector<std::string>> rows;  // The first is the head. The last column is prose.
  size_t rows_left_out = 0;
};

std::string TitleOf(const HeapReport& heap);
// Sentences about the peak.
std::vector<std::string> SummaryOf(const HeapReport& heap);
// Those that have rows, with at most `rows` each.
std::vector<MemoryTable> TablesOf(const HeapReport& heap, size_t rows);

}  // namespace npusan
