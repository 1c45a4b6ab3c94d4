#include "transport/verbs/credit_desk.hpp"

#include <algorithm>

namespace roster::transport::verbs {
namespace {

// A receiver that is keeping up sends credit unasked within this time.
constexpr std::chrono::microseconds credit_patience{50};
constexpr int recalls_per_ask = 4;

}  // namespace

void CreditDesk::note_starved(Link& link) {
  if (std::exchange(link.out.starved_at, link.out.spent) == link.out.spent) return;
  // It may have got credit, and spent it all, since it was last looked at.
  auto starved = std::ranges::find(starved_, &link, &Starved::link);
  if (starved == starved_.end()) starved = starved_.insert(starved, {&link, Clock::now()});
  if (std::exchange(starved->has_asked, false) || is_sleeping_) ask(*starved);
}

void CreditDesk::ask(Starved& starved) {
  if (std::exchange(starved.has_asked, true)) return;
  connector_.ask(*starved.link);
  counts_.credit_requests.add(0);
}

void CreditDesk::begin_sleep() {
  is_sleeping_ = true;
  for (Starved& starved : starved_) ask(starved);
}

void CreditDesk::note_ask(Link& link, std::uint32_t spent) {
  const auto known = std::ranges::find(askers_, &link, &Asker::link);
  if (known == askers_.end()) {
    askers_.push_back({&link, spent});
  } else if (is_after(spent, known->spent)) {
    known->spent = spent;
  }
  if (pool_.is_scarce()) recall_some(link);
}

// An asker repeats itself until it is served, which makes up for a lost recall too.
void CreditDesk::recall_some(const Link& needy) {
  int recalled = 0;
  for (std::size_t seen = 0; seen < links_.size() && recalled < recalls_per_ask; ++seen) {
    const Link& link = *links_[next_recalled_++ % links_.size()];
    if (&link == &needy || link.in.granted == link.in.spent) continue;
    connector_.tell(link, Datagram::Kind::recall, link.in.granted);
    ++recalled;
  }
}

bool CreditDesk::serve() {
  std::erase_if(askers_, [&](const Asker& asker) {
    if (!pool_.relieve(*asker.link, asker.spent)) return false;
    connector_.tell(*asker.link, Datagram::Kind::grant, asker.link->in.granted);
    return true;
  });
  const auto now = Clock::now();
  const std::size_t fed = std::erase_if(starved_, [&](Starved& starved) {
    Link& link = *starved.link;
    if (!link.has_credit() && link.out.starved_at == link.out.spent) {
      if (now - starved.since > credit_patience) ask(starved);
      return false;
    }
    if (starved.has_asked) connector_.stop_asking(link);
    link.out.starved_at.reset();
    return true;
  });
  return fed > 0;
}

}  // namespace roster::transport::verbs
