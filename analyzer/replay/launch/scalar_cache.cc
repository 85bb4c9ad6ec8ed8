#include "analyzer/replay/launch/scalar_cache.h"

#include <bit>

#include "common/isa/control_forms.h"

namespace npusan {
namespace {

constexpr size_t kStoresPerPage = 256;
constexpr uint64_t kUbLines = 1;  // The dcci destination that leaves GM alone.

uint64_t LineOf(uint64_t address) { return address / kCacheLineBytes * kCacheLineBytes; }
Range BytesOf(uint64_t line) { return {line, line + kCacheLineBytes}; }

// Some of the stored bytes that a read takes. A write-back undoes a write anywhere in the line.
std::optional<Range> Used(uint64_t line, uint64_t stored, const Event& event, size_t index) {
  const Access& access = event.footprint->accesses[index];
  for (uint64_t rest = access.writes() ? ~uint64_t{0} : stored; rest != 0;) {
    const uint64_t first = std::countr_zero(rest);
    const Range run{line + first, line + first + std::countr_one(rest >> first)};
    for (const Piece& piece : event.footprint->PiecesOf(access)) {
      if (piece.content == Content::kFiller && !access.writes()) continue;
      if (const auto shared = Overlap(piece.extent, Box::Of(run))) return shared;
    }
    rest &= ~MaskOf(run);
  }
  return std::nullopt;
}

Touch TouchOf(const CachedStores::Store& store, uint64_t line, const Launch* launch) {
  return {store.site, {launch, store.core, Pipe::kScalar}, AccessKind::kWrite, BytesOf(line)};
}

}  // namespace

CachedStores::Store& CachedStores::Add(uint64_t address, const Site* site, uint32_t core,
                                       uint32_t tick) {
  hull_ = Span(hull_, BytesOf(address));
  Line& line = lines_.try_emplace(lines_.end(), address)->second;
  const auto old = std::ranges::find_if(
      line, [&](const Store* store) { return store->site == site && store->core == core; });
  if (old != line.end()) return **old = {site, core, tick};
  if (stores_ % kStoresPerPage == 0) storage_.push_back(std::make_unique<Store[]>(kStoresPerPage));
  return *line.emplace_back(&storage_.back()[stores_++ % kStoresPerPage]) = {site, core, tick};
}

void CachedStores::Check(const Event& event, size_t index, const Knowledge& known,
                         const ReplayContext& context) const {
  const Access& access = event.footprint->accesses[index];
  for (auto line = lines_.lower_bound(LineOf(access.hull.begin));
       line != lines_.end() && line->first < access.hull.end; ++line) {
    for (const Store* store : line->second) {
      const bool is_own = store->core == known.core;
      const Clock& clock = known.Of(store->core);
      const uint32_t issued = is_own ? UINT32_MAX - 1 : clock.scalar_issued();
      if ((is_own && event.actor.pipe == Pipe::kScalar) || clock[Pipe::kScalar] < store->tick ||
          store->flush_tick <= issued) {
        continue;
      }
      if (const auto bytes = Used(line->first, store->bytes, event, index)) {
        context.Tell(&Checker::OnConflict,
                     Conflict{Conflict::Kind::kUnflushedStore,
                              TouchOf(*store, line->first, event.actor.launch),
                              {event.site, event.actor, access.kind, access.hull},
                              Space::kGm,
                              *bytes,
                              event.placements[index].buffer});
      }
    }
  }
}

void CachedStores::Seen(const Touch& write, uint32_t tick, const Event& poll, uint32_t poll_tick) {
  const auto line = lines_.find(LineOf(write.hull.begin));
  if (line == lines_.end()) return;
  for (Store* store : line->second) {
    if (store->core != write.actor.core || store->tick > tick || store->poll != nullptr) continue;
    store->flush_tick = std::min(store->flush_tick, tick);
    store->poll = poll.site;
    store->poll_core = poll.actor.core;
    store->poll_tick = poll_tick;
  }
}

void ScalarCache::Start(CachedStores& stores, const LaunchHistory& history,
                        const ReplayContext& context) {
  stores_ = &stores;
  history_ = &history;
  context_ = &context;
  if (!lines_.empty()) lines_.erase(lines_.begin(), lines_.end());
  recent_ = {};
  views_.clear();
}

void ScalarCache::DropUnusedViews() {
  std::vector<View> used;
  std::vector<uint32_t> numbers(views_.size(), UINT32_MAX);
  for (auto& [address, line] : lines_) {
    uint32_t& number = numbers[line.filled];
    if (number == UINT32_MAX) {
      number = used.size();
      used.push_back(std::move(views_[line.filled]));
    }
    line.filled = number;
  }
  views_ = std::move(used);
}

void ScalarCache::Learn(const Knowledge& known, uint32_t view_changes) {
  constexpr size_t kFewViews = 64;
  if (views_.size() > kFewViews + 2 * lines_.size()) DropUnusedViews();
  views_.emplace_back(known.others).Join(known.core, known.own);
  recent_ = {};
  own_ = known.own;
  view_changes_ = view_changes;
}

void ScalarCache::Use(const Event& event, uint32_t tick, bool polls) {
  const Range hull = event.footprint->accesses[0].hull;
  for (uint64_t line = LineOf(hull.begin); line < hull.end; line += kCacheLineBytes) {
    UseLine(line, {std::max(hull.begin, line), std::min(hull.end, line + kCacheLineBytes)}, event,
            tick, polls);
  }
}

void ScalarCache::UseLine(uint64_t address, Range bytes, const Event& event, uint32_t tick,
                          bool polls) {
  const Access& access = event.footprint->accesses[0];
  const auto [entry, is_new] = lines_.try_emplace(address);
  Line& line = entry->second;
  const uint32_t now = views_.size() - 1;
  if (is_new) line.filled = now;
  if (line.filled != now) {
    const auto rewritten = [&](Range range) {
      return history_->FindWriteBetween(Block::Of(*event.placements[0].block), range,
                                        event.actor.core, views_[line.filled], views_[now]);
    };
    // A store takes the old contents of the rest of its line back to memory.
    if (polls || !rewritten(BytesOf(address))) {
      line.filled = now;
    } else if (const auto write = rewritten(access.writes() ? BytesOf(address) : bytes)) {
      context_->Tell(&Checker::OnConflict,
                     Conflict{Conflict::Kind::kStaleLine,
                              *write,
                              {event.site, event.actor, access.kind, access.hull},
                              Space::kGm,
                              bytes,
                              event.placements[0].buffer});
    }
  }
  Recent& recent = recent_[access.writes() ? 1 : 0];
  recent = {line.filled == now ? event.site : nullptr, BytesOf(address)};
  if (!access.writes()) return;
  const auto own = std::ranges::find(line.stores, event.site, &CachedStores::Store::site);
  CachedStores::Store& store =
      own != line.stores.end()
          ? **own
          : *line.stores.emplace_back(&stores_->Add(address, event.site, event.actor.core, tick));
  store.bytes |= MaskOf(bytes);
  recent.store = &store;
}

void ScalarCache::Flush(const Event& event, uint32_t tick, const View& view, uint64_t shift) {
  if (lines_.empty()) return;
  const bool is_end = event.instruction.op() != Op::dcci;
  // What the kernel's end writes back reaches later launches only, and no poll can have led to it
  // unless the core has heard from another.
  if (is_end && view.empty()) return;
  const auto flush =
      is_end ? forms::CacheFlush{0, 1, 0} : event.instruction.As<forms::CacheFlush>();
  if (flush.destination == kUbLines) return;
  recent_ = {};
  if (flush.entire != 0) {
    std::vector<uint64_t> dirty;
    for (const auto& [address, line] : lines_) {
      if (!line.stores.empty()) dirty.push_back(address);
    }
    std::ranges::sort(dirty);
    for (const uint64_t address : dirty) WriteBack(address, lines_[address], event, tick, view);
    lines_.clear();
  } else if (const auto line = lines_.find(LineOf(flush.address + shift)); line != lines_.end()) {
    WriteBack(line->first, line->second, event, tick, view);
    lines_.erase(line);
  }
}

void ScalarCache::WriteBack(uint64_t address, const Line& line, const Event& event, uint32_t tick,
                            const View& view) const {
  for (CachedStores::Store* store : line.stores) {
    store->flush_tick = std::min(store->flush_tick, tick);
    // The flush waits for the very poll that needs it.
    if (store->poll == nullptr || view.Of(store->poll_core).scalar_issued() < store->poll_tick) {
      continue;
    }
    const Actor poller{event.actor.launch, store->poll_core, Pipe::kScalar};
    context_->Tell(&Checker::OnConflict,
                   Conflict{Conflict::Kind::kUnflushedStore,
                            TouchOf(*store, address, event.actor.launch),
                            {store->poll, poller, AccessKind::kRead, BytesOf(address)},
                            Space::kGm,
                            BytesOf(address)});
  }
}

}  // namespace npusan
