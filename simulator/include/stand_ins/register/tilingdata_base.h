// Stand-in for the macros that define host-side tiling records. A record is a
// plain struct with accessors, laid out like its twin in kernel_tiling.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "npusan_stand_in.h"
#include "securec.h"

#define BEGIN_TILING_DATA_DEF(Name)                          \
  class Name {                                               \
   public:                                                   \
    size_t GetDataSize() const { return sizeof(Name); }      \
    void SaveToBuffer(void* buffer, size_t capacity) const { \
      memcpy_s(buffer, capacity, this, sizeof(Name));        \
    }

#define TILING_DATA_FIELD_DEF(Type, name)          \
  void set_##name(Type value) { name##_ = value; } \
  Type get_##name() const { return name##_; }      \
  Type name##_ = {};

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                     \
  void set_##name(const Type* values) { std::memcpy(name##_, values, sizeof(name##_)); } \
  Type* get_##name() { return name##_; }                                                 \
  Type name##_[count] = {};

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) Type name;

#define END_TILING_DATA_DEF \
  }                         \
  ;

#define REGISTER_TILING_DATA_CLASS(op, Name)
