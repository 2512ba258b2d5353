#pragma once

#include "analysis/diff/conventions.h"
#include "analysis/diff/diff.h"
#include "analysis/diff/pairing.h"

namespace weighbridge::diff {

// Transforms and pairings that make the values fit, but that no correct conversion would have needed.
std::vector<Suspicion> find_suspicions(Job& job, const Pairing& pairing, const Conventions& conventions);

// The part of that which is about layouts.
void suspect_layouts(std::span<const Pair> pairs, const Conventions& conventions, std::vector<Suspicion>& found);

}  // namespace weighbridge::diff
