// A little work of each family's, whose results can be held against the host's.
#pragma once

#include <array>
#include <functional>

#include "support/support.hpp"

namespace kiln::test {

// One round of a family's work, which differs from round to round. It returns a digest.
using Round = std::function<std::string(uint32_t round)>;
using Workload = Round (*)(kiln_context* context);

Round Labelling(kiln_context* context);
Round Training(kiln_context* context);
Round Scanning(kiln_context* context);
Round TracingGlobally(kiln_context* context);
Round TracingToHost(kiln_context* context);
Round TracingToBuffer(kiln_context* context);
Round Committing(kiln_context* context);

inline constexpr std::array kWorkloads{Labelling,     Training,        Scanning,  TracingGlobally,
                                       TracingToHost, TracingToBuffer, Committing};

inline void ExpectHostsResult(Workload workload, kiln_context* context) {
  BOOST_TEST(workload(context)(0) == workload(Open("host").get())(0));
}

}  // namespace kiln::test
