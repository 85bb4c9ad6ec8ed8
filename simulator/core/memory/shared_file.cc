#include "simulator/core/memory/shared_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <filesystem>
#include <string>

#include "simulator/core/progress/threads.h"
#include "simulator/core/progress/wait.h"

namespace npusan::simulator {
namespace {

struct Key {
  uint64_t process : 22;
  uint64_t descriptor : 20;
  uint64_t inode : 22;  // Tells a stale key from the file that has its descriptor now.
};

struct stat StatusOf(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  return status;
}

}  // namespace

std::shared_ptr<SharedFile> SharedFile::Create(uint64_t bytes) {
  auto file = std::make_shared<SharedFile>(memfd_create(kDeviceFileName, MFD_CLOEXEC));
  return fchmod(file->descriptor_, 0600) == 0 &&
                 ftruncate(file->descriptor_, static_cast<off_t>(bytes)) == 0
             ? file
             : nullptr;
}

std::shared_ptr<SharedFile> SharedFile::Open(uint64_t key) {
  const auto parts = std::bit_cast<Key>(key);
  const std::string path =
      "/proc/" + std::to_string(parts.process) + "/fd/" + std::to_string(parts.descriptor);
  std::error_code ignored;
  if (!std::filesystem::read_symlink(path, ignored)
           .string()
           .starts_with(std::string("/memfd:") + kDeviceFileName)) {
    return nullptr;
  }
  auto file = std::make_shared<SharedFile>(open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (file->descriptor_ < 0 || std::bit_cast<Key>(file->key()).inode != parts.inode) return nullptr;
  WithPeers([&](Peers& peers) { peers.NoteImportFrom(parts.process); });
  return file;
}

SharedFile::~SharedFile() { close(descriptor_); }

uint64_t SharedFile::bytes() const { return StatusOf(descriptor_).st_size; }

uint64_t SharedFile::key() const {
  return std::bit_cast<uint64_t>(Key{static_cast<uint64_t>(getpid()),
                                     static_cast<uint64_t>(descriptor_),
                                     StatusOf(descriptor_).st_ino});
}

}  // namespace npusan::simulator
