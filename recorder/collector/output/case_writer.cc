#include "recorder/collector/output/case_writer.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "common/system/output_file.h"
#include "nlohmann/json.hpp"

namespace npusan::recorder {
namespace {

using Json = nlohmann::ordered_json;
constexpr uint64_t kNone = CapturedLaunch::kNone;

// Returns the numbers that follow.
std::span<const uint64_t> Take(std::span<const uint64_t> numbers, auto& message) {
  std::memcpy(static_cast<void*>(&message), numbers.data(), sizeof message);
  return numbers.subspan(sizeof message / 8);
}

}  // namespace

// The contents of case.json.
class CaseWriter::Description {
 public:
  explicit Description(const CaseWriter& writer) : writer_(writer), launch_(writer.launch_) {}

  std::string Text() const {
    const CapturedLaunch::Head& head = writer_.head_;
    Json root{{"symbol", writer_.symbol_}, {"blocks", head.blocks}};
    if (head.has_tiling_key != 0) root["tiling_key"] = head.tiling_key;
    if (head.cubes + head.vectors != 0) {
      root["kernel_type"] = head.cubes == 0     ? "vector"
                            : head.vectors == 0 ? "cube"
                            : head.vectors == 1 ? "mix-1-1"
                                                : "mix";
    }
    if (head.auto_sync != kNone) root["auto_sync"] = head.auto_sync != 0;
    const size_t count = launch_.parameters.size();
    const auto last = count == 0 ? std::nullopt : launch_.InlineDataOf(count - 1);
    const bool has_tiling = last && WithPointers({}, *last).empty();
    root["arguments"] = Json::array();
    for (size_t index = 0; index + (has_tiling ? 1 : 0) < count; ++index) {
      root["arguments"].push_back(OfParameter(index));
    }
    for (size_t index = 0; index < launch_.blocks.size(); ++index) {
      if (launch_.blocks[index].argument == kNone) root["memory"].push_back(OfBlock(index));
    }
    if (has_tiling) root["tiling"] = writer_.InlineFileOf(count - 1);
    return root.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
  }

 private:
  Json WithReference(Json object, uint64_t address) const {
    const uint64_t block = launch_.BlockAt(address);
    object["in"] = writer_.contents_[block].name;
    object["offset"] = address - launch_.blocks[block].begin;
    return object;
  }

  Json WithPointers(Json object, std::string_view bytes) const {
    CapturedLaunch::ForEachWord(bytes, [&](size_t at, uint64_t word) {
      if (launch_.BlockAt(word) == kNone) return;
      object["pointers"].push_back(WithReference({{"at", at}}, word));
    });
    return object;
  }

  Json OfBlock(size_t index) const {
    const Contents& contents = writer_.contents_[index];
    Json object{{"name", contents.name}, {"file", contents.name + ".bin"}};
    for (size_t at = 0; at < contents.unwritten.size(); at += 2) {
      object["unwritten"].push_back({contents.unwritten[at], contents.unwritten[at + 1]});
    }
    if (contents.has_changed()) object["expected"] = contents.name + ".expected.bin";
    return WithPointers(object, contents.before);
  }

  Json OfParameter(size_t index) const {
    if (const auto data = launch_.InlineDataOf(index)) {
      return WithPointers({{"file", writer_.InlineFileOf(index)}}, *data);
    }
    const uint64_t address = launch_.AddressIn(index), block = launch_.BlockAt(address);
    if (block != kNone) {
      return launch_.blocks[block].argument == index ? OfBlock(block) : WithReference({}, address);
    }
    const std::string bytes(launch_.BytesOf(index));
    return WithPointers({{"hex", absl::BytesToHexString(bytes)}}, bytes);
  }

  const CaseWriter& writer_;
  const CapturedLaunch& launch_;
};

void CaseWriter::Add(MessageHeader::Kind kind, std::span<const uint64_t> numbers,
                     std::string_view bytes) {
  if (!error_.empty()) return;
  if (kind == MessageHeader::kCaseLaunch) {
    numbers = Take(numbers, head_);
    symbol_ = bytes.substr(0, head_.symbol_bytes);
    launch_.arguments.bytes = bytes.substr(head_.symbol_bytes);
    for (size_t at = 0; at < numbers.size(); at += 2) {
      const uint32_t first = numbers[at], second = numbers[at + 1];
      at / 2 < head_.parameters ? launch_.parameters.push_back({first, second})
                                : launch_.arguments.placeholders.push_back({first, second});
    }
  } else if (kind == MessageHeader::kCaseBlock) {
    CapturedLaunch::Block& block = launch_.blocks.emplace_back();
    numbers = Take(numbers, block);
    contents_.push_back({block.argument == kNone ? absl::StrCat("block", contents_.size())
                                                 : absl::StrCat("arg", block.argument),
                         {numbers.begin(), numbers.end()}});
  } else if (kind == MessageHeader::kCaseBytes) {
    Contents& contents = contents_.at(numbers[0]);
    (has_inputs_ ? contents.after : contents.before) += bytes;
  } else {
    error_ = bytes.empty() ? std::string(Save().message()) : std::string(bytes);
    if (error_.empty()) has_outputs_ = std::exchange(has_inputs_, true);
  }
}

std::string CaseWriter::InlineFileOf(size_t parameter) const {
  return parameter + 1 == launch_.parameters.size() ? "tiling.bin"
                                                    : absl::StrCat("arg", parameter, ".bin");
}

absl::Status CaseWriter::Save() const {
  absl::Status status;
  const auto save = [&](const std::string& name, std::string_view contents) {
    if (status.ok()) status = WritePrivateFile(folder_ / name, contents);
  };
  for (const Contents& contents : contents_) {
    if (!has_inputs_) save(contents.name + ".bin", contents.before);
    if (contents.has_changed()) save(contents.name + ".expected.bin", contents.after);
  }
  for (size_t index = 0; !has_inputs_ && index < launch_.parameters.size(); ++index) {
    if (const auto data = launch_.InlineDataOf(index)) save(InlineFileOf(index), *data);
  }
  save("case.json", Description(*this).Text());
  return status;
}

}  // namespace npusan::recorder
