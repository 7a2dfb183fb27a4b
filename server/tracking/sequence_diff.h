// Finds what two sequences have in common, by Myers's algorithm in linear space.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace lanewise {

// Pairs of places with equal tokens, ascending on both sides. They are a longest common
// subsequence unless the sequences differ in thousands of places, where speed counts for more.
std::vector<std::pair<size_t, size_t>> CommonSubsequence(std::span<const size_t> a,
                                                         std::span<const size_t> b);

}  // namespace lanewise
