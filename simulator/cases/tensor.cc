#include "simulator/cases/tensor.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <unordered_map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/system/files.h"
#include "common/system/npy.h"
#include "simulator/cases/refusal.h"

namespace npusan::operators {
namespace {

using Shape = std::vector<uint64_t>;

std::string Spell(const Shape& shape) { return "[" + absl::StrJoin(shape, ", ") + "]"; }

std::string Position(uint64_t index, Shape shape) {
  for (size_t axis = shape.size(); axis-- > 0;)
    index /= std::exchange(shape[axis], index % shape[axis]);
  return Spell(shape);
}

void SetShape(const Field& by, Shape shape, Tensor& tensor) {
  tensor.count = 1;
  for (const uint64_t extent : shape) {
    if (__builtin_mul_overflow(tensor.count, extent, &tensor.count) ||
        tensor.count > tensor.element().CountIn(kMostBytes)) {
      by.Refuse("is larger than the device's 64 GiB");
    }
  }
  tensor.shape = std::move(shape);
  tensor.is_sized = true;
}

void SetSize(const Field& by, uint64_t bytes, Tensor& tensor) {
  SetShape(by, {tensor.element().CountIn(std::min(bytes, 2 * kMostBytes))}, tensor);
  if (tensor.size() != bytes) {
    by.Refuse(absl::StrCat("has ", bytes, " bytes, which is no whole number of ",
                           std::string(tensor.element().name), " items"));
  }
}

// Gives the tensor the file's type and shape, where the case has not given them.
Contents ReadContents(const Field& field, Tensor& tensor, bool may_give_type) {
  tensor.files.push_back(field.File());
  auto file = ReadFile(field.File());
  if (!file.ok()) field.Refuse("names no file: " + std::string(file.status().message()));
  if (!absl::EndsWithIgnoreCase(field.Text(), ".npy") && !file->starts_with("\x93NUMPY")) {
    // A capture saves any bytes at all in this way.
    const bool is_surely_raw =
        field.Text().ends_with(".bin") && tensor.is_sized && file->size() == tensor.size();
    if (!is_surely_raw) RefuseContainer(field, *file);
    if (!tensor.is_sized) SetSize(field, file->size(), tensor);
    if (file->size() != tensor.size()) {
      field.Refuse(
          absl::StrCat("has ", file->size(), " bytes, but the tensor has ", tensor.size()));
    }
    return {&tensor.element(), *std::move(file)};
  }
  std::string error;
  std::optional<NpyArray> array = ParseNpy(*file, error);
  if (!array) field.Refuse("cannot be read: " + error);
  const ElementType* type = TypeOf(array->kind, array->item_bytes * 8);
  // NumPy has no bfloat16, so its bits are saved as opaque items or as 16-bit integers.
  const ElementType* bfloat16 = TypeNamed("bfloat16");
  if (array->item_bytes == 2 &&
      (tensor.type == bfloat16 ? array->kind != 'f' : array->kind == 'V')) {
    type = bfloat16;
  }
  if (type == nullptr) field.Refuse("has items of a type that the simulator lacks");
  if (tensor.type == nullptr && !may_give_type) field.Refuse("needs the tensor to have a \"type\"");
  if (tensor.type == nullptr) {
    tensor.type = type;
    if (const Field* bytes = tensor.field->Find("bytes")) SetSize(*bytes, bytes->Count(), tensor);
  }
  if (!tensor.is_sized) SetShape(field, array->shape, tensor);
  const bool is_flat = array->shape.size() <= 1 || tensor.shape.size() <= 1;
  if (type->CountIn(array->bytes.size()) != tensor.count ||
      (!is_flat && array->shape != tensor.shape)) {
    field.Refuse("has the shape " + Spell(array->shape) + ", but the tensor has " +
                 Spell(tensor.shape));
  }
  return {type, std::move(array->bytes)};
}

template <typename ValueAt>
std::string Generate(const ElementType& type, uint64_t count, ValueAt value_at) {
  std::string bytes(type.BytesOf(count), 0);
  for (uint64_t index = 0; index < count; ++index) type.Store(value_at(index), bytes.data(), index);
  return bytes;
}

std::string FromFile(const Field& field, Tensor& tensor) {
  Contents file = ReadContents(field, tensor, true);
  const ElementType& type = tensor.element();
  if (file.type == &type) return std::move(file.bytes);
  return Generate(type, tensor.count, [&](uint64_t index) {
    const Number value = file.type->Load(file.bytes.data(), index);
    if (!type.Holds(value)) {
      field.Refuse("has " + operators::Spell(value) + " at " + Position(index, tensor.shape) +
                   ", which " + std::string(type.name) + " cannot hold");
    }
    return value;
  });
}

// The lists of "values" may be nested as the shape is.
void Flatten(const Field& field, const Shape& shape, size_t axis, const ElementType& type,
             std::vector<Number>& values) {
  if (axis == shape.size()) return values.push_back(field.NumberOf(type));
  if (field.Items().size() != shape[axis]) {
    field.Refuse(
        absl::StrCat("has ", field.Items().size(), " items, but the shape needs ", shape[axis]));
  }
  for (const Field& item : field.Items()) Flatten(item, shape, axis + 1, type, values);
}

std::string FromValues(const Field& field, Tensor& tensor) {
  Shape nesting{field.Items().size()};
  for (const Field* list = &field;
       nesting.back() != 0 && list->Items()[0].Is(Field::Kind::kList);) {
    list = list->Items().data();
    nesting.push_back(list->Items().size());
  }
  if (!tensor.is_sized) SetShape(field, nesting, tensor);
  std::vector<Number> values;
  Flatten(field, nesting.size() > 1 ? tensor.shape : Shape{tensor.count}, 0, tensor.element(),
          values);
  return Generate(tensor.element(), tensor.count, [&](uint64_t index) { return values[index]; });
}

// Makes valid indices and group lists of integers that were drawn from `low` to `high`.
void Arrange(const Field& order, Number low, Number high, std::mt19937_64& engine,
             std::vector<Number>& values) {
  const std::vector<std::string> orders{"distinct", "sorted", "ends", "sizes"};
  if (std::ranges::count(orders, order.Text()) == 0) {
    order.Refuse("is no order" + Suggestion(order.Text(), orders));
  }
  if (values.empty()) return;
  if (order.Text() == "distinct") {
    if (high - low + 1 < values.size()) {
      order.Refuse(absl::StrCat("needs ", values.size(), " different values from low to high"));
    }
    // These are the first steps of a shuffle, which keeps only what it has moved.
    const auto last = static_cast<uint64_t>(high - low);
    std::unordered_map<uint64_t, uint64_t> moved;
    for (uint64_t index = 0; index < values.size(); ++index) {
      const uint64_t other = index + engine() % (std::min(last - index, UINT64_MAX - 1) + 1);
      const uint64_t here = moved.try_emplace(index, index).first->second;
      values[index] = low + std::exchange(moved.try_emplace(other, other).first->second, here);
    }
    return;
  }
  std::ranges::sort(values);
  if (order.Text() != "sorted") values.back() = high;
  if (order.Text() == "sizes")
    std::adjacent_difference(values.begin(), values.end(), values.begin());
}

// The standard fixes this engine's numbers but not its distributions, so none is used.
std::string Random(const Field& field, const Tensor& tensor, uint64_t seed) {
  field.Allow({"seed", "low", "high", "order"});
  const ElementType& type = tensor.element();
  const auto bound = [&](const char* key, Number usual) {
    if (field.Find(key) == nullptr && type.is_float()) return usual;
    return field.Get(key).NumberOf(type);
  };
  const Number low = bound("low", -1), high = bound("high", 1);
  if (!(low <= high) || !std::isfinite(high - low))
    field.Refuse("needs a finite low up to a finite high");
  std::mt19937_64 engine(field.Find("seed") != nullptr ? field.Get("seed").Count() : seed);
  const auto draw = [&](uint64_t) -> Number {
    const double share = static_cast<double>(engine() >> 11) * 0x1p-53;
    return type.is_float() ? low + share * (high - low)
                           : low + std::floor(share * (high - low + 1));
  };
  const Field* order = field.Find("order");
  if (order == nullptr) return Generate(type, tensor.count, draw);
  if (type.is_float()) order->Refuse("applies only to integers");
  std::vector<Number> values(tensor.count);
  for (Number& value : values) value = draw(0);
  Arrange(*order, low, high, engine, values);
  return Generate(type, tensor.count, [&](uint64_t index) { return values[index]; });
}

void ReadFirstContents(const Field& field, uint64_t seed, Tensor& tensor) {
  for (const Field& member : field.Members()) {
    const std::string& key = member.key();
    if (key != "file" && key != "values" && key != "fill" && key != "random") continue;
    if (tensor.contents) member.Refuse("is a second source of contents; give one");
    if (key != "file" && field.Find("bytes") == nullptr) field.Get("type");
    if ((key == "fill" || key == "random") && !tensor.is_sized) field.Get("shape");
    const Number fill = key == "fill" ? member.NumberOf(tensor.element()) : 0;
    tensor.contents = key == "file"     ? FromFile(member, tensor)
                      : key == "values" ? FromValues(member, tensor)
                      : key == "random" ? Random(member, tensor, seed)
                                        : Generate(tensor.element(), tensor.count,
                                                   [&](uint64_t) { return fill; });
  }
}

// The type's own atol suits values of about 1. Small ones, such as those of a long softmax, would
// all match zero, so it shrinks with the largest, down to the type's smallest step.
double UsualAtol(const Tensor& tensor) {
  const ElementType& type = tensor.element();
  if (!tensor.expected || !type.is_float()) return type.atol;
  Number largest = 0;
  for (uint64_t index = 0; index < tensor.count && largest < 1; ++index) {
    const Number value = tensor.expected->type->Load(tensor.expected->bytes.data(), index);
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  if (largest == 0 || largest >= 1) return type.atol;
  constexpr char kSmallestStep[sizeof(double)] = {1};
  return static_cast<double>(std::max(type.atol * largest, type.Load(kSmallestStep, 0)));
}

double ReadTolerance(const Field& tensor, const char* key, double usual) {
  const Field* field = tensor.Find(key);
  if (field == nullptr) return usual;
  const Number value = field->NumberOf(*TypeNamed("float64"));
  if (!(value >= 0)) field->Refuse("must be 0 or more");
  return static_cast<double>(value);
}

}  // namespace

void RefuseContainer(const Field& field, std::string_view bytes) {
  using namespace std::string_view_literals;
  struct Container {
    const char* name;
    std::vector<std::string_view> endings;
    std::string_view magic;
    size_t magic_at = 0;
  };
  const Container containers[] = {
      {"a zip archive, as numpy.savez and torch.save write", {".npz", ".zip"}, "PK\3\4"},
      {"a file of torch.save", {".pt", ".pth", ".ckpt"}, "\x80\2\x8a\n"},
      {"a Python pickle", {".pkl", ".pickle"}, "\x80\4\x95"},
      {"a Python pickle", {}, "\x80\5\x95"},
      {"a safetensors file", {".safetensors"}, "\0\0\0\0{\""sv, 4},
      {"an HDF5 file", {".h5", ".hdf5", ".mat"}, "\x89HDF"},
      {"a tar archive", {".tar"}, "ustar", 257},
      {"compressed by gzip", {".gz", ".tgz"}, "\x1f\x8b\x08"},
      {"compressed by bzip2", {".bz2"}, "1AY&SY", 4},
      {"compressed by xz",
       {".xz"},
       "\xfd"
       "7zXZ"},
      {"compressed by zstd", {".zst"}, "\x28\xb5\x2f\xfd"},
      {"a 7z archive", {".7z"}, "7z\xbc\xaf"},
      {"a pointer of Git LFS", {}, "version https://git-lfs"},
      {"text", {".csv", ".tsv", ".txt", ".json"}},
  };
  for (const auto& [name, endings, magic, magic_at] : containers) {
    const auto is_named = [&](std::string_view ending) {
      return absl::AsciiStrToLower(field.Text()).ends_with(ending);
    };
    if ((!magic.empty() && bytes.substr(std::min(magic_at, bytes.size())).starts_with(magic)) ||
        std::ranges::any_of(endings, is_named)) {
      field.Refuse(absl::StrCat("is ", name,
                                "; save one array with numpy.save, or as raw bytes with tofile"));
    }
  }
}

const ElementType& ReadType(const Field& field) {
  if (const ElementType* type = TypeNamed(field.Text())) return *type;
  std::vector<std::string> names;
  for (const ElementType& type : ElementTypes()) names.emplace_back(type.name);
  field.Refuse("is '" + field.Text() + "', which is no type" + Suggestion(field.Text(), names));
}

std::vector<std::string> Tensor::KeysAnd(std::vector<std::string> more) {
  more.insert(more.end(), {"name", "type", "shape", "origin_shape", "bytes", "format", "output",
                           "partial", "expected", "rtol", "atol"});
  return more;
}

Tensor::Tensor(const Field& field, std::string name, uint64_t seed)
    : field(&field), name(std::move(name)) {
  if (const Field* given = field.Find("type")) type = &ReadType(*given);
  if (const Field* extents = field.Find("shape")) {
    Shape given;
    for (const Field& extent : extents->Items()) given.push_back(extent.Count());
    SetShape(*extents, given, *this);
    if (const Field* bytes = field.Find("bytes")) bytes->Refuse("repeats \"shape\"; give one");
    if (const Field* file = field.Find("file");
        file == nullptr || !absl::EndsWithIgnoreCase(file->Text(), ".npy")) {
      field.Get("type");
    }
  } else if (const Field* bytes = field.Find("bytes")) {
    SetSize(*bytes, bytes->Count(), *this);
  }
  ReadFirstContents(field, seed, *this);
  if (const Field* output = field.Find("output")) is_output = output->Bool();
  if (const Field* wanted = field.Find("expected")) Expect(*wanted);
  if (const Field* partial = field.Find("partial")) {
    if (!is_output) partial->Refuse("applies only to an output");
    is_partial = partial->Bool();
  }
}

void Tensor::Expect(const Field& wanted) {
  is_output = true;
  if (wanted.Is(Field::Kind::kList)) {
    field->Get("type");
    expected = {type, FromValues(wanted, *this)};
  } else {
    expected = ReadContents(wanted, *this, !contents);
  }
  rtol = ReadTolerance(*field, "rtol", element().rtol);
  atol = ReadTolerance(*field, "atol", UsualAtol(*this));
}

std::string AsNpy(const Tensor& tensor, const std::string& bytes) {
  const ElementType& type = tensor.element();
  const ElementType& saved = type.name == "bfloat16" ? *TypeOf('f', 32)
                             : type.bits < 8         ? *TypeOf('i', 8)
                                                     : type;
  const std::string header = NpyHeader(saved.kind, saved.bits / 8, tensor.shape);
  if (&saved == &type) return header + bytes;
  return header + Generate(saved, tensor.count,
                           [&](uint64_t index) { return type.Load(bytes.data(), index); });
}

std::string Difference(const Tensor& tensor, const std::string& bytes) {
  if (!tensor.expected) return "";
  const Contents& expected = *tensor.expected;
  if (expected.type == &tensor.element() && expected.bytes == bytes) return "";
  uint64_t wrong = 0, worst = 0;
  Number worst_error = 0;
  const auto item = [&](uint64_t index) {
    return std::pair(tensor.element().Load(bytes.data(), index),
                     expected.type->Load(expected.bytes.data(), index));
  };
  for (uint64_t index = 0; index < tensor.count; ++index) {
    const auto [got, wanted] = item(index);
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
    const Number error = std::isfinite(got - wanted) ? std::abs(got - wanted) : INFINITY;
    if (std::isfinite(error) && error <= tensor.atol + tensor.rtol * std::abs(wanted)) continue;
    ++wrong;
    if (error > worst_error) std::tie(worst, worst_error) = std::pair(index, error);
  }
  if (wrong == 0) return "";
  return absl::StrCat("the output ", tensor.name, " differs from the expected one in ", wrong,
                      " of ", tensor.count, " elements (rtol ", tensor.rtol, ", atol ", tensor.atol,
                      "), most at ", Position(worst, tensor.shape), ", which is ",
                      operators::Spell(item(worst).first), " and should be ",
                      operators::Spell(item(worst).second),
                      tensor.type != nullptr ? "" : "; it has no type, so its bytes were compared");
}

}  // namespace npusan::operators
