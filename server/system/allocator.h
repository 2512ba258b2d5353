#pragma once

namespace weighbridge {

// For a command that soon ends: with many tensors, a third of its time would go to faults on small pages. A server
// goes without, since it has to give memory back.
void prefer_huge_pages();

}  // namespace weighbridge
