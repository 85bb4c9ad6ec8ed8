// Where undefined bytes entered the data. Each tag of a shadow names one origin.
#pragma once

#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyzer/replay/definedness/undefined_flow.h"
#include "analyzer/undefined_use.h"

namespace npusan {

struct Origin : UndefinedSource {
  // A site, one of its operands in one role, and that operand's buffer have one origin.
  using Key = std::tuple<const Site*, size_t, uint64_t>;

  Key key;
  bool is_echo = false;  // The filler repeats an element of the data.
};

class Origins {
 public:
  // The result is valid until an origin is added.
  Origin& operator[](Tag tag) { return origins_[tag % kMixed - kFirst]; }

  // Calls make() for an origin that is new.
  template <typename Make>
  Tag TagOf(const Origin::Key& key, Make&& make) {
    const auto [entry, is_new] = tags_.try_emplace(key, kFirst + origins_.size());
    if (is_new) origins_.push_back(make());
    return entry->second;
  }

  Tag Mixed(Tag tag, const Site* site) {
    if (Gravity(tag) != 0) return tag;
    const auto [entry, is_new] =
        mixed_tags_.try_emplace({site, tag}, (kFirst + origins_.size()) | kMixed);
    if (is_new) origins_.emplace_back(Origin((*this)[tag])).mixed = site;
    return entry->second;
  }

  // The tag here for an origin of another replay.
  Tag Adopt(const Origin& origin) {
    const Tag tag = TagOf(origin.key, [&] {
      Origin plain = origin;
      plain.mixed = nullptr;
      return plain;
    });
    return origin.mixed == nullptr ? tag : Mixed(tag, origin.mixed);
  }

  const std::vector<Origin>& all() const { return origins_; }

 private:
  static constexpr Tag kFirst = kUnwritten + 1;

  std::vector<Origin> origins_;
  absl::flat_hash_map<Origin::Key, Tag> tags_;
  absl::flat_hash_map<std::pair<const Site*, Tag>, Tag> mixed_tags_;
};

}  // namespace npusan
