// The steps of the program that launches a case. They have no frames of their own, so that the
// stack of a runtime call is the line of the case that it stands for.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "acl/acl.h"

#define NPUSAN_STEP __attribute__((always_inline, nodebug)) inline

struct Block {
  char* device;
  char* host;
  size_t bytes;  // On the host.
  // Only the block of the arguments has these.
  aclrtStream stream;
  aclrtFuncHandle kernel;
};

inline void Require(bool succeeded, const char* action) {
  if (succeeded) return;
  fprintf(stderr, "npusan: cannot %s for the case\n", action);
  exit(1);
}

inline void Load(Block& block, const char* path) {
  FILE* file = fopen(path, "rb");
  Require(file != nullptr && fseek(file, 0, SEEK_END) == 0, "open a scratch file");
  block.bytes = ftell(file);
  rewind(file);
  block.host = static_cast<char*>(malloc(block.bytes + 1));
  Require(block.host != nullptr && fread(block.host, 1, block.bytes, file) == block.bytes,
          "read a scratch file");
  fclose(file);
}

// The sizes and offsets of the calls.
inline const uint64_t* numbers = nullptr;

// `words` are the program's: its folder, the image, the kernel's name and its CPU seconds.
NPUSAN_STEP void Start(Block& arguments, char** words) {
  const char* name = words[3];
  if (const rlim_t seconds = atoi(words[4]); seconds != 0) {
    const rlimit limit{seconds, seconds};
    setrlimit(RLIMIT_CPU, &limit);
  }
  Block image{}, table{};
  Load(image, words[2]);
  Require(chdir(words[1]) == 0, "enter a scratch folder");
  Load(table, "numbers");
  numbers = reinterpret_cast<const uint64_t*>(table.host);
  aclrtBinHandle binary = nullptr;
  Require(aclInit(nullptr) == 0 && aclrtSetDevice(0) == 0 &&
              aclrtCreateStream(&arguments.stream) == 0 &&
              aclrtBinaryLoadFromData(image.host, image.bytes, nullptr, &binary) == 0 &&
              aclrtBinaryGetFunction(binary, name, &arguments.kernel) == 0,
          "load the kernel");
  free(image.host);
}

NPUSAN_STEP void Allocate(Block& block, size_t bytes) {
  Require(
      aclrtMalloc(reinterpret_cast<void**>(&block.device), bytes, ACL_MEM_MALLOC_HUGE_FIRST) == 0,
      "allocate device memory");
}

inline void Point(Block& block, size_t at, const Block& target, size_t offset) {
  const char* address = target.device + offset;
  memcpy(block.host + at, &address, sizeof address);
}

// Gives a block its values unseen, so that they count as unwritten.
inline void Plant(Block& block) { memcpy(block.device, block.host, block.bytes); }

NPUSAN_STEP void Upload(Block& block, size_t offset, size_t bytes) {
  Require(aclrtMemcpy(block.device + offset, bytes, block.host + offset, bytes,
                      ACL_MEMCPY_HOST_TO_DEVICE) == 0,
          "copy an input");
}

// The report says why a launch failed, and there are no outputs then.
inline bool launch_ended = false;

NPUSAN_STEP void Launch(Block& arguments, uint32_t blocks) {
  launch_ended = aclrtLaunchKernelWithHostArgs(arguments.kernel, blocks, arguments.stream, nullptr,
                                               arguments.host, arguments.bytes, nullptr, 0) == 0 &&
                 aclrtSynchronizeStream(arguments.stream) == 0;
}

inline void Save(const char* contents, size_t bytes, const char* path) {
  FILE* file = fopen(path, "wb");
  Require(file != nullptr && fwrite(contents, 1, bytes, file) == bytes && fclose(file) == 0,
          "write a scratch file");
}

NPUSAN_STEP void Download(Block& block, size_t offset, size_t bytes, const char* path) {
  if (!launch_ended) return;
  Require(bytes == 0 || aclrtMemcpy(block.host, bytes, block.device + offset, bytes,
                                    ACL_MEMCPY_DEVICE_TO_HOST) == 0,
          "copy an output");
  Save(block.host, bytes, path);
}

// Reads an output unseen, so that it may have unwritten bytes.
inline void Peek(Block& block, size_t offset, size_t bytes, const char* path) {
  if (!launch_ended) return;
  memcpy(block.host, block.device + offset, bytes);
  Save(block.host, bytes, path);
}

NPUSAN_STEP void Free(Block& block) { aclrtFree(block.device); }

NPUSAN_STEP void Finish(Block& arguments) {
  aclrtDestroyStream(arguments.stream);
  aclrtResetDevice(0);
  aclFinalize();
  exit(launch_ended ? 0 : 1);
}
