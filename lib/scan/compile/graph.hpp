#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace kiln::impl::scan {

// Each node's successors, in ascending order.
class Graph {
 public:
  using Edge = std::pair<uint32_t, uint32_t>;

  Graph() = default;
  Graph(size_t nodes, std::span<const Edge> edges) : starts_(nodes + 1) {
    // Sorting by counts first leaves only short lists to sort.
    std::vector<uint32_t> ends(nodes + 1);
    for (const auto& [from, to] : edges) ++ends[from + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    std::vector<uint32_t> grouped(edges.size());
    for (const auto& [from, to] : edges) grouped[ends[from]++] = to;

    targets_.reserve(edges.size());
    auto begin = grouped.begin();
    for (size_t node = 0; node < nodes; ++node) {
      const auto end = grouped.begin() + ends[node];
      std::sort(begin, end);
      std::unique_copy(begin, end, std::back_inserter(targets_));
      starts_[node + 1] = static_cast<uint32_t>(targets_.size());
      begin = end;
    }
  }

  [[nodiscard]] std::span<const uint32_t> operator[](size_t node) const {
    return std::span(targets_).subspan(starts_[node], starts_[node + 1] - starts_[node]);
  }
  [[nodiscard]] size_t edge_count() const { return targets_.size(); }

  // Returns the successors of any of these nodes, in ascending order.
  [[nodiscard]] std::vector<uint32_t> After(std::span<const uint32_t> nodes) const {
    std::vector<uint32_t> next;
    for (const uint32_t node : nodes) std::ranges::copy((*this)[node], std::back_inserter(next));
    std::ranges::sort(next);
    next.erase(std::ranges::unique(next).begin(), next.end());
    return next;
  }

  // Marks `starts`, and the nodes that paths from them reach. A path ends at the first later node
  // for which `goes_on` is false.
  [[nodiscard]] std::vector<bool> Reach(std::vector<uint32_t> starts, const auto& goes_on) const {
    std::vector<bool> reached(starts_.size() - 1);
    for (const uint32_t start : starts) reached[start] = true;
    for (size_t i = 0; i < starts.size(); ++i) {
      for (const uint32_t next : (*this)[starts[i]]) {
        if (!reached[next] && goes_on(next)) starts.push_back(next);
        reached[next] = true;
      }
    }
    return reached;
  }

  [[nodiscard]] Graph Reversed() const {
    std::vector<Edge> edges;
    edges.reserve(edge_count());
    for (uint32_t from = 0; from + 1 < starts_.size(); ++from) {
      for (const uint32_t to : (*this)[from]) edges.emplace_back(to, from);
    }
    return {starts_.size() - 1, edges};
  }

 private:
  std::vector<uint32_t> starts_{0};
  std::vector<uint32_t> targets_;
};

}  // namespace kiln::impl::scan
