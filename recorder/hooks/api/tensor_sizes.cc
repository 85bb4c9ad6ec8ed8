#include "recorder/hooks/api/tensor_sizes.h"

#include <unordered_map>
#include <utility>

#include "recorder/hooks/process_state.h"

namespace npusan::recorder {
namespace {

constexpr uint64_t kSizeMask = (uint64_t{1} << 56) - 1;
// An index has this in its upper half, and the table's place in the library's ring at the bottom.
constexpr uint64_t kIndexMagic = 0xa5a5a5a5, kPlaceMask = 0xffffff;

// The table lies in a ring of the dump library's, which outlasts the launch.
constinit thread_local const uint64_t* next_size_table = nullptr;

struct DynamicTables {
  struct Table {
    uint64_t index = 0;
    std::span<const uint64_t> words;
  };
  std::unordered_map<uint64_t, Table> by_place;
};

std::span<const uint64_t> FindDynamicTable(const KernelArguments& arguments, uint32_t position) {
  const auto placeholder =
      std::ranges::find(arguments.placeholders, position * 8, &abi::Placeholder::address_offset);
  if (placeholder == arguments.placeholders.end()) return {};
  // Ascend C puts the index at the end of the tiling data, and TIK anywhere in it.
  const std::string_view data = arguments.DataOf(*placeholder);
  for (size_t end = data.size(); end >= sizeof(uint64_t); --end) {
    uint64_t index = 0;
    std::memcpy(&index, &data[end - sizeof index], sizeof index);
    if (index >> 32 != kIndexMagic) continue;
    const Locked<DynamicTables> tables;
    const auto found = tables->by_place.find(index & kPlaceMask);
    if (found != tables->by_place.end() && found->second.index == index) return found->second.words;
  }
  return {};
}

void AddFromMetadata(std::span<const Parameter> parameters, const KernelArguments& arguments,
                     LaunchFacts& launch) {
  const auto tiling = std::ranges::find(parameters, Parameter::kTiling, &Parameter::kind);
  const bool is_dynamic = tiling != parameters.end();
  std::span<const uint64_t> table;
  if (is_dynamic) table = FindDynamicTable(arguments, tiling - parameters.begin());
  const auto take_size = [&](const Parameter& parameter) {
    const uint64_t bytes = !is_dynamic ? parameter.bytes : table.empty() ? 0 : table[0];
    if (!table.empty()) table = table.subspan(1);
    return bytes > kSizeMask ? 0 : bytes;
  };
  for (uint32_t position = 0; position < parameters.size(); ++position) {
    const Parameter& parameter = parameters[position];
    switch (parameter.kind) {
      case Parameter::kWorkspace:
        launch.facts.push_back({LaunchFacts::kWorkspace, position, take_size(parameter)});
        break;
      case Parameter::kPeerContext:
        take_size(parameter);
        launch.facts.push_back({LaunchFacts::kPeerContext, position});
        break;
      case Parameter::kTensor:
      case Parameter::kInput:
      case Parameter::kOutput:
      case Parameter::kShape: {
        if (parameter.level == 0 || parameter.level == Parameter::kList) break;
        const uint64_t bytes = take_size(parameter);
        if (parameter.level == Parameter::kListWithShapes) break;
        launch.facts.push_back({parameter.kind == Parameter::kInput    ? LaunchFacts::kInput
                                : parameter.kind == Parameter::kOutput ? LaunchFacts::kOutput
                                                                       : LaunchFacts::kTensor,
                                position, bytes});
        break;
      }
      default:
        break;
    }
  }
}

// Word 1 counts the words that follow and the arguments to skip. A word has a type above its size.
void AddFromSizeTable(const uint64_t* table, size_t argument_count, LaunchFacts& launch) {
  enum Type : uint8_t { kTensor, kList, kListWithShapes, kTiling, kWorkspace };
  const std::span words(table + 2, table[1] & UINT32_MAX);
  auto position = static_cast<uint32_t>(table[1] >> 32);
  for (size_t at = 0; at < words.size() && position < argument_count; ++at, ++position) {
    const uint64_t type = words[at] >> 56, size = words[at] & kSizeMask;
    if (type == kList || type == kListWithShapes) at += size;  // The sizes of its tensors follow.
    if (type != kTensor && type != kWorkspace) continue;
    const auto described = std::ranges::find_if(launch.facts, [&](const LaunchFacts::Fact& fact) {
      return fact.position == position && fact.kind <= LaunchFacts::kPeerContext;
    });
    if (described == launch.facts.end()) {
      launch.facts.push_back(
          {type == kTensor ? LaunchFacts::kTensor : LaunchFacts::kWorkspace, position, size});
    } else if (described->value == 0) {
      described->value = size;
    }
  }
}

}  // namespace

void NoteSizeTable(const abi::SizeTable& table) { next_size_table = table.words; }

void NoteDynamicTable(uint64_t index, std::span<const uint64_t> table) {
  if (table.data() != nullptr)
    Locked<DynamicTables>()->by_place[index & kPlaceMask] = {index, table};
}

void AddTensorSizes(std::span<const Parameter> parameters, const KernelArguments& arguments,
                    LaunchFacts& launch) {
  AddFromMetadata(parameters, arguments, launch);
  if (const uint64_t* table = std::exchange(next_size_table, nullptr)) {
    AddFromSizeTable(table, arguments.bytes.size() / 8, launch);
  }
}

}  // namespace npusan::recorder
