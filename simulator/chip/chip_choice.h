// The models that the simulator can be, and which of them the user chose.
#pragma once

#include <strings.h>

#include <cstdlib>
#include <string>
#include <string_view>

#include "simulator/chip/unsupported.h"

namespace npusan::simulator {

constexpr char kChipVariable[] = "NPUSAN_CHIP";

// As aclrtGetSocName spells them. The first is the default.
constexpr const char* kModels[] = {
    "Ascend910B1",    "Ascend910B2",    "Ascend910B2C",   "Ascend910B3",    "Ascend910B4",
    "Ascend910B4-1",  "Ascend910_9362", "Ascend910_9363", "Ascend910_9372", "Ascend910_9381",
    "Ascend910_9382", "Ascend910_9391", "Ascend910_9392"};

// Takes a name in any case, with or without "Ascend". Empty if there is no such model.
inline std::string_view ModelNamed(const std::string& name) {
  for (const char* model : kModels) {
    if (strcasecmp(model, name.c_str()) == 0 || strcasecmp(model, ("Ascend" + name).c_str()) == 0) {
      return model;
    }
  }
  return {};
}

// Ends the sentence "the simulator lacks".
inline std::string UnknownModel(const std::string& name) {
  std::string text = "the chip " + name + "; it has";
  for (const char* model : kModels) text.append(" ").append(model);
  return text;
}

inline const char* ChosenModel() {
  const char* name = std::getenv(kChipVariable);
  if (name == nullptr || *name == '\0') return kModels[0];
  const std::string_view model = ModelNamed(name);
  if (model.empty()) ExitForLackOf(UnknownModel(name) + " for " + kChipVariable);
  return model.data();
}

}  // namespace npusan::simulator
