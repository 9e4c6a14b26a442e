#pragma once

#include "secrets/read/archive.hpp"
#include "secrets/search.hpp"

namespace kiln::impl::secrets {

// Returns the path as gitleaks writes it: without ./ or a last slash, and with / between its parts.
std::string CleanPath(const std::string& path);

// Turns files into the texts of a search, wherever they are kept: it opens archives, reads UTF-16,
// and counts whatever it leaves out. What cannot be read becomes an error in the search's tally.
class Opener {
 public:
  // What is past a limit that the user has chosen is only counted. Past Kiln's own, it is an error.
  struct Limits {
    uint64_t file_bytes = kUnlimited;
    std::optional<uint64_t> archive_depth{};
    std::optional<uint64_t> archive_bytes{};
  };

  struct Input {
    Origin origin;
    Reader read;
    std::optional<uint64_t> size{};
    std::string file{};     // A file that holds the same bytes spares a long text a copy.
    bool is_named = false;  // The user asked for this very file, so even a program is scanned.
  };

  Opener(Search& search, const Limits& limits) : search_(search), limits_(limits) {}

  // Returns whether the config allows all of this file or folder, and counts it if so.
  bool Skips(const Origin& origin);
  // Returns whether it was an archive, whose findings' paths go on from its own.
  bool Add(const Input& input);
  // Adds a file on disk, where "-" is standard input.
  void AddFile(const Origin& origin, const std::string& file, bool is_named);

  Tally& tally() { return search_.tally(); }

 private:
  // Where a text lies within the outermost file.
  struct Nesting {
    uint64_t depth = 0;  // As in gitleaks, this counts a compressed archive once.
    size_t level = 0;
    bool is_wrapped = false;
  };
  struct PastLimit;
  class Stream;

  // Runs `work`, and notes its failure to read.
  void Try(const Origin& origin, const std::function<void()>& work);
  bool Open(const Input& input, const Nesting& nesting);
  // Returns the text if it ends as a zip does.
  std::optional<Text> AddText(const Origin& origin, Stream& stream);
  void AddUtf16(const Origin& origin, const Text& text);
  // Counts a further level of packing. Returns nothing if that is past the limit.
  std::optional<Nesting> Within(Nesting nesting, Packing packing);
  void Unpack(Origin origin, Packing packing, Stream& stream, const Nesting& outer);
  // libarchive reads only the last of several zips that have been joined, so this goes backwards.
  void AddZips(const Origin& origin, Text text, const Nesting& nesting, Spool& comments);
  void AddMembers(const Origin& origin, Archive& archive, const Nesting& nesting);
  void AddMember(const Origin& outer, Archive& archive, const Archive::Member& member,
                 const Nesting& nesting);
  void Charge(size_t level, uint64_t bytes);

  Search& search_;
  Limits limits_;
  // The bytes that each level of the outermost file has given, from the file itself on.
  std::vector<uint64_t> unpacked_;
  std::vector<std::unique_ptr<char[]>> buffers_;  // One for each level.
};

}  // namespace kiln::impl::secrets
