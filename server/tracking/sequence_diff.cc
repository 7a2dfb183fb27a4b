#include "server/tracking/sequence_diff.h"

#include <algorithm>

namespace lanewise {
namespace {

// A search that takes more edits than this from each end settles for the furthest that it got.
constexpr ptrdiff_t kMaxEdits = 512;

using Tokens = std::span<const size_t>;

// A point on a shortest edit path, strictly between its ends. The sequences are not empty, and
// differ in their first tokens and in their last.
std::pair<size_t, size_t> MiddlePoint(Tokens a, Tokens b) {
  const ptrdiff_t n = std::ssize(a);
  const ptrdiff_t m = std::ssize(b);
  const ptrdiff_t limit = std::min((n + m + 1) / 2, kMaxEdits);
  // For each direction and each diagonal k = x - y, the furthest x that has been reached, or -1.
  std::vector<ptrdiff_t> storage(2 * ((2 * limit) + 3), -1);
  ptrdiff_t* const furthest[2] = {storage.data() + limit + 1, storage.data() + (3 * limit) + 4};
  std::pair<ptrdiff_t, ptrdiff_t> best = {1, 0};
  for (ptrdiff_t edits = 0; edits <= limit; ++edits) {
    for (int backward = 0; backward < 2; ++backward) {
      ptrdiff_t* own = furthest[backward];
      for (ptrdiff_t k = -edits; k <= edits; k += 2) {
        ptrdiff_t x = edits == 0 ? 0 : -1;
        if (own[k - 1] >= 0 && own[k - 1] < n) x = own[k - 1] + 1;
        if (own[k + 1] >= 0 && own[k + 1] - k <= m) x = std::max(x, own[k + 1]);
        if (x < 0) continue;
        ptrdiff_t y = x - k;
        while (x < n && y < m && (backward ? a[n - 1 - x] == b[m - 1 - y] : a[x] == b[y])) ++x, ++y;
        own[k] = x;
        const ptrdiff_t facing = n - m - k;
        if (std::abs(facing) <= edits && furthest[1 - backward][facing] >= 0 &&
            x + furthest[1 - backward][facing] >= n && x + y < n + m) {
          return backward ? std::pair(n - x, m - y) : std::pair(x, y);
        }
        if (!backward && x + y > best.first + best.second && x + y < n + m) best = {x, y};
      }
    }
  }
  return best;
}

void Match(Tokens a, Tokens b, size_t a_start, size_t b_start,
           std::vector<std::pair<size_t, size_t>>& pairs) {
  size_t suffix = 0;
  while (suffix < std::min(a.size(), b.size()) &&
         a[a.size() - 1 - suffix] == b[b.size() - 1 - suffix])
    ++suffix;
  a = a.first(a.size() - suffix);
  b = b.first(b.size() - suffix);
  const size_t a_end = a_start + a.size();
  const size_t b_end = b_start + b.size();
  while (!a.empty() && !b.empty()) {
    std::pair<size_t, size_t> step = {1, 1};
    if (a.front() == b.front()) {
      pairs.emplace_back(a_start, b_start);
    } else {
      step = MiddlePoint(a, b);
      Match(a.first(step.first), b.first(step.second), a_start, b_start, pairs);
    }
    a = a.subspan(step.first), a_start += step.first;
    b = b.subspan(step.second), b_start += step.second;
  }
  for (size_t i = 0; i < suffix; ++i) pairs.emplace_back(a_end + i, b_end + i);
}

}  // namespace

std::vector<std::pair<size_t, size_t>> CommonSubsequence(Tokens a, Tokens b) {
  std::vector<std::pair<size_t, size_t>> pairs;
  Match(a, b, 0, 0, pairs);
  return pairs;
}

}  // namespace lanewise
