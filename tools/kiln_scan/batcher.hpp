#pragma once

#include "common/input.hpp"

namespace kiln::tools {

// Whole files, or else one piece of a file that is larger than a batch.
struct Batch {
  static constexpr size_t kBytes = 16 << 20;
  enum class Kind : uint8_t { kFiles, kPiece, kLastPiece, kBrokenOff };

  Kind kind = Kind::kFiles;
  std::unique_ptr<char[]> bytes = std::make_unique_for_overwrite<char[]>(kBytes);
  size_t size = 0;
  std::vector<uint64_t> starts;
  std::vector<std::string> paths;
  std::vector<Walker::Entry> errors;
};

class Batcher {
 public:
  Batcher(const std::vector<std::string>& paths, size_t most_files)
      : walker_(paths), most_files_(most_files) {}

  // False when there is nothing more.
  bool Fill(Batch& batch);

 private:
  // False if the batch can take no further file.
  bool ReadInto(Batch& batch, InputFile& file);

  Walker walker_;
  size_t most_files_;
  std::string path_;
  std::optional<InputFile> file_;
  bool in_pieces_ = false;
  std::string held_;  // The start of a file that did not fit behind the others.
};

}  // namespace kiln::tools
