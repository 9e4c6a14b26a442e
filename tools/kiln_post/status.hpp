#pragma once

#include <string>
#include <vector>

#include "kiln/postdata.hpp"

namespace kiln::impl::tools {

struct Status : postdata::Inspection {
  explicit Status(const std::string& directory)
      : Inspection(postdata::Directory(directory).Inspect()) {}

  // Returns one line that says how much data is there, and the nonce.
  [[nodiscard]] std::string Summary() const;
  void Print() const;
  void PrintJson() const;

 private:
  // A directory that holds a part counts only that part's files.
  [[nodiscard]] double PercentDone() const;
  void PrintBrokenLinks() const;
};

}  // namespace kiln::impl::tools
