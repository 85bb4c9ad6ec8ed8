#include "common/trace/bundle.h"

#include <array>
#include <numeric>
#include <tuple>

#include "common/trace/limits.h"

namespace npusan {
namespace {

// A reader unpacks a whole bundle to get at one core.
constexpr size_t kWordsPerBundle = 1 << 15;
constexpr size_t kWaitingWords = 1 << 18;
static_assert(kWordsPerBundle <= limits::kBundleWords);

}  // namespace

void Bundler::Add(uint64_t launch, uint32_t core, uint32_t events, const Tape& tape) {
  const bool goes_on = !waiting_.empty() && waiting_.back().launch == launch;
  if (tape_.words().size() >= (goes_on ? 4 : 1) * kWaitingWords) Flush();
  const std::span<const uint64_t> words = tape.words();
  waiting_.push_back({launch, core, events, tape_.words().size(), words.size()});
  std::copy_n(words.data(), words.size(), tape_.Extend(words.size()));
}

void Bundler::Flush() {
  std::ranges::stable_sort(waiting_, {},
                           [](const Core& core) { return std::tuple(core.launch, core.core); });
  for (std::span<const Core> rest = waiting_; !rest.empty();) {
    const std::span launch(rest.begin(),
                           std::ranges::upper_bound(rest, rest[0].launch, {}, &Core::launch));
    rest = rest.subspan(launch.size());
    // Equal launches then give equal bundles, which compress to next to nothing.
    const auto add_words = [](size_t sum, const Core& core) { return sum + core.words; };
    if (std::accumulate(launch.begin(), launch.end(), bundled_words_, add_words) >
        kWordsPerBundle) {
      Close();
    }
    for (const Core& core : launch) {
      if (bundled_words_ + core.words > kWordsPerBundle) Close();
      index_.Add(0, std::array<uint64_t, kBundleOperands>{core.launch, core.core, core.events});
      Tape::Encode(tape_.words().subspan(core.first_word, core.words), events_);
      bundled_words_ += core.words;
    }
  }
  Close();
  waiting_.clear();
  tape_.Clear();
}

void Bundler::Close() {
  if (bundled_words_ == 0) return;
  bundled_words_ = 0;
  sink_(index_.Finish(), events_.Finish());
}

// The result starts with a word for each core and one more, which say where the tapes begin.
std::string UnpackBundle(std::string_view index, std::string_view columns) {
  thread_local ColumnDecoder rows, events;
  thread_local Tape tape;
  rows.Start(index);
  events.Start(columns);
  tape.Clear();
  std::vector<uint64_t> starts{0};
  for (ColumnDecoder::Event row, event; rows.Next(row);) {
    for (uint64_t left = row.operands[kBundleEvents]; left > 0; --left) {
      if (!events.Next(event) || tape.words().size() >= limits::kBundleWords) return {};
      tape.Add(event.site, {event.operands, event.operand_count}, event.list);
    }
    starts.push_back(tape.words().size());
  }
  for (uint64_t& start : starts) start += starts.size();
  std::string unpacked;
  unpacked.reserve(starts.back() * sizeof(uint64_t));
  for (const std::span<const uint64_t> words : {std::span<const uint64_t>(starts), tape.words()}) {
    unpacked.append(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  }
  return unpacked;
}

std::string_view TapeInBundle(std::string_view unpacked, uint32_t row) {
  std::array<uint64_t, 2> starts;
  std::memcpy(starts.data(), unpacked.data() + row * sizeof(uint64_t), sizeof starts);
  return unpacked.substr(starts[0] * sizeof(uint64_t), (starts[1] - starts[0]) * sizeof(uint64_t));
}

}  // namespace npusan
