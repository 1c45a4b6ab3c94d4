#include "pm/mpirun/proxies/step_contacts.hpp"

#include <utility>

#include "bootstrap/slurm/step.hpp"

namespace roster::mpirun {

void StepContacts::collect(std::span<const control::Member> members, double patience,
                           Collected collected) {
  collected_ = std::move(collected);
  unheard_ += members.size();
  for (const control::Member& member : members) {
    Host& host = hosts_[member.id] = {member, agent_.slurm_step(member.target)};
    host.step->join(member.target, [this, &host, patience](std::string contact) {
      host.member.target.contact = std::move(contact);
      running_.insert(host.step);
      heard_.insert(host.member.id);
      pause_.start(--unheard_ == 0 ? 0 : patience, [this] { pass_on(); });
      on_heard_();
    });
  }
}

void StepContacts::pass_on() {
  std::vector<control::Member> members;
  for (const int id : std::exchange(heard_, {})) members.push_back(hosts_.at(id).member);
  collected_(std::move(members));
}

std::string StepContacts::diagnostics(int id) const {
  const auto host = hosts_.find(id);
  if (host == hosts_.end() || !host->second.member.target.contact.empty()) return {};
  return host->second.step->diagnostics();
}

void StepContacts::stop() {
  for (const auto& [id, host] : hosts_) host.step->leave(host.member.target.name);
  hosts_.clear();
  unheard_ = 0;
  heard_.clear();
  pause_.cancel();
}

}  // namespace roster::mpirun
