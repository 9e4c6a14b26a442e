#pragma once

#include <exception>
#include <optional>

#include "secrets/read/text.hpp"

struct archive;

namespace kiln::impl::secrets {

enum class Packing : uint8_t {
  // Archives that can be read as a stream.
  kTar,
  kCpio,
  kAr,
  // Archives that are read out of order.
  kZip,
  kSevenZip,
  kRar,
  kRar5,
  kCab,
  kIso,
  // Wrappings of one nameless text.
  kGzip,
  kBzip2,
  kXz,
  kLzip,
  kZstd,
  kLz4,
  kCompress,
  kRpm,
};

inline bool IsWrapping(Packing packing) { return packing >= Packing::kGzip; }
inline bool IsStreamed(Packing packing) { return packing <= Packing::kAr || IsWrapping(packing); }

// Gives a text's next bytes, and 0 only at its end.
using Reader = std::function<size_t(std::span<char> to)>;

// One level of packing, read through libarchive. Nothing is written anywhere, and no other program
// is run. Damage is a KILN_ERROR_IO, and the exceptions of its input pass through.
class Archive {
 public:
  struct Member {
    std::string name;  // A wrapping's text has none.
    std::optional<uint64_t> size;
    bool is_link;
  };

  Archive(Packing packing, Reader stream);
  Archive(Packing packing, Text whole);
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive() = default;

  // Passes over folders. After damage that it cannot get past, it returns nothing.
  std::optional<Member> Next();
  // Reads the latest member.
  size_t Read(std::span<char> to);
  // After the last member, returns what has been taken from the stream beyond a wrapping's end.
  [[nodiscard]] std::string Rest() const;

 private:
  void Open();
  // Throws unless `result` is a count, or a status without a loss.
  void Check(int64_t result);
  int64_t Supply(const void** bytes) noexcept;
  int64_t Seek(int64_t offset, int whence) noexcept;

  Packing packing_;
  Reader stream_;
  Text whole_;
  uint64_t position_ = 0;
  std::vector<char> buffer_;
  std::exception_ptr thrown_;
  bool is_broken_ = false;
  std::unique_ptr<::archive, int (*)(::archive*)> handle_{nullptr, nullptr};
};

}  // namespace kiln::impl::secrets
