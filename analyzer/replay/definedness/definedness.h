// Follows undefined bytes through copies and arithmetic, and tells the checkers where they matter.
//
// Each device allocation, and each on-chip memory of a running core, has a Shadow. A byte's tag in
// it says that the byte is defined, that nothing has written it, or from which Origin its undefined
// value came. An instruction gives its target the tags that flow from its sources. Bytes that have
// been told of count as defined from there on, so one cause is told of once.
//
// An operand of which no byte was ever written is blank. That may be a row of padding, so it too is
// followed until it matters. But it matters sooner than other undefined bytes do: when a store to
// GM has nothing defined beside it, or when the launch has no output to judge it by.
#pragma once

#include "analyzer/replay/context.h"
#include "analyzer/replay/definedness/origins.h"

namespace npusan {

// Replay drives it as it does a checker, after all the others.
class Definedness : public Checker {
 public:
  explicit Definedness(const ReplayContext& context) : context_(context) {}

  std::unique_ptr<Shard> StartCore(const Actor&) override;
  void OnTransfer(const Event& event) override;
  void OnAllocate(const Buffer& block) override;
  void OnFree(const Buffer& block) override { blocks_[block.index].reset(); }
  void OnUnseenWrite(const Buffer& block, Range range) override {
    if (Shadow* shadow = ShadowOf(block)) shadow->Assign(range, kDefined);
  }
  void OnRecycle(const Buffer& block, Range range) override {
    if (Shadow* shadow = ShadowOf(block)) shadow->Assign(range, kUnwritten);
  }

  // Null for memory that counts as defined.
  Shadow* ShadowOf(const Buffer& block) { return blocks_[block.index].get(); }
  Origins& origins() { return origins_; }

 private:
  class Flow;

  const ReplayContext& context_;
  std::vector<std::unique_ptr<Shadow>> blocks_;  // By Buffer::index.
  Origins origins_;
  std::weak_ptr<bool> has_output_;  // Of the present launch. Its cores own it.
};

}  // namespace npusan
