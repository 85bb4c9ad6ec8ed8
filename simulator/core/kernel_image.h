// A kernel ELF from `npusan cc`, loaded into the process.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "common/geometry/box.h"
#include "common/image/manifest.h"

namespace npusan::simulator {

class KernelImage;

struct KernelFunction {
  using Entry = void (*)(const void* arguments);

  const KernelImage* image;
  Manifest::Kernel kernel;
  Entry vector_entry;
  Entry cube_entry;
  const uint64_t* ub_arrays;  // Only a SIMT kernel has this table. See npusan/simt_abi.h.
};

class KernelImage {
 public:
  KernelImage() = default;
  KernelImage(const KernelImage&) = delete;
  KernelImage& operator=(const KernelImage&) = delete;
  ~KernelImage();

  // Null, with the cause in `error`, if `elf` is not such an image.
  static std::unique_ptr<KernelImage> Load(std::string elf, std::string& error);

  const KernelFunction* Find(const std::string& name) const;
  Range addresses() const { return addresses_; }
  bool polls() const { return polls_; }

  // "file:line" of the innermost of `frames` that is outside the libraries.
  std::string SourceLine(std::span<const uint64_t> frames) const;

 private:
  std::string elf_;
  int file_ = -1;
  void* library_ = nullptr;
  Manifest manifest_;
  Range addresses_;
  bool polls_ = false;
  std::map<std::string, KernelFunction> functions_;
};

}  // namespace npusan::simulator
