#include "common/system/npy.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace npusan {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

// The text of a value in the header, which is a Python dictionary, without its quotes or brackets.
std::optional<std::string> ValueOf(const std::string& header, const std::string& key) {
  const size_t colon = header.find(':', header.find(key));
  const size_t start = header.find_first_not_of(": ", colon);
  if (start == std::string::npos) return std::nullopt;
  const char first = header[start];
  if (first != '(' && first != '\'' && first != '"') {
    return header.substr(start, header.find_first_of(", }", start) - start);
  }
  const size_t end = header.find(first == '(' ? ')' : first, start + 1);
  if (end == std::string::npos) return std::nullopt;
  return header.substr(start + 1, end - start - 1);
}

std::string FromColumnMajor(const NpyArray& array) {
  std::string bytes(array.bytes.size(), 0);
  const uint64_t count = bytes.size() / array.item_bytes;
  for (uint64_t from = 0; from < count; ++from) {
    uint64_t to = 0, rest = from;
    for (const uint64_t extent : array.shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    array.bytes.copy(&bytes[to * array.item_bytes], array.item_bytes, from * array.item_bytes);
  }
  return bytes;
}

}  // namespace

std::optional<NpyArray> ParseNpy(std::string_view file, std::string& error) {
  const auto fail = [&](std::string cause) {
    error = std::move(cause);
    return std::nullopt;
  };
  if (!file.starts_with(kMagic) || file.size() < 12) return fail("it is not an .npy file");
  const size_t header_at = file[6] == 1 ? 10 : 12;
  size_t header_bytes = 0;
  for (size_t at = header_at; at-- > 8;) {
    header_bytes = header_bytes << 8 | static_cast<uint8_t>(file[at]);
  }
  if (header_bytes > file.size() - header_at) return fail("its header is cut short");
  const std::string header(file.substr(header_at, header_bytes));
  const auto type = ValueOf(header, "descr"), order = ValueOf(header, "fortran_order"),
             shape = ValueOf(header, "shape");
  if (!type || !shape || (order != "True" && order != "False")) {
    return fail("its header is damaged");
  }
  NpyArray array;
  if (type->size() != 3 || type->find_first_of("<>|=") != 0 || type->find_first_of("fiubV") != 1 ||
      type->find_first_of("1248") != 2) {
    return fail("its items are not plain numbers of at most 8 bytes");
  }
  array.kind = (*type)[1];
  array.item_bytes = (*type)[2] - '0';
  uint64_t bytes = array.item_bytes;
  for (const absl::string_view word : absl::StrSplit(*shape, ',', absl::SkipWhitespace())) {
    uint64_t& extent = array.shape.emplace_back();
    if (!absl::SimpleAtoi(word, &extent) || __builtin_mul_overflow(bytes, extent, &bytes)) {
      return fail("the shape in its header is damaged");
    }
  }
  array.bytes = file.substr(header_at + header_bytes);
  if (array.bytes.size() != bytes) {
    return fail(
        absl::StrCat("it has ", array.bytes.size(), " bytes of data, but its shape needs ", bytes));
  }
  if (type->starts_with('>')) {
    for (auto item = array.bytes.begin(); item != array.bytes.end(); item += array.item_bytes) {
      std::reverse(item, item + array.item_bytes);
    }
  }
  if (order == "True") array.bytes = FromColumnMajor(array);
  return array;
}

std::string NpyHeader(char kind, uint32_t item_bytes, const std::vector<uint64_t>& shape) {
  std::string text = absl::StrCat("{'descr': '", item_bytes == 1 ? "|" : "<", std::string(1, kind),
                                  item_bytes, "', 'fortran_order': False, 'shape': (",
                                  absl::StrJoin(shape, ", "), shape.size() == 1 ? ",), }" : "), }");
  // The data starts at a multiple of 64 bytes, after 10 bytes, this text and a newline.
  text.append(63 - (10 + text.size()) % 64, ' ') += '\n';
  return std::string(kMagic) +
         std::string{1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)} +
         text;
}

}  // namespace npusan
