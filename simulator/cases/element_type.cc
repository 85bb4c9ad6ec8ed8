#include "simulator/cases/element_type.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "simulator/core/numbers/short_floats.h"

namespace npusan::operators {
namespace {

constexpr ElementType kTypes[] = {
    {"float16", "half", "DT_FLOAT16", 1, 'f', 16, 10, 1e-3, 1e-3},
    {"bfloat16", "bfloat16_t", "DT_BF16", 27, 'f', 16, 7, 1.6e-2, 1e-3},
    {"float32", "float", "DT_FLOAT", 0, 'f', 32, 23, 1e-4, 1e-5},
    {"float64", "double", "DT_DOUBLE", 11, 'f', 64, 52, 1e-7, 1e-7},
    {"int4", "int4b_t", "DT_INT4", 29, 'i', 4},
    {"int8", "int8_t", "DT_INT8", 2, 'i', 8},
    {"int16", "int16_t", "DT_INT16", 6, 'i', 16},
    {"int32", "int32_t", "DT_INT32", 3, 'i', 32},
    {"int64", "int64_t", "DT_INT64", 9, 'i', 64},
    {"uint8", "uint8_t", "DT_UINT8", 4, 'u', 8},
    {"uint16", "uint16_t", "DT_UINT16", 7, 'u', 16},
    {"uint32", "uint32_t", "DT_UINT32", 8, 'u', 32},
    {"uint64", "uint64_t", "DT_UINT64", 10, 'u', 64},
    {"bool", "bool", "DT_BOOL", 12, 'b', 8}};

constexpr std::pair<std::string_view, uint32_t> kFormats[] = {
    {"NCHW", 0},          {"NHWC", 1},        {"ND", 2},          {"NC1HWC0", 3}, {"FRACTAL_Z", 4},
    {"NDHWC", 27},        {"FRACTAL_ZZ", 28}, {"FRACTAL_NZ", 29}, {"NCDHW", 30},  {"NDC1HWC0", 32},
    {"FRACTAL_Z_3D", 33}, {"NCL", 47}};

// The float in between is rounded to odd, so that no number is in effect rounded twice.
uint16_t ShortBits(Number value, uint32_t fraction_bits) {
  auto single = static_cast<float>(value);
  if (single != value && !std::isnan(single)) {
    const uint32_t excess = std::abs(single) > std::abs(value) ? 1 : 0;
    single = std::bit_cast<float>((std::bit_cast<uint32_t>(single) - excess) | 1);
  }
  return fraction_bits == 10 ? simulator::ToHalf(single) : simulator::ToBfloat(single);
}

}  // namespace

bool ElementType::Holds(Number value) const {
  if (is_float()) {
    char item[sizeof(double)];
    Store(value, item, 0);
    return std::isfinite(Load(item, 0)) || !std::isfinite(value);
  }
  const Number end = kind == 'b' ? 2 : std::ldexp(Number{1}, kind == 'i' ? bits - 1 : bits);
  return value == std::trunc(value) && value >= (kind == 'i' ? -end : 0) && value < end;
}

Number ElementType::Load(const char* items, uint64_t index) const {
  uint64_t word = 0;
  std::memcpy(&word, items + index * bits / 8, (bits + 7) / 8);
  if (bits == 4) word >>= index % 2 * 4;
  if (kind == 'i') return static_cast<int64_t>(word << (64 - bits)) >> (64 - bits);
  if (!is_float()) return word;
  if (bits == 16)
    return fraction_bits == 10 ? simulator::FromHalf(word) : simulator::FromBfloat(word);
  return bits == 32 ? std::bit_cast<float>(static_cast<uint32_t>(word))
                    : std::bit_cast<double>(word);
}

void ElementType::Store(Number value, char* items, uint64_t index) const {
  char* item = items + index * bits / 8;
  uint64_t word = kind == 'i'   ? static_cast<int64_t>(value)
                  : !is_float() ? static_cast<uint64_t>(value)
                  : bits == 16  ? ShortBits(value, fraction_bits)
                  : bits == 32  ? std::bit_cast<uint32_t>(static_cast<float>(value))
                                : std::bit_cast<uint64_t>(static_cast<double>(value));
  if (bits == 4) word = index % 2 == 0 ? (*item & 0xf0) | (word & 0xf) : (*item & 0xf) | word << 4;
  std::memcpy(item, &word, (bits + 7) / 8);
}

std::span<const ElementType> ElementTypes() { return kTypes; }

const ElementType* TypeNamed(std::string_view name) {
  for (const ElementType& type : kTypes) {
    if (name == type.name || name == type.cpp || name == type.symbol) return &type;
  }
  return nullptr;
}

const ElementType* TypeWithCode(uint32_t code) {
  const auto* type = std::ranges::find(kTypes, code, &ElementType::code);
  return type == std::end(kTypes) ? nullptr : type;
}

const ElementType* TypeOf(char kind, uint32_t bits) {
  for (const ElementType& type : kTypes) {
    if (type.kind == kind && type.bits == bits) return &type;
  }
  return nullptr;
}

std::optional<uint32_t> FormatCode(std::string_view name) {
  for (const auto& [known, code] : kFormats) {
    if (name == known) return code;
  }
  return std::nullopt;
}

std::string FormatWithCode(uint32_t code) {
  for (const auto& [name, known] : kFormats) {
    if (code == known) return std::string(name);
  }
  return "";
}

std::vector<std::string> FormatNames() {
  std::vector<std::string> names;
  for (const auto& [name, code] : kFormats) names.emplace_back(name);
  return names;
}

std::string Spell(Number value) {
  const bool is_integer = value == std::trunc(value) && std::abs(value) < 1e20;
  char text[32];
  std::snprintf(text, sizeof text, is_integer ? "%.0Lf" : "%.8Lg", value);
  return text;
}

}  // namespace npusan::operators
