// Where a kernel with the vendor's probes expects the address of their buffer: in one more word,
// after its last parameter and ahead of any inline data. Header only, for the hook library.
#pragma once

#include "common/host/kernel_arguments.h"
#include "common/image/device_image.h"

namespace npusan {

// The offset of the word that holds `value`, ahead of the inline data.
inline std::optional<uint32_t> FindWord(const KernelArguments& arguments, uint64_t value) {
  for (uint32_t at = 0; at + sizeof value <= arguments.data_start(); at += sizeof value) {
    if (std::memcmp(&arguments.bytes[at], &value, sizeof value) == 0) return at;
  }
  return std::nullopt;
}

// Where the kernel's own parameters end. The tiling data's address is the last of them, though the
// operator library adds that of the overflow flags behind it, which only a 310P takes. Any other
// word ahead of the inline data may be a parameter, and so stays where it is unless the metadata
// says otherwise.
inline uint32_t ParametersEnd(const KernelArguments& arguments, const DeviceKernel& kernel,
                              bool takes_overflow_address) {
  const uint32_t data_start = arguments.data_start();
  if (arguments.placeholders.empty()) return data_start;
  const uint32_t last =
      std::ranges::max(arguments.placeholders, {}, &abi::Placeholder::address_offset)
          .address_offset;
  const uint32_t listed = kernel.buffer_offset.value_or(0);
  const bool is_tiling =
      (arguments.has_tiling && arguments.placeholders.back().address_offset == last) ||
      (last / 8 < kernel.parameters.size() &&
       kernel.parameters[last / 8].kind == Parameter::kTiling);
  return std::min(data_start, is_tiling       ? last + (takes_overflow_address ? 16 : 8)
                              : listed > last ? listed
                                              : data_start);
}

// Inserts a null word at the next multiple of 8 from `parameters_end`, and returns its offset. What
// follows moves by a multiple of 8.
inline uint32_t InsertWord(KernelArguments& arguments, uint32_t parameters_end) {
  const uint32_t offset = (parameters_end + 7) / 8 * 8;
  const bool is_last = parameters_end == arguments.bytes.size();
  arguments.Insert(parameters_end,
                   is_last || offset == parameters_end ? offset + 8 - parameters_end : 16);
  return offset;
}

}  // namespace npusan
