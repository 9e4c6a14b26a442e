#include "kiln_scan/spans.hpp"

#include "core/os/place.hpp"

namespace kiln::impl::tools {
namespace {

void WriteNow(std::string_view bytes) {
  // This is no Failure, which would pass for a fault of the one file.
  if (std::fwrite(std::to_address(bytes.begin()), 1, bytes.size(), stdout) != bytes.size() ||
      std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

// Such a file would grow for as long as it is read.
bool IsTheOutput(const std::string& path) {
  std::error_code unknown;
  const Path input = ToPath(path == "-" ? "/dev/stdin" : path);
  return is_regular_file(input, unknown) && equivalent(input, "/dev/stdout", unknown);
}

}  // namespace

void OffsetLister::Add(const Batch& batch) {
  if (batch.kind == Batch::Kind::kWholeTexts) {
    AddWholeTexts(batch);
    return;
  }
  try {
    if (batch.kind != Batch::Kind::kBrokenOff && !has_failed_) AddPiece(batch);
  } catch (const Failure& failure) {
    printer_.Error({.path = batch.origins.front().path, .error = failure.what()});
    has_failed_ = true;
  }
  if (batch.kind == Batch::Kind::kPiece) return;
  finder_.reset();
  utf16_.reset();
  has_failed_ = false;
}

void OffsetLister::AddWholeTexts(const Batch& batch) {
  const scan::Session& session = scanner_.SessionFor(batch.size);
  const std::vector<scan::Span> spans = session.Find(batch.text(), batch.starts);
  for (size_t region = 0; region < batch.origins.size(); ++region) {
    const std::string& path = batch.origins[region].path;
    if (batch.decoded.contains(region)) {
      AddWholeUtf16(path, batch.region(region), session);
    } else {
      printer_.Spans(path, std::ranges::equal_range(spans, region, {}, &scan::Span::region));
    }
  }
}

void OffsetLister::AddWholeUtf16(const std::string& path, std::string_view bytes,
                                 const scan::Session& session) {
  try {
    Utf16File file;
    file.Append(bytes);
    printer_.Spans(path, file.Find(session));
  } catch (const Failure& failure) {
    printer_.Error({.path = path, .error = failure.what()});
  }
}

void OffsetLister::AddPiece(const Batch& batch) {
  const scan::Session& session = scanner_.SessionFor(batch.size);
  const auto print = std::bind_front(&Printer::Spans, &printer_, batch.origins.front().path);
  const bool is_last = batch.kind == Batch::Kind::kLastPiece;
  if (batch.decoded.empty()) {
    if (!finder_) finder_.emplace(session, print);
    finder_->Write(batch.text());
    if (is_last) finder_->Finish();
  } else {
    if (!utf16_) utf16_.emplace();
    utf16_->Append(batch.text());
    if (is_last) print(utf16_->Find(session));
  }
}

void WriteReplaced(const std::string& path, const scan::Session& session, const std::string& text) {
  if (IsTheOutput(path)) Fail(KILN_ERROR_IO, "it is also the output");
  InputFile file(path);
  // A finder has work for every rule at each piece, which a small file can do without.
  constexpr size_t kSmallBytes = 256 * kKiB;
  constexpr size_t kPieceBytes = 2 * kMiB;
  const auto buffer = std::make_unique_for_overwrite<char[]>(kPieceBytes);
  const auto read = [&] {
    return std::string_view(buffer.get(), file.ReadSome({buffer.get(), kPieceBytes}));
  };
  std::string start(read());
  // One byte cannot show a byte order mark. And only a regular file shows its end without a wait.
  std::error_code unknown;
  const bool looks_ahead =
      start.size() == 1 || (path != "-" && is_regular_file(ToPath(path), unknown));
  const size_t first_size = start.size();
  if (looks_ahead) start += read();

  if (Utf16Order(start)) {
    Utf16File whole;
    for (std::string_view piece = start; !piece.empty(); piece = read()) whole.Append(piece);
    WriteNow(whole.Replaced(session, text));
  } else if (looks_ahead && start.size() == first_size && first_size <= kSmallBytes) {
    WriteNow(session.Replace(start, std::array<uint64_t, 1>{0}, text).haystack);
  } else {
    scan::Finder finder(session, text, WriteNow);
    for (std::string_view piece = start; !piece.empty(); piece = read()) finder.Write(piece);
    finder.Finish();
  }
}

}  // namespace kiln::impl::tools
