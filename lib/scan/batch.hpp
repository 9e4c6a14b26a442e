#pragma once

#include "core/os/system.hpp"
#include "scan/sessions.hpp"

namespace kiln::impl::scan {

// One call's regions, checked, and what can be asked about them.
class Batch {
 public:
  Batch(Sessions& sessions, const kiln_scan_batch& given);

  void WriteBitmap(std::span<uint32_t> presence);
  std::vector<Pair> Pairs();
  std::vector<Span> Find();
  // The haystack in host memory, to which it is copied if need be.
  std::string_view WholeText();

 private:
  std::vector<Mark> Marks(bool locates);
  // Gives the haystack a place in host memory, and fills those regions of it that have a match.
  void DownloadMarked(std::span<const Mark> marks);
  void Download(uint32_t begin, uint32_t end);

  Sessions& sessions_;
  MemoryView haystack_;
  std::vector<uint32_t> bounds_;
  std::shared_ptr<const Control> clients_control_;
  Control control_;
  std::optional<Pages> copy_;
};

}  // namespace kiln::impl::scan
