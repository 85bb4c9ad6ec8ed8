// Writes a slot as the vendor's probes would. Header only, because the test device uses it too.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <string>

#include "common/vendor/slot.h"

namespace npusan::testing {

class SlotWriter {
 public:
  explicit SlotWriter(const vendor::Layout& layout, CoreKind kind = CoreKind::kVector,
                      uint32_t index = 0, uint64_t capacity = UINT64_MAX)
      : layout_(layout), kind_(kind), index_(index), capacity_(capacity) {}

  // An mstx report takes two forms: Report, and that of its payload. A type that the layout lacks
  // leaves no record.
  template <typename... Forms>
  SlotWriter& Add(vendor::Record type, const Forms&... forms) {
    const vendor::RecordInfo* info = vendor::FindRecord(layout_, Index(type));
    if (info == nullptr) return *this;
    std::string record(vendor::kTypeBytes + info->form.bytes[layout_], '\0');
    std::memcpy(record.data(), &type, vendor::kTypeBytes);
    char* body = &record[vendor::kTypeBytes];
    std::memcpy(body + info->form.location_at, &location, sizeof location);
    std::memcpy(body + info->form.location_at + sizeof location, &index_, sizeof(uint16_t));
    (Put(forms, body), ...);
    if (counters_.records_seen++ == counters_.records_stored &&
        records.size() + vendor::kSlotReserve + record.size() < capacity_) {
      records += record;
      ++counters_.records_stored;
    }
    counters_.bytes_needed += record.size();
    counters_.bytes_stored = records.size();
    return *this;
  }
  // The line, and the pc, of the records that follow.
  SlotWriter& At(uint64_t line) {
    location = {1, line, 4 * line};
    return *this;
  }

  std::string Head() const {
    std::string head(layout_.slot_head_bytes, '\0');
    std::memcpy(head.data(), &counters_, sizeof counters_);
    head[layout_.core_kind_at] = kind_ == CoreKind::kCube ? 1 : 0;
    return head;
  }

  vendor::Location location;
  std::string records;

 private:
  template <typename Form>
  void Put(const Form& form, char* body) const {
    const auto values = std::bit_cast<std::array<uint64_t, std::size(Form::kFields)>>(form);
    for (size_t i = 0; i < values.size(); ++i) {
      const vendor::RecordField& field = Form::kFields[i];
      if (field.offset[layout_] == vendor::kAbsent) continue;
      std::memcpy(body + field.offset[layout_], &values[i], field.bytes);
    }
  }

  const vendor::Layout& layout_;
  CoreKind kind_;
  uint32_t index_;
  uint64_t capacity_;
  vendor::SlotCounters counters_;
};

}  // namespace npusan::testing
