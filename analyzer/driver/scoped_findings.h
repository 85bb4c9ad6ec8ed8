// Notes where in an application each finding was seen: its ranks, tests, tiling keys and arguments.
#pragma once

#include "analyzer/finding.h"
#include "analyzer/replay/context.h"

namespace npusan {

// Gives each finding the rank and the test of the call or task that is being replayed.
class ScopedFindings : public Findings {
 public:
  ScopedFindings(Findings& findings, ReplayContext& context)
      : findings_(findings), context_(context) {}

  Finding& Report(const Kind& kind, const Actor& actor, const Site* site,
                  const Site* other) override;
  void Explain(const Reading& reading) override { findings_.Explain(reading); }
  void NoteGap(const Gap& gap) override { context_.NoteGap(gap); }

  // Adds what the finding's launches say, once all are known.
  void Complete(Finding& finding) const;

 private:
  Findings& findings_;
  ReplayContext& context_;
};

}  // namespace npusan
