#pragma once

#include <string>
#include <vector>

#include "kiln/postdata.h"

namespace kiln::tools {

struct Status {
  struct File {
    std::string name;
    uint64_t bytes;
    uint64_t expected_bytes;
  };

  struct BrokenLink {
    std::string name;
    std::string target;
  };

  explicit Status(const std::string& directory);

  [[nodiscard]] bool is_complete() const;
  // One line: how much is there, and the nonce.
  [[nodiscard]] std::string Summary() const;
  void Print() const;
  void PrintJson() const;

  kiln_postdata_state state;
  std::vector<File> files;
  std::vector<BrokenLink> broken_links;

 private:
  // Of the part's files if it is one, and else of all.
  [[nodiscard]] double PercentDone() const;
  void PrintBrokenLinks() const;
};

}  // namespace kiln::tools
