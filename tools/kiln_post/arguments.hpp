#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kiln::impl::tools {

using Id = std::array<uint8_t, 32>;

enum class Command : uint8_t { kInit, kVerify, kStatus, kMerge, kRecoverNonce, kReset };
enum class ProgressStyle : uint8_t { kAuto, kBar, kJson, kNone };

// A kiln-post command line, in either syntax. Zero and empty are "not given".
struct Arguments {
  Command command = Command::kInit;
  std::string datadir;
  std::optional<Id> id;
  std::optional<Id> commitment_atx_id;
  uint64_t units = 0;
  uint64_t labels_per_unit = 0;
  uint64_t max_file_size = 0;
  uint64_t scrypt_n = 0;
  uint64_t from_file = 0;
  std::optional<uint64_t> to_file;

  std::string providers;
  uint64_t memory_limit = 0;
  uint64_t throttle = 100;
  uint64_t max_chunk = 0;
  bool twice = false;
  ProgressStyle progress = ProgressStyle::kAuto;

  bool shrink = false;
  bool create_link_targets = false;
  bool asks_first = false;  // A reset then asks for confirmation.
  double percent = 0.2;
  std::optional<uint64_t> seed;
  bool repair = false;
  bool json = false;
  std::vector<std::string> parts;
  bool move = false;

  bool postcli = false;
};

// Both parsers give nothing when the command line only asked for something to be printed.
std::optional<Arguments> ParseArguments(int argc, char** argv);
std::optional<Arguments> ParsePostcliArguments(int argc, char** argv);

Id ParseId(std::string_view name, const std::string& text);

// Fails unless the user answers yes on standard input. `flag` is the one that skips the question.
void Confirm(const std::string& concern, const char* flag);

}  // namespace kiln::impl::tools
