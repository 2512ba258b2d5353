#pragma once

#include "analysis/diff/verdict.h"
#include "api/findings.h"

namespace weighbridge {

struct DiffReport {
  const OpenModel& a;
  const OpenModel& b;
  const diff::Diff& diff;
  const diff::Judgement& judgement;
  const Verdict& verdict;
};

std::string_view matched_by_name(diff::MatchedBy matched_by);

std::string diff_json(Job& job, const DiffReport& report);
// With at most `limit` rows in each of its lists.
std::string diff_text(const DiffReport& report, std::size_t width, std::size_t limit);

}  // namespace weighbridge
