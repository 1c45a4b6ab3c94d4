#include "pmi/server/names.hpp"

#include <utility>

namespace roster::pmi {

void Names::serve(const Publish& publish, const Respond& respond) {
  const std::string& name = publish.name;
  if (!published_.try_emplace(name, publish).second) {
    return respond({false, "key_already_present"});
  }
  respond({true});
  while (published_.contains(name) && waiting_.contains(name)) {
    serve(Lookup{name}, waiting_.extract(waiting_.lower_bound(name)).mapped());
  }
}

void Names::serve(const Lookup& lookup, const Respond& respond) {
  if (const auto found = published_.find(lookup.name); found != published_.end()) {
    Answer answer{true, found->second.value, found->second.publisher};
    if (found->second.read_once) published_.erase(found);
    respond(std::move(answer));
  } else if (lookup.wait) {
    waiting_.emplace(lookup.name, respond);
  } else {
    respond({false, "service_not_found"});
  }
}

void Names::serve(const Unpublish& unpublish, const Respond& respond) {
  if (!unpublish.name) {
    std::erase_if(published_,
                  [&](const auto& entry) { return entry.second.publisher == unpublish.publisher; });
  } else if (published_.erase(*unpublish.name) == 0) {
    return respond({false, "service_not_found"});
  }
  respond({true});
}

}  // namespace roster::pmi
