#include "kiln_scan/batcher.hpp"

#include <utility>

#include "kiln/kiln.hpp"

namespace kiln::tools {

bool Batcher::Fill(Batch& batch) {
  batch.kind = Batch::Kind::kFiles;
  batch.size = 0;
  batch.starts.clear();
  batch.paths.clear();
  batch.errors.clear();
  for (bool room = true; room && batch.paths.size() + batch.errors.size() < most_files_;) {
    try {
      if (!file_) {
        std::optional<Walker::Entry> entry = walker_.Next();
        if (!entry) return !batch.paths.empty() || !batch.errors.empty();
        path_ = std::move(entry->path);
        if (!entry->error.empty()) throw Failure(KILN_ERROR_IO, entry->error);
        file_.emplace(path_);
      }
      room = ReadInto(batch, *file_);
    } catch (const Failure& failure) {
      batch.errors.push_back({path_, failure.what()});
      file_.reset();
      if (std::exchange(in_pieces_, false)) {
        batch.kind = Batch::Kind::kBrokenOff;
        room = false;
      }
    }
  }
  return true;
}

bool Batcher::ReadInto(Batch& batch, InputFile& file) {
  const std::span room = std::span(batch.bytes.get(), Batch::kBytes).subspan(batch.size);
  size_t got = std::exchange(held_, {}).copy(room.data(), room.size());
  got += file.Read(room.subspan(got));
  const bool ended = got < room.size();
  if (!ended && !batch.paths.empty()) {
    held_.assign(room.data(), got);
    return false;
  }
  batch.starts.push_back(batch.size);
  batch.size += got;
  batch.paths.push_back(path_);
  if (in_pieces_ || !ended) batch.kind = ended ? Batch::Kind::kLastPiece : Batch::Kind::kPiece;
  in_pieces_ = !ended;
  if (ended) file_.reset();
  return batch.kind == Batch::Kind::kFiles;
}

}  // namespace kiln::tools
