#pragma once

#include "support/dataset.hpp"
#include "support/process.hpp"

namespace kiln::test {

// A known directory, and kiln-post to work on it.
struct PostTool : Dataset {
  static Exit Post(const Words& arguments, const std::string& input = "") {
    return Run("kiln-post", arguments, {}, input);
  }

  static void Expect(const Exit& exit, int status, const std::string& text) {
    BOOST_TEST(exit.status == status, exit.err);
    BOOST_TEST(Contains(exit.out + exit.err, text));
  }
};

}  // namespace kiln::test
