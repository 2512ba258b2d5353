#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decoders/flatbuffers/operator_table.h"

namespace weighbridge {

struct Catalogue {
  struct Profile {
    std::string name;
    std::string description;
  };

  std::string format;
  std::string version;
  std::vector<Profile> profiles;  // Extensions too.
  std::vector<OperatorFacts> operators;
};

// What ships with the program; the newest version unless one is named.
// Throws Failure::NotFound for a format without a catalogue and Failure::BadRequest for a version that it lacks.
Catalogue builtin_catalogue(std::string_view format, const std::optional<std::string>& version);

// From the TOSA specification's tosa.xml, with its descriptions.
Catalogue catalogue_from_tosa_xml(std::string_view xml);

std::string catalogue_json(const Catalogue& catalogue);
// A line for each operator; for a catalogue of one, all that is known of it.
std::string catalogue_text(const Catalogue& catalogue, std::size_t width);

}  // namespace weighbridge
