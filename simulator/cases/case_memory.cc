#include "simulator/cases/case_memory.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "simulator/compiler/words.h"

namespace npusan::operators {
namespace {

using compiler::Words;

// A name becomes part of a macro's and of a file's.
std::string ReadName(const Field& field, const std::string& usual) {
  if (field.Find("name") == nullptr) return usual;
  const Field& name = field.Get("name");
  if (name.Text().empty() || !std::ranges::all_of(name.Text(), [](char letter) {
        return absl::ascii_isalnum(letter) || letter == '_';
      })) {
    name.Refuse("may have only letters, digits and underscores");
  }
  return name.Text();
}

std::vector<Range> WrittenRanges(const Field& tensor, const Block& block) {
  const Field* unwritten = tensor.Find("unwritten");
  if (unwritten == nullptr || unwritten->Is(Field::Kind::kBool)) {
    if (!block.contents || (unwritten != nullptr && unwritten->Bool())) return {};
    return {{0, block.size}};
  }
  if (!block.contents)
    unwritten->Refuse("lists bytes, but the tensor has no contents for the rest");
  std::vector<Range> holes{{block.size, block.size}}, written;
  for (const Field& hole : unwritten->Items()) {
    if (hole.Items().size() != 2) hole.Refuse("must be an offset and a number of bytes");
    const uint64_t offset = hole.Items()[0].Count(), bytes = hole.Items()[1].Count();
    if (offset > block.size || bytes > block.size - offset) {
      hole.Refuse(absl::StrCat("goes past the tensor's ", block.size, " bytes"));
    }
    holes.push_back({offset, offset + bytes});
  }
  std::ranges::sort(holes, {}, &Range::begin);
  uint64_t start = 0;
  for (const Range hole : holes) {
    if (start < hole.begin) written.push_back({start, hole.begin});
    start = std::max(start, hole.end);
  }
  return written;
}

}  // namespace

CaseMemory::CaseMemory(const Field& root) {
  if (const Field* memory = root.Find("memory")) {
    for (const Field& field : memory->Items()) {
      field.Get("name");
      AddTensor(field, ReadName(field, ""));
    }
  }
  for (const Field& field : root.Get("arguments").Items()) ReadArgument(field);
  // Anything may point into a block that the case lists later.
  for (Block& block : blocks_) {
    if (block.field->Is(Field::Kind::kObject))
      block.pointers = ReadPointers(*block.field, block.size);
  }
  for (size_t i = 0; i < arguments_.size(); ++i) {
    CaseArgument& argument = arguments_[i];
    const Field& field = *argument.field;
    if (!argument.is_pointer) argument.pointers = ReadPointers(field, UINT64_MAX);
    if (field.Is(Field::Kind::kNull) || field.Find("in") == nullptr) continue;
    // An output may update a list in place.
    const auto list = std::ranges::find_if(arguments_, [&](const CaseArgument& other) {
      return other.name == field.Get("in").Text() && other.field->Find("list") != nullptr;
    });
    if (list != arguments_.end()) {
      field.Allow({"name", "in", "format"});
      std::tie(argument.address, argument.type) = std::pair(list->address, list->type);
      continue;
    }
    argument.address = Resolve(field);
    Tensor view(field, ReadName(field, absl::StrCat("arg", i)), 0);
    const Tensor& whole =
        std::ranges::find(tensors_, field.Get("in").Text(), [](const auto& placed) {
          return placed.tensor.name;
        })->tensor;
    argument.type = view.type != nullptr ? view.type : whole.type;
    if (view.is_output && !view.is_sized) field.Get("shape");
    if (view.size() > blocks_[argument.address->block].size - argument.address->offset) {
      field.Refuse("goes past the end of " + whole.name);
    }
    // An output may have the name of the input that it updates.
    if (view.is_output || view.name != whole.name) Remember(std::move(view), *argument.address);
  }
  for (const auto& [tensor, address] : tensors_) {
    if (tensor.expected || root.Find("reference") != nullptr) continue;
    for (const char* key : {"rtol", "atol"}) {
      if (const Field* unused = tensor.field->Find(key))
        unused->Refuse("has no \"expected\" to apply to");
    }
  }
}

void CaseMemory::ReadArgument(const Field& field) {
  const std::string position = absl::StrCat("arg", arguments_.size());
  CaseArgument& argument = arguments_.emplace_back(CaseArgument{&field});
  if (field.Is(Field::Kind::kNull)) return;
  const std::string name = ReadName(field, position);
  if (name != position) argument.name = name;
  if (const Field* format = field.Find("format")) argument.format = format->Text();
  if (const Field* null = field.Find("null")) {
    field.Allow({"name", "null", "type", "format"});
    if (!null->Bool()) null->Refuse("can only be true");
    if (const Field* type = field.Find("type")) argument.type = &ReadType(*type);
  } else if (field.Find("value") != nullptr || field.Find("hex") != nullptr) {
    field.Allow({"name", "pointers", field.Find("value") != nullptr ? "value" : "hex"});
    argument.is_pointer = false;
  } else if (field.Find("in") != nullptr) {
    field.Allow(Tensor::KeysAnd({"in", "offset"}));
  } else {
    const Field* list = field.Find("list");
    if (list != nullptr) field.Allow({"name", "list", "format"});
    argument.address = list != nullptr ? AddList(*list, name) : AddTensor(field, name);
    argument.type = tensors_.back().tensor.type;
  }
}

Address CaseMemory::AddTensor(const Field& field, const std::string& name) {
  field.Allow(Tensor::KeysAnd({"file", "fill", "values", "random", "unwritten", "pointers"}));
  Tensor tensor(field, name, tensors_.size());
  if (!tensor.is_sized) field.Get("shape");
  if (!tensor.contents && !tensor.is_output && field.Find("unwritten") == nullptr) {
    field.Refuse(R"(needs contents ("file", "fill", "values" or "random"), or "output": true)");
  }
  Block block{&field, tensor.size(), std::exchange(tensor.contents, std::nullopt)};
  block.written = WrittenRanges(field, block);
  // What the kernel leaves unwritten reads as NaN or -1, and so cannot pass for a result.
  if (!block.contents) block.contents = std::string(block.size, '\xff');
  const Address address = AddBlock(std::move(block));
  Remember(std::move(tensor), address);
  return address;
}

// The offset of the addresses, then each tensor's rank and shape, then the addresses. Ascend C
// reads the number of tensors beside the first rank.
Address CaseMemory::AddList(const Field& list, const std::string& name) {
  if (list.Items().empty()) list.Refuse("is empty; an absent list is null");
  std::vector<uint64_t> words{0};
  std::vector<Address> addresses;
  for (const Field& item : list.Items()) {
    addresses.push_back(AddTensor(item, ReadName(item, absl::StrCat(name, "_", addresses.size()))));
    const std::vector<uint64_t>& shape = tensors_.back().tensor.shape;
    words.push_back(shape.size() | list.Items().size() << 32);
    words.insert(words.end(), shape.begin(), shape.end());
  }
  words[0] = words.size() * sizeof(uint64_t);
  Block table{&list, words[0] + addresses.size() * sizeof(uint64_t)};
  table.contents.emplace(reinterpret_cast<const char*>(words.data()), words[0]).resize(table.size);
  table.written = {{0, table.size}};
  for (const Address address : addresses) {
    table.pointers.push_back({words[0] + table.pointers.size() * sizeof(uint64_t), address});
  }
  return AddBlock(std::move(table));
}

Address CaseMemory::AddBlock(Block block) {
  blocks_.push_back(std::move(block));
  return {blocks_.size() - 1};
}

void CaseMemory::Remember(Tensor tensor, Address address) {
  for (const auto& [other, where] : tensors_) {
    const bool is_its_update = tensor.field->Find("in") != nullptr && !other.is_output;
    if (other.name == tensor.name && !is_its_update) {
      tensor.field->Refuse("has the same name as " + other.field->path());
    }
  }
  tensors_.push_back({std::move(tensor), address});
}

Address CaseMemory::Resolve(const Field& field) const {
  const Field& name = field.Get("in");
  Words names;
  for (auto& [tensor, start] : tensors_) {
    names.push_back(tensor.name);
    if (tensor.name != name.Text()) continue;
    const Field* offset = field.Find("offset");
    const uint64_t room = blocks_[start.block].size - start.offset;
    if (offset == nullptr) return start;
    if (offset->Count() > room) {
      offset->Refuse(absl::StrCat("is past the ", room, " bytes of ", tensor.name));
    }
    return {start.block, start.offset + offset->Count()};
  }
  name.Refuse("names no tensor" + Suggestion(name.Text(), names));
}

std::vector<Pointer> CaseMemory::ReadPointers(const Field& owner, uint64_t size) const {
  std::vector<Pointer> pointers;
  if (owner.Find("pointers") == nullptr) return pointers;
  for (const Field& field : owner.Get("pointers").Items()) {
    field.Allow({"at", "in", "offset"});
    const uint64_t at = field.Get("at").Count();
    if (at > size || size - at < sizeof(uint64_t)) field.Get("at").Refuse("is past the last word");
    pointers.push_back({at, Resolve(field)});
  }
  return pointers;
}

void CaseMemory::Initialize(Address address, const ElementType* type, Number value) {
  const auto placed = std::ranges::find_if(tensors_, [&](const PlacedTensor& other) {
    return other.address.block == address.block && other.address.offset == address.offset;
  });
  if (placed == tensors_.end()) return;
  if (type == nullptr && value != 0) placed->tensor.field->Get("type");
  const ElementType& element = type != nullptr ? *type : placed->tensor.element();
  Block& block = blocks_[address.block];
  for (uint64_t index = 0; index < element.CountIn(placed->tensor.size()); ++index) {
    element.Store(value, block.contents->data() + address.offset, index);
  }
  block.written.push_back({address.offset, address.offset + placed->tensor.size()});
}

void CaseMemory::AddWorkspace(const Field& size) {
  if (size.Count() > kMostBytes) size.Refuse("is larger than the device's 64 GiB");
  arguments_.push_back({.field = &size, .address = AddBlock({&size, size.Count()})});
}

// The vendor's build copies tiling data in whole blocks of 32 bytes, and so may a kernel.
void CaseMemory::AddTiling(const Field& field, std::string bytes) {
  bytes.resize((bytes.size() + 31) / 32 * 32);
  const uint64_t size = bytes.size();
  arguments_.push_back(
      {.field = &field, .address = AddBlock({&field, size, std::move(bytes), {{0, size}}})});
}

}  // namespace npusan::operators
