// kiln-scan's --offsets and --replace.
#pragma once

#include "kiln_scan/printer.hpp"
#include "kiln_scan/scanner.hpp"
#include "kiln_scan/utf16.hpp"

namespace kiln::impl::tools {

class OffsetLister {
 public:
  OffsetLister(Scanner& scanner, Printer& printer) : scanner_(scanner), printer_(printer) {}

  void Add(const Batch& batch);

 private:
  void AddWholeTexts(const Batch& batch);
  void AddWholeUtf16(const std::string& path, std::string_view bytes, const scan::Session& session);
  void AddPiece(const Batch& batch);

  Scanner& scanner_;
  Printer& printer_;
  // A text in pieces has one of these two.
  std::optional<scan::Finder> finder_;
  std::optional<Utf16File> utf16_;
  bool has_failed_ = false;  // Its further pieces are then left out.
};

// Writes a file to standard output as it arrives, with its matches replaced. Text is written only
// once no match can reach into it, so a failure loses what is held back, and reveals nothing.
void WriteReplaced(const std::string& path, const scan::Session& session, const std::string& text);

}  // namespace kiln::impl::tools
