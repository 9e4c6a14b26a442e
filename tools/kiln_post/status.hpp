#pragma once

#include <string>
#include <vector>

#include "kiln/postdata.hpp"

namespace kiln::impl::tools {

struct Status : postdata::Inspection {
  explicit Status(const std::string& directory)
      : Inspection(postdata::Directory(directory).Inspect()) {}

  // One line: how much is there, and the nonce.
  [[nodiscard]] std::string Summary() const;
  void Print() const;
  void PrintJson() const;

 private:
  // Of the part's files if it is one, and else of all.
  [[nodiscard]] double PercentDone() const;
  void PrintBrokenLinks() const;
};

}  // namespace kiln::impl::tools
