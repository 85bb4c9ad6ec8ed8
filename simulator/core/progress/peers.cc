#include "simulator/core/progress/peers.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <filesystem>
#include <string>
#include <utility>

#include "simulator/core/progress/threads.h"

namespace npusan::simulator {
namespace {

constexpr char kBoardName[] = "npusan-progress";

template <typename Board>
Board* Map(int file) {
  struct stat status{};
  if (fstat(file, &status) != 0 || status.st_size != sizeof(Board)) return nullptr;
  void* page = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  return page == MAP_FAILED ? nullptr : static_cast<Board*>(page);
}

}  // namespace

struct Peers::Board {
  void Add(pid_t process) {
    for (std::atomic<pid_t>& slot : peers) {
      if (pid_t held = 0; slot.compare_exchange_strong(held, process) || held == process) return;
    }
    is_open = true;
  }
  bool admits_anybody() const { return is_open || (exports && !names_importers); }

  std::atomic<uint64_t> moves;
  std::atomic<uint64_t> generation;  // Goes up whenever the process may be able to go on.
  std::atomic<uint64_t> proofs;      // Goes up each time that it finds that it cannot.
  std::atomic<uint64_t> condemned;   // One more than a generation in which all were stuck.
  std::atomic<bool> gave_up, exports, names_importers, is_open;
  std::array<std::atomic<pid_t>, 256> peers;
};

Peers::Board& Peers::Own() {
  if (own_ != nullptr) return *own_;
  file_ = memfd_create(kBoardName, MFD_CLOEXEC);
  if (fchmod(file_, 0600) == 0 && ftruncate(file_, sizeof(Board)) == 0) own_ = Map<Board>(file_);
  // Peers that find no board take this process to be at work.
  if (own_ == nullptr) own_ = new Board{};
  group_[getpid()].board = own_;
  return *own_;
}

Peers::Board* Peers::BoardOf(pid_t process) {
  namespace fs = std::filesystem;
  Board*& board = group_[process].board;
  std::error_code error;
  if (board != nullptr) return board;
  for (fs::directory_iterator entry("/proc/" + std::to_string(process) + "/fd", error), end;
       board == nullptr && entry != end; entry.increment(error)) {
    if (fs::read_symlink(*entry, error).string().find(kBoardName) == std::string::npos) continue;
    const int file = open(entry->path().c_str(), O_RDWR | O_CLOEXEC);
    board = Map<Board>(file);
    close(file);
  }
  return board;
}

void Peers::NoteExport(bool names_importers) {
  Own().exports = true;
  if (!names_importers) own_->is_open = true;
}

void Peers::NoteImporters(std::span<const pid_t> processes) {
  for (const pid_t process : processes) Own().Add(process);
  Own().names_importers = true;
}

void Peers::NoteImportFrom(pid_t process) {
  Own().Add(process);
  if (Board* board = BoardOf(process)) board->Add(getpid());
}

void Peers::ShowMove() {
  if (own_ != nullptr) ++own_->moves;
}

void Peers::ShowGivingUp() {
  if (own_ != nullptr) own_->gave_up = true;
}

void Peers::ShowStuck(bool is_stuck) {
  if (own_ != nullptr) ++(is_stuck ? own_->proofs : own_->generation);
}

void Peers::Disown() const { close(file_); }

void Peers::FindGroup() {
  for (size_t known = 0; std::exchange(known, group_.size()) != group_.size();) {
    for (const auto& [process, peer] : group_) {
      const Board* board = BoardOf(process);
      if (board == nullptr) continue;
      for (const pid_t other : board->peers) {
        if (other != 0) group_[other];
      }
    }
  }
}

// A proof that began before the last peer came to rest may have missed that peer's last write. So
// each process must give two more, all within one generation of every other.
Peers::News Peers::Look() {
  News news{.all_stuck = true};
  Own();
  FindGroup();
  uint64_t moves = 0, history = 0;
  bool has_changed = false;
  for (auto& [process, peer] : group_) {
    const Board* board = peer.board;
    const Threads threads = board == own_ ? Threads{.any_lives = true} : Threads::Of(process);
    history += threads.history;
    news.stopped |= threads.any_stopped;
    has_changed |= std::exchange(peer.was_dead, !threads.any_lives) != !threads.any_lives;
    if (board == nullptr) {
      has_changed |= threads.any_lives;
      continue;
    }
    moves += board->moves;
    news.gave_up |= board->gave_up;
    const uint64_t generation = board->generation;
    has_changed |= std::exchange(peer.generation, generation) != generation;
    news.all_stuck &=
        !board->admits_anybody() && (peer.was_dead || board->proofs > peer.proofs + 1);
  }
  news.moved = std::exchange(moves_, moves) != moves;
  news.ran = std::exchange(history_, history) != history;
  news.all_stuck &= !has_changed;
  for (auto& [process, peer] : group_) {
    if (peer.board == nullptr) continue;
    if (has_changed) peer.proofs = peer.board->proofs;
    // All report the hang, and not only the one that noticed it first.
    if (news.all_stuck) peer.board->condemned = peer.generation + 1;
  }
  news.all_stuck = own_->condemned == own_->generation + 1;
  return news;
}

}  // namespace npusan::simulator
