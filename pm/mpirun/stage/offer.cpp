#include "pm/mpirun/stage/offer.hpp"

#include <algorithm>
#include <cstdlib>

#include "grammar/source.hpp"
#include "pm/map/phrases.hpp"
#include "pm/mpirun/listing.hpp"
#include "pm/mpirun/working_directory.hpp"

namespace roster::mpirun {
namespace {

constexpr std::size_t most_staged_names = 8;

std::string variable_of_ranks(const CommandLine& line, const Segment& segment, const char* name) {
  const char* inherited = std::getenv(name);
  std::string found = inherited == nullptr ? "" : inherited;
  for (const auto* options : {&line.environment, &segment.environment}) {
    for (const auto& [given, value] : options->values) {
      if (given == name) found = value;
    }
  }
  return found;
}

}  // namespace

stage::Sources find_staged(const CommandLine& line) {
  const stage::Path directory = working_directory(line);
  std::vector<stage::Program> programs;
  programs.reserve(line.segments.size());
  for (const Segment& segment : line.segments) {
    programs.push_back({segment.command.empty() ? "" : segment.command.at(segment.program_word),
                        segment.program_word,
                        segment.directory.empty() ? directory : directory / segment.directory,
                        segment.path + ":" + variable_of_ranks(line, segment, "PATH")});
  }
  stage::Sources sources = stage::find_sources(*line.staged, directory, std::move(programs));
  sources.offer.temporary_folder = variable_of_ranks(line, line.segments.front(), "TMPDIR");
  return sources;
}

std::string describe_files(std::span<const stage::Entry> entries) {
  const auto folders = std::ranges::count(entries, stage::Entry::Type::folder, &stage::Entry::type);
  return fmt::format("{}, {}", counted(std::ssize(entries) - folders, "file"),
                     bytes_text(static_cast<double>(stage::total_bytes(entries))));
}

std::string describe_staged(const stage::Sources& sources) {
  std::vector<std::string> names;
  std::ranges::transform(sources.names, std::back_inserter(names), grammar::printable);
  return fmt::format("Staged on hosts that lack them ({}): {}\n",
                     describe_files(sources.offer.entries), listing(names, most_staged_names));
}

}  // namespace roster::mpirun
