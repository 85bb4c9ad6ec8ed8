#include "analyzer/replay/launch_table.h"

#include <algorithm>

namespace npusan {
namespace {

auto KeyOf(const Launch& launch) {
  return std::tuple(launch.kernel.data(), launch.site, launch.caller, launch.device,
                    launch.shape.blocks, launch.tiling_key);
}

auto KeyOf(const Argument& argument) {
  return std::tuple(argument.address, argument.position, argument.role, argument.bytes);
}

bool AreAlike(const Launch& a, const Launch& b) {
  return KeyOf(a) == KeyOf(b) &&
         std::ranges::equal(a.arguments, b.arguments, [](const Argument& x, const Argument& y) {
           return KeyOf(x) == KeyOf(y);
         });
}

}  // namespace

uint32_t LaunchTable::Add(const Launch& launch, uint32_t call) {
  size_t hash = absl::HashOf(static_cast<const void*>(launch.kernel.data()), launch.site,
                             launch.caller, launch.shape.blocks, launch.tiling_key.value_or(0));
  for (const Argument& argument : launch.arguments) {
    hash = absl::HashOf(hash, argument.address, argument.bytes.value_or(0));
  }
  const auto [known, is_new] = by_hash_.try_emplace(hash);
  if (is_new || !AreAlike(descriptions_[known->second].launch, launch)) {
    known->second = descriptions_.size();
    Description& description = descriptions_.emplace_back(
        Description{launch, {launch.arguments.begin(), launch.arguments.end()}});
    description.launch.arguments = description.arguments;
  }
  rows_.push_back({known->second, call, launch.records});
  return size();
}

Launch LaunchTable::At(uint32_t number) const {
  const Row& row = rows_[number - 1];
  Launch launch = descriptions_[row.description].launch;
  launch.number = number;
  launch.records = row.records;
  return launch;
}

Launch& LaunchTable::Open(uint32_t number) {
  const auto [whole, is_new] = wholes_.try_emplace(number);
  if (is_new) whole->second.launch = At(number);
  return whole->second.launch;
}

void LaunchTable::Close(uint32_t number) {
  if (!wholes_.at(number).is_kept) wholes_.erase(number);
}

Launch& LaunchTable::Keep(uint32_t number) {
  Launch& launch = Open(number);
  wholes_[number].is_kept = true;
  return launch;
}

}  // namespace npusan
