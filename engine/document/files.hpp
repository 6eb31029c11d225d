#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "document/source.hpp"

namespace nodesmith {

struct InputFile {
  std::string path;
  std::int64_t size = 0;  // 0 for a pipe.
  bool in_folder = false;
};

// The file itself, or the manifests below a folder.
[[nodiscard]] std::vector<InputFile> files_at(const std::string& path);

[[nodiscard]] std::string read_file(const InputFile& file, const ReadControl* control);

// Throws InputError past the limit on the size of a file.
void check_file_size(const std::string& name, std::int64_t size);

}  // namespace nodesmith
