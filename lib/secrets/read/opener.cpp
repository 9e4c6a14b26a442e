#include "secrets/read/opener.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "reading/encoding.hpp"
#include "reading/input.hpp"
#include "secrets/filter/allowlists.hpp"
#include "secrets/read/kinds.hpp"

namespace kiln::impl::secrets {
namespace {

constexpr uint64_t kMostDepth = 8;
// Each level of an archive may unpack to the first of these, and the second times as much as has
// been read of the outermost file. So a bomb is known early, however large it is.
constexpr uint64_t kMostUnpacked = 512 * kMiB;
constexpr uint64_t kMostExpansion = 100;
// Even an empty member takes time.
constexpr uint64_t kBytesOfHeader = 2 * kKiB;
// A zip's last record and its comment lie within so much of its end. In a file that does not start
// as a zip, a record that is further from the end is more likely some other data.
constexpr uint64_t kMostAfterZip = 128 * kKiB;
constexpr uint64_t kMostAfterLaunchedZip = kZipRecordBytes;

Span LastBytes(uint64_t size, uint64_t most) {
  return {.start = size - std::min(size, most), .end = size};
}

}  // namespace

// This ends the reading of the outermost file.
struct Opener::PastLimit {};

// An input whose start can be looked at. A failure to read ends it, so that the rest is scanned.
class Opener::Stream {
 public:
  Stream(Opener& opener, const Input& input, size_t level)
      : opener_(opener), input_(input), level_(level) {
    if (opener.buffers_.size() == level)
      opener.buffers_.push_back(std::make_unique_for_overwrite<char[]>(kMostInMemory + 1));
    buffer_ = opener.buffers_[level].get();
  }

  // Returns at least so many bytes from the start, unless there are fewer.
  std::string_view Start(size_t least) {
    while (held_ < least && !has_ended_) held_ += Pull({buffer_ + held_, least - held_});
    return {buffer_, held_};
  }

  size_t Read(std::span<char> to) {
    if (given_ == held_) return has_ended_ ? 0 : Pull(to);
    const size_t size = Start(0).copy(to.data(), to.size(), given_);
    given_ += size;
    return size;
  }

  // Returns nothing if it is longer than `most`.
  std::optional<Text> Whole(uint64_t most) {
    // Files in /proc, for one, tell no size, and change as they are read.
    if (const uint64_t size = input_.size.value_or(0); !input_.file.empty() && size >= held_) {
      opener_.Charge(level_, size - held_);
      return Text(std::make_shared<const File>(ToPath(input_.file), File::Mode::kRead));
    }
    Spool spool;
    for (std::string_view piece = Start(0); spool.size() + piece.size() <= most;) {
      spool.Append(piece);
      if (has_ended_) return std::move(spool).Finish();
      piece = {buffer_, Pull({buffer_, kMiB})};
    }
    return std::nullopt;
  }

 private:
  size_t Pull(std::span<char> to) {
    size_t got = 0;
    opener_.Try(input_.origin, [&] { got = input_.read(to); });
    has_ended_ = got == 0;
    const uint64_t covered = std::min<uint64_t>(got, prepaid_);
    prepaid_ -= covered;
    opener_.Charge(level_, got - covered);
    if (level_ != 0 || held_ > kMostInMemory) opener_.search_.Tick();
    return got;
  }

  Opener& opener_;
  const Input& input_;
  size_t level_;
  char* buffer_;
  // A member has been charged for the size that it tells, which may be a lie.
  uint64_t prepaid_ = level_ != 0 ? input_.size.value_or(0) : 0;
  size_t held_ = 0;
  size_t given_ = 0;
  bool has_ended_ = false;
};

std::string CleanPath(const std::string& path) {
  std::string clean = ToText(ToPath(path).lexically_normal());
  std::ranges::replace(clean, static_cast<char>(Path::preferred_separator), '/');
  if (clean.size() > 1 && clean.ends_with('/')) clean.pop_back();
  return clean;
}

bool Opener::Skips(const Origin& origin) {
  if (!AnyAllows(search_.config().allowlists, origin)) return false;
  ++tally().gaps[Gap::kAllowedPath];
  return true;
}

void Opener::Try(const Origin& origin, const std::function<void()>& work) {
  try {
    work();
  } catch (const Failure& failure) {
    if (failure.status() != KILN_ERROR_IO) throw;
    tally().errors.push_back({.origin = origin, .reason = failure.what()});
  }
}

bool Opener::Add(const Input& input) {
  unpacked_.clear();
  try {
    bool is_archive = false;
    Try(input.origin, [&] { is_archive = Open(input, {}); });
    return is_archive;
  } catch (const PastLimit&) {
    ++tally().gaps[Gap::kArchive];
    if (limits_.archive_bytes) return true;
    tally().errors.push_back(
        {.origin = input.origin,
         .reason = fmt::format("it unpacks to more than {} and {} times its own bytes; "
                               "--max-archive-bytes sets another limit",
                               ByteSize(kMostUnpacked), kMostExpansion)});
    return true;
  }
}

void Opener::AddFile(const Origin& origin, const std::string& file, bool is_named) {
  std::optional<InputFile> opened;
  Try(origin, [&] { opened.emplace(file); });
  if (!opened) return;
  const std::optional<uint64_t> size = file != "-" ? opened->RegularSize() : std::nullopt;
  Add({.origin = origin,
       .read = std::bind_front(&InputFile::ReadSome, &*opened),
       .size = size,
       .file = size ? file : "",
       .is_named = is_named});
}

void Opener::Charge(size_t level, uint64_t bytes) {
  unpacked_.resize(std::max(unpacked_.size(), level + 1));
  const uint64_t most =
      limits_.archive_bytes.value_or(kMostUnpacked + (kMostExpansion * unpacked_.front()));
  if (level != 0 && bytes > most - unpacked_[level]) throw PastLimit();
  unpacked_[level] += bytes;
}

bool Opener::Open(const Input& input, const Nesting& nesting) {
  if (input.size.value_or(0) > limits_.file_bytes) {
    ++tally().gaps[Gap::kLargeFile];
    search_.Add(input.origin, "");  // A rule that has only a path needs no text.
    return false;
  }
  Stream stream(*this, input, nesting.level);
  const std::string_view start = stream.Start(kTellingBytes);
  if (start.empty()) return false;
  if (const std::optional<Packing> packing = PackingOf(start)) {
    Unpack(input.origin, *packing, stream, nesting);
    return true;
  }
  if (IsLfsPointer(start)) ++tally().gaps[Gap::kLfsFile];
  if (IsOpaque(start) && !input.is_named) {
    ++tally().gaps[Gap::kBinaryFile];
    search_.Add(input.origin, "");
    return false;
  }
  if (IsNamedAsUnknownPacking(input.origin.path)) ++tally().gaps[Gap::kUnknownPacking];
  const std::optional<Text> zip = AddText(input.origin, stream);
  if (!zip) return false;
  if (const std::optional<Nesting> inner = Within(nesting, Packing::kZip)) {
    Archive archive(Packing::kZip, *zip);
    AddMembers(input.origin, archive, *inner);
  }
  return true;
}

std::optional<Text> Opener::AddText(const Origin& origin, Stream& stream) {
  const std::string_view start = stream.Start(kMostInMemory + 1);
  const size_t mark = start.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0;
  const bool is_utf16 = Utf16Order(start).has_value();
  const bool is_plain =
      !is_utf16 && !EndOfZip(LastBytes(start.size(), kMostAfterLaunchedZip).In(start));
  if (start.size() <= std::min(kMostInMemory, limits_.file_bytes) && is_plain) {
    ++tally().files;
    search_.Add(origin, start.substr(mark));
    return std::nullopt;
  }
  std::optional<Text> text = stream.Whole(limits_.file_bytes);
  if (!text) {
    ++tally().gaps[Gap::kLargeFile];
    return std::nullopt;
  }
  ++tally().files;
  // A file with UTF-16's mark may still hold plain text, so both readings are scanned.
  search_.Add(origin, text->Slice({.start = mark, .end = text->size()}));
  if (is_utf16) AddUtf16(origin, *text);
  std::vector<char> buffer;
  if (!EndOfZip(text->Read(LastBytes(text->size(), kMostAfterLaunchedZip), buffer))) text.reset();
  return text;
}

void Opener::AddUtf16(const Origin& origin, const Text& text) {
  std::vector<char> buffer;
  std::optional<Decoder> decoder = Decoder::For(text.Read({.end = 2}, buffer));
  Spool decoded;
  for (uint64_t at = 0; decoder && at < text.size(); at += kMiB) {
    decoded.Append(decoder->Decode(text.Read({.start = at, .end = at + kMiB}, buffer)));
  }
  Origin again = origin;
  again.is_path_judged = true;
  search_.Add(again, std::move(decoded).Finish());
}

std::optional<Opener::Nesting> Opener::Within(Nesting nesting, Packing packing) {
  if (!nesting.is_wrapped || IsWrapping(packing)) ++nesting.depth;
  ++nesting.level;
  nesting.is_wrapped = IsWrapping(packing);
  if (nesting.depth <= limits_.archive_depth.value_or(kMostDepth)) return nesting;
  ++tally().gaps[Gap::kArchive];
  if (limits_.archive_depth) return std::nullopt;
  Fail(KILN_ERROR_IO, "it lies within {} archives; --max-archive-depth sets another limit",
       kMostDepth);
}

void Opener::Unpack(Origin origin, Packing packing, Stream& stream, const Nesting& outer) {
  search_.Add(origin, "");
  origin.is_path_judged = true;
  const std::optional<Nesting> nesting = Within(outer, packing);
  if (!nesting) return;
  // Text that has been appended to an archive belongs to no member.
  Spool rest;
  if (IsStreamed(packing)) {
    Archive archive(packing, std::bind_front(&Stream::Read, &stream));
    AddMembers(origin, archive, *nesting);
    rest.Append(archive.Rest());
    std::vector<char> buffer(64 * kKiB);
    while (const size_t got = stream.Read(buffer)) rest.Append({buffer.data(), got});
  } else if (packing == Packing::kZip) {
    AddZips(origin, stream.Whole(kUnlimited).value_or(Text()), *nesting, rest);
  } else {
    Archive archive(packing, stream.Whole(kUnlimited).value_or(Text()));
    AddMembers(origin, archive, *nesting);
  }
  if (rest.size() != 0) search_.Add(origin, std::move(rest).Finish());
}

void Opener::AddZips(const Origin& origin, Text text, const Nesting& nesting, Spool& comments) {
  std::vector<char> buffer;
  for (bool is_first = true;; is_first = false) {
    const Span last = LastBytes(text.size(), kMostAfterZip);
    const std::string_view tail = text.Read(last, buffer);
    const std::optional<size_t> end = EndOfZip(tail);
    // A file that has no last record is left to libarchive, which says what is wrong with it.
    if (!end && !is_first) return;
    Charge(nesting.level, kBytesOfHeader);
    Archive archive(Packing::kZip, text);
    AddMembers(origin, archive, nesting);
    if (!end) return;
    comments.Append(tail.substr(*end));
    text =
        text.Slice({.end = BytesBeforeZip(tail.substr(*end - kZipRecordBytes), last.start + *end)});
  }
}

void Opener::AddMembers(const Origin& origin, Archive& archive, const Nesting& nesting) {
  while (const std::optional<Archive::Member> member = archive.Next()) {
    AddMember(origin, archive, *member, nesting);
  }
}

void Opener::AddMember(const Origin& outer, Archive& archive, const Archive::Member& member,
                       const Nesting& nesting) {
  // A member that is skipped may have to be unpacked too, to reach the next.
  Charge(nesting.level, kBytesOfHeader);
  Charge(nesting.level, member.size.value_or(0));
  Input input{
      .origin = outer, .read = std::bind_front(&Archive::Read, &archive), .size = member.size};
  input.origin.is_path_judged = member.name.empty();
  if (!member.name.empty()) {
    const std::string name = CleanPath(member.name);
    input.origin.path += "!" + name;
    // As in gitleaks, an allowlist may name the path within the archive, or all of it.
    if (Skips({.path = name, .commit = outer.commit}) || Skips(input.origin)) return;
  }
  if (member.is_link) {
    ++tally().gaps[Gap::kLink];
    return;
  }
  Try(input.origin, [&] { Open(input, nesting); });
}

}  // namespace kiln::impl::secrets
