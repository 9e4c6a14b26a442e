#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace kiln::scan {

// Each node's successors, in ascending order.
class Graph {
 public:
  using Edge = std::pair<uint32_t, uint32_t>;

  Graph() = default;
  Graph(size_t nodes, std::vector<Edge> edges) : starts_(nodes + 1) {
    std::ranges::sort(edges);
    edges.erase(std::ranges::unique(edges).begin(), edges.end());
    targets_.reserve(edges.size());
    for (const auto& [from, to] : edges) {
      ++starts_[from + 1];
      targets_.push_back(to);
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  [[nodiscard]] std::span<const uint32_t> operator[](size_t node) const {
    return std::span(targets_).subspan(starts_[node], starts_[node + 1] - starts_[node]);
  }
  [[nodiscard]] size_t edge_count() const { return targets_.size(); }

  [[nodiscard]] Graph Reversed() const {
    std::vector<Edge> edges;
    for (uint32_t from = 0; from + 1 < starts_.size(); ++from) {
      for (const uint32_t to : (*this)[from]) edges.emplace_back(to, from);
    }
    return {starts_.size() - 1, std::move(edges)};
  }

 private:
  std::vector<uint32_t> starts_{0};
  std::vector<uint32_t> targets_;
};

}  // namespace kiln::scan
