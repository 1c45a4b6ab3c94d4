// The job's published names, as in MPI_Publish_name. A name can be published once at a time.
#pragma once

#include <map>
#include <string>

#include "pmi/server/messages.hpp"

namespace roster::pmi {

class Names {
 public:
  void serve(const Publish& publish, const Respond& respond);
  void serve(const Lookup& lookup, const Respond& respond);
  void serve(const Unpublish& unpublish, const Respond& respond);

 private:
  std::map<std::string, Publish> published_;
  std::multimap<std::string, Respond> waiting_;
};

}  // namespace roster::pmi
