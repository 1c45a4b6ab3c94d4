#include "mpi/datatype/layout.hpp"

#include <algorithm>

namespace roster::mpi {
namespace {

Run as_one_block(std::vector<Run> runs) {
  auto layout = std::make_shared<Layout>();
  std::size_t size = 0;
  for (const Run& run : runs) layout->ends.push_back(size += run.size());
  if (std::ranges::all_of(runs, &Run::is_contiguous)) {
    for (const Run& run : runs) layout->offsets.push_back(run.offset);
  } else {
    layout->runs = std::move(runs);
  }
  return {.length = size, .inner = std::move(layout)};
}

void merge_neighbours(std::vector<Run>& runs) {
  std::size_t kept = 0;
  for (const Run& run : runs) {
    if (run.size() == 0) continue;
    Run* const last = kept == 0 ? nullptr : &runs[kept - 1];
    if (last != nullptr && last->is_contiguous() && run.is_contiguous() &&
        last->offset + static_cast<std::ptrdiff_t>(last->length) == run.offset) {
      last->length += run.length;
    } else {
      runs[kept++] = run;
    }
  }
  runs.resize(kept);
}

bool is_regular(const std::vector<Run>& runs) {
  const std::ptrdiff_t distance = runs[1].offset - runs[0].offset;
  return std::ranges::adjacent_find(runs, [&](const Run& run, const Run& next) {
           return next.offset - run.offset != distance || next.length != run.length ||
                  next.count != run.count || next.stride != run.stride || next.inner != run.inner;
         }) == runs.end();
}

}  // namespace

Run Run::joined(std::vector<Run> runs) {
  merge_neighbours(runs);
  if (runs.empty()) return {};
  if (runs.size() == 1) return runs.front();
  if (is_regular(runs)) return runs[0].repeated(runs.size(), runs[1].offset - runs[0].offset);
  return as_one_block(std::move(runs));
}

Run Run::repeated(std::size_t times, std::ptrdiff_t distance) const {
  if (times == 0 || size() == 0) return {};
  if (times == 1) return *this;
  if (is_contiguous() && distance == static_cast<std::ptrdiff_t>(length)) {
    return {offset, length * times};
  }
  if (count == 1) return {offset, length, times, distance, inner};
  if (static_cast<std::size_t>(distance) == count * stride) {
    return {offset, length, count * times, stride, inner};
  }
  constexpr std::size_t few_blocks = 8;  // listed singly, they are copied like a struct's fields
  std::vector<Run> pieces{*this};
  if (!inner && count <= few_blocks) {
    pieces.assign(count, {offset, length});
    for (std::size_t at = 1; at < count; ++at) pieces[at] = pieces[at - 1].shifted(stride);
  }
  return as_one_block(std::move(pieces)).repeated(times, distance);
}

Run Run::shifted(std::ptrdiff_t distance) const {
  return {offset + distance, length, count, stride, inner};
}

}  // namespace roster::mpi
