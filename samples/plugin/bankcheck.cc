// An npusan plug-in that finds vector instructions slowed by UB bank conflicts.
//
// On architecture 2201, consecutive 32-byte blocks of UB lie in 16 bank groups in turn. A group
// serves one read and one write at a time, so blocks of one repeat that share a group take turns.
#include <algorithm>
#include <set>
#include <stdexcept>

#include "analyzer/plugin.h"

namespace {

using namespace npusan;

constexpr Kind kBankConflict{"bankcheck", "bank-conflict", Severity::kWarning};
constexpr uint64_t kBlockBytes = 32;
constexpr uint64_t kGroups = 16;

// The most blocks that the first repeat reads from one group, or writes to one.
int Turns(const Footprint& footprint, bool of_writes) {
  std::set<uint64_t> blocks;
  for (const Access& access : footprint.accesses) {
    if (access.space != Space::kUb || access.writes() != of_writes) continue;
    footprint.ForEachDataRun(access, [&](uint64_t address, uint64_t bytes) {
      const uint64_t end = std::min(address + bytes, access.address + access.repeat_reach);
      for (; address < end; address += kBlockBytes) blocks.insert(address / kBlockBytes);
    });
  }
  std::array<int, kGroups> turns{};
  for (const uint64_t block : blocks) ++turns[block % kGroups];
  return *std::ranges::max_element(turns);
}

class BankShard : public Shard {
 public:
  BankShard(Findings& findings, int limit) : findings_(findings), limit_(limit) {}

  void OnAccess(const Event& event) override {
    if (event.actor.pipe != Pipe::kVector || event.effect != Effect::kLanes) return;
    const int reads = Turns(*event.footprint, false);
    const int writes = Turns(*event.footprint, true);
    if (std::max(reads, writes) <= limit_) return;
    Finding& finding = findings_.Report(kBankConflict, event.actor, event.site);
    if (!finding.is_new()) return;
    finding.message = std::string(event.site->name()) + (reads >= writes ? " reads " : " writes ") +
                      std::to_string(std::max(reads, writes)) +
                      " blocks of one UB bank group in a repeat";
    finding.fix = "keep two sources an odd multiple of 256 bytes apart, and block strides odd";
    finding.Cite("issued", event.site);
  }

 private:
  Findings& findings_;
  int limit_;
};

class Bankcheck : public Checker {
 public:
  Bankcheck(Findings& findings, int limit) : findings_(findings), limit_(limit) {}

  std::unique_ptr<Shard> StartCore(const Actor&) override {
    return std::make_unique<BankShard>(findings_, limit_);
  }

 private:
  Findings& findings_;
  int limit_;
};

std::unique_ptr<Checker> Make(Findings& findings, const Settings& settings) {
  const int limit = std::atoi(settings.at("turns").c_str());
  if (limit < 1) throw std::invalid_argument("turns must be a number from 1 up");
  return std::make_unique<Bankcheck>(findings, limit);
}

}  // namespace

NPUSAN_PLUGIN({.name = "bankcheck",
               .help = "Vector instructions that UB bank conflicts slow down",
               .options = {{"turns", "1", "How many blocks of a repeat may share a bank group"}},
               .make = Make})
