#include "transport/verbs/receive_pool.hpp"

#include <algorithm>

namespace roster::transport::verbs {
namespace {

constexpr std::uint32_t widest_window = 64;
constexpr std::uint32_t relief = 4;

}  // namespace

ReceivePool::ReceivePool(const Rail& rail, int job_size)
    : rail_(rail),
      count_(rail.receive_buffers()),
      reserve_(std::max(count_ / 8, 1U)),
      first_window_(std::clamp((count_ - reserve_) / job_size, 2U, 16U)),
      buffers_(rail, count_ * buffer_bytes, 0),
      unpromised_(count_) {
  ibv_srq_init_attr wishes{.attr = {.max_wr = count_, .max_sge = 1}};
  queue_ = rail.made(ibv().create_srq(rail.domain(), &wishes), "a shared receive queue");
  for (std::uint32_t index = 0; index < count_; ++index) post(index);
}

void ReceivePool::post(std::uint64_t index) {
  ibv_sge buffer = buffers_.part(buffers_.data() + index * buffer_bytes, buffer_bytes);
  ibv_recv_wr request{.wr_id = index, .sg_list = &buffer, .num_sge = 1};
  ibv_recv_wr* refused = nullptr;
  if (const int error = ibv_post_srq_recv(queue(), &request, &refused)) {
    rail_.fail_to("post a receive", error);
  }
}

Frame& ReceivePool::frame(const ibv_wc& completion) const {
  return *reinterpret_cast<Frame*>(buffers_.data() + completion.wr_id * buffer_bytes);
}

void ReceivePool::grant(Link& link, std::uint32_t wanted, std::uint32_t leaving) {
  std::uint32_t there = unpromised_;
  std::uint32_t given = 0;
  do {
    if (there <= leaving) return;
    given = std::min(wanted, there - leaving);
  } while (!unpromised_.compare_exchange_weak(there, there - given));
  link.in.granted.store(link.in.granted + given, std::memory_order_release);
}

std::uint32_t ReceivePool::fair_share() const {
  return std::clamp((count_ - reserve_) / links_.load(std::memory_order_relaxed), 1U,
                    widest_window);
}

void ReceivePool::admit(Link& link) {
  ++links_;
  link.in.window = first_window_;
  grant(link, first_window_, reserve_);
  link.in.granted_told = link.in.granted;
}

bool ReceivePool::recycle(const ibv_wc& completion, Link& link) {
  const Header& header = frame(completion).header;
  const bool is_release = header.kind == release_kind;
  const std::uint32_t freed = is_release ? 1 + header.label[0] : 1;
  post(completion.wr_id);
  auto& in = link.in;
  in.spent += freed;
  unpromised_ += freed;
  if (is_release) return false;
  const bool is_running_out = !is_after(in.granted_told, in.spent + in.window / 2);
  in.window = std::min(is_running_out ? 2 * in.window : in.window, fair_share());
  const std::uint32_t held = in.granted - in.spent;
  if (held < in.window) grant(link, in.window - held, reserve_);
  return is_running_out && in.granted != in.granted_told;
}

bool ReceivePool::relieve(Link& link, std::uint32_t spent) {
  // A peer whose packets still wait here is short of this rank's attention, not of buffers.
  if (link.in.granted == link.in.spent) grant(link, std::min(relief, reserve_), 0);
  return is_after(link.in.granted, spent);
}

}  // namespace roster::transport::verbs
