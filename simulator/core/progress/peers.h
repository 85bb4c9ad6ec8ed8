// The other processes that share device memory or a notify with this one.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <span>

namespace npusan::simulator {

// Each process shows its state to the others on a board, in a file that they map.
class Peers {
 public:
  struct News {
    bool moved = false;  // A launch of a peer has got further.
    bool ran = false;    // A thread of its program has.
    bool stopped = false;
    bool gave_up = false;    // A peer has reached the time limit.
    bool all_stuck = false;  // No process of the group can go on, this one included.
  };

  // Unless it `names_importers`, any process may come to import what was exported.
  void NoteExport(bool names_importers);
  void NoteImporters(std::span<const pid_t> processes);
  void NoteImportFrom(pid_t process);

  // This process shows these.
  void ShowMove();
  void ShowGivingUp();
  // It has just found that nothing within it can go on, or that something may.
  void ShowStuck(bool is_stuck);

  // Since the last call.
  News Look();
  // In a forked child.
  void Disown() const;

 private:
  struct Board;
  struct Peer {
    Board* board = nullptr;
    // At the first look of those that found all stuck.
    uint64_t generation = 0;
    uint64_t proofs = 0;
    bool was_dead = false;
  };

  Board& Own();
  // Null while the process has none.
  Board* BoardOf(pid_t process);
  void FindGroup();

  int file_ = -1;
  Board* own_ = nullptr;
  std::map<pid_t, Peer> group_;  // With this process.
  uint64_t moves_ = 0;
  uint64_t history_ = 0;
};

}  // namespace npusan::simulator
