// An npusan plug-in that follows the host's calls through a whole trace. It finds lines that
// allocate device memory again and again, though few of their blocks are ever live at once.
#include <algorithm>
#include <map>
#include <stdexcept>

#include "analyzer/plugin.h"

namespace {

using namespace npusan;

constexpr Kind kChurn{"churncheck", "allocation-churn", Severity::kWarning};

class Churncheck : public Checker {
 public:
  Churncheck(Findings& findings, uint64_t ratio) : findings_(findings), ratio_(ratio) {}

  void OnHostEvent(const HostEvent& event) override {
    const HostCall& call = event.call;
    if (const auto* block = event.As<HostEvent::Allocated>()) {
      if (block->kind != Buffer::Kind::kDevice) return;
      Line& line = lines_[call.site->place];
      line.site = call.site;
      ++line.allocations;
      line.most_live = std::max(line.most_live, ++line.live);
      live_[{call.process, block->address}] = &line;
    } else if (const auto* freed = event.As<HostEvent::Freed>()) {
      if (freed->kind != Buffer::Kind::kDevice) return;
      if (const auto entry = live_.extract({call.process, freed->address})) --entry.mapped()->live;
    }
  }

  // Only now is it known how many blocks of a line were ever live at once.
  void OnTraceEnd() override {
    for (const auto& [place, line] : lines_) {
      if (line.allocations < ratio_ * line.most_live) continue;
      Finding& finding = findings_.Report(kChurn, {}, line.site);
      finding.message = Operation(*line.site) + " runs " + Count(line.allocations, "time") +
                        " for at most " + Count(line.most_live, "live block");
      finding.fix = "keep the blocks of " + Where(*line.site) + " and use them again";
      finding.Cite("allocated", line.site);
    }
  }

 private:
  struct Line {
    const Site* site = nullptr;
    uint64_t allocations = 0;
    uint64_t live = 0;
    uint64_t most_live = 0;
  };

  Findings& findings_;
  uint64_t ratio_;
  std::map<uint32_t, Line> lines_;                       // By place.
  std::map<std::pair<uint32_t, uint64_t>, Line*> live_;  // By process and address.
};

std::unique_ptr<Checker> Make(Findings& findings, const Settings& settings) {
  const int ratio = std::atoi(settings.at("ratio").c_str());
  if (ratio < 2) throw std::invalid_argument("ratio must be a number from 2 up");
  return std::make_unique<Churncheck>(findings, ratio);
}

}  // namespace

// It looks at no instruction, so it need not keep launches from being checked in parallel.
NPUSAN_PLUGIN({.name = "churncheck",
               .help = "Lines that allocate device memory again and again",
               .options = {{"ratio", "100",
                            "How many allocations for each live block are too many"}},
               .make = Make,
               .is_parallel = true})
