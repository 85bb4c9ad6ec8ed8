// Where a case's outputs are saved. The case chooses their names, which a user's reference or input
// may have too, so the folder keeps a list of what was saved, and only that is ever replaced.
#pragma once

#include <filesystem>
#include <string>
#include <utility>

namespace npusan::operators {

class OutputFolder {
 public:
  explicit OutputFolder(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path FileOf(const std::string& tensor) const {
    return path_ / (tensor + ".npy");
  }
  // Whether the tensor's file is absent, or still as an earlier run saved it.
  bool MayReplace(const std::string& tensor) const;
  // Removes the tensor's file, and makes sure that another can be saved.
  void MakeRoom(const std::string& tensor) const;
  void Save(const std::string& tensor, const std::string& contents) const;

 private:
  std::filesystem::path path_;
};

}  // namespace npusan::operators
