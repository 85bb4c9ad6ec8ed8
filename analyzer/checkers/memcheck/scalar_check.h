// Judges what the compiler plugin noted about one core's scalar code.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/checker.h"

namespace npusan {

class ScalarCheck {
 public:
  explicit ScalarCheck(Findings& findings) : findings_(findings) {}

  // Call for each instruction whose effect is Effect::kNote.
  void OnNote(const Event& note);
  // Call for each access of the scalar unit or of SIMT threads.
  void OnAccess(const Event& event) {
    if (!event.footprint->accesses[0].reads()) return;
    last_load_ = event.site;
    has_bad_value_ |= event.placements[0].fault != Placement::Fault::kNone;
  }
  // Stands for what a load gave, so that a fault of the load can explain a division that follows.
  static Reading ValueOf(const Site* load) { return {load, Space::kNone, {0, 1}}; }
  // Whether a fault that was reported accounts for where the accesses of this line land.
  bool Explains(const Site& site) const {
    return !places_.empty() && std::ranges::count(places_, site.place) != 0;
  }

 private:
  struct Division {
    const Site* site;
    const Site* last_load;
  };

  void ReportUndefined(const Event& note);
  void ReportZeroDivisor(const Event& note);
  void ReportUsedQuotient(const Event& note);
  void ReportOverrun(const Event& note);
  // The instruction in a note's list, if its operand number `position` matters.
  std::optional<Instruction> Affected(const Event& note, uint64_t position) const;
  void Blame(const Site& site);

  Findings& findings_;
  const Site* origin_ = nullptr;  // Of the next note's value.
  uint64_t origin_kind_ = 0;
  std::vector<uint32_t> places_;
  const Site* last_load_ = nullptr;
  std::vector<Division> divisions_;  // By zero, one for each site. The latest is last.
  // A fault has given the code a value that the device would not, so what follows may be its doing.
  bool has_bad_value_ = false;
  bool has_overrun_ = false;
};

}  // namespace npusan
