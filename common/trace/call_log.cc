#include "common/trace/call_log.h"

#include <algorithm>

namespace npusan {

CallCursor::CallCursor(const CallLog& log, std::span<const Site* const> sites)
    : log_(log), sites_(sites) {
  for (uint32_t run = 0; run < log.runs.size(); ++run) {
    if (log.runs[run].calls != 0) Push({log.runs[run].least_entries[0], run, 0});
  }
}

void CallCursor::Push(Source source) {
  sources_.push_back(std::move(source));
  std::push_heap(sources_.begin(), sources_.end());
}

CallCursor::Source CallCursor::Pop() {
  std::pop_heap(sources_.begin(), sources_.end());
  Source first = std::move(sources_.back());
  sources_.pop_back();
  return first;
}

const KeptCall* CallCursor::Next() {
  while (!sources_.empty()) {
    Source& first = sources_.front();
    if (first.page == nullptr) {
      DecodePage(Pop());
      continue;
    }
    Page& page = *first.page;
    static_cast<HostCall&>(current_) = page.calls[page.next++];
    if (current_.storage != page.words) current_.storage = page.words;
    if (page.next == page.calls.size()) {
      Pop();
    } else {
      const uint64_t next = page.calls[page.next].entry_number();
      // Mostly the same thread goes on, and stays ahead of its two children in the heap.
      const auto is_later = [&](size_t i) {
        return i >= sources_.size() || sources_[i].entry_number > next;
      };
      if (is_later(1) && is_later(2)) {
        first.entry_number = next;
      } else {
        Source moved = Pop();
        moved.entry_number = next;
        Push(std::move(moved));
      }
    }
    if (current_.return_number() > log_.last_return) continue;
    current_.index = count_++;
    return &current_;
  }
  return nullptr;
}

void CallCursor::DecodePage(Source rest) {
  const CallLog::Run& run = log_.runs[rest.run];
  if (rest.decoder == nullptr)
    (rest.decoder = std::make_unique<ColumnDecoder>())->Start(run.columns);
  const uint32_t count =
      std::min(run.calls - rest.page_number * CallLog::kCallsPerPage, CallLog::kCallsPerPage);
  tape_.Clear();
  ColumnDecoder::Event event;
  for (uint32_t i = 0; i < count && rest.decoder->Next(event); ++i) {
    tape_.Add(event.site, {event.operands, event.operand_count}, event.list);
  }
  auto page = std::make_unique<Page>();
  page->words =
      std::make_shared<const std::vector<uint64_t>>(tape_.words().begin(), tape_.words().end());
  page->calls.reserve(count);
  for (std::span<const uint64_t> words = *page->words; Tape::Take(words, event);) {
    const Site* site = sites_[event.site];
    TypedCall typed{.list = event.list};
    if (const CallInfo* info = site->call) {
      typed = {info->call, {event.operands + kFirstArgument, info->arguments.size()}, event.list};
    }
    page->calls.push_back({typed, site, run.process, run.thread, event.operands});
  }
  if (!std::ranges::is_sorted(page->calls, {}, &HostCall::entry_number)) {
    std::ranges::stable_sort(page->calls, {}, &HostCall::entry_number);
  }
  const uint64_t least = page->calls[0].entry_number();
  Push({least, rest.run, rest.page_number, std::move(page)});
  if (++rest.page_number == run.least_entries.size()) return;
  rest.entry_number = run.least_entries[rest.page_number];
  Push(std::move(rest));
}

}  // namespace npusan
