#include <algorithm>

#include "analysis/diff/changes.h"
#include "api/diff/diff_report.h"
#include "api/text.h"

namespace weighbridge {
namespace {

using Column = TextTable::Column::Kind;
using Row = std::vector<std::string>;

struct Page {
  std::size_t width;
  std::size_t limit;

  std::string more(std::size_t count) const {
    return count > limit ? fmt::format("... and {} more (raise the limit to see them)\n", grouped_digits(count - limit))
                         : "";
  }

  // Empty when it has no rows.
  std::string table(std::vector<TextTable::Column> columns, std::size_t rows,
                    const std::function<Row(std::size_t)>& row_at) const {
    if (rows == 0) return "";
    TextTable table(std::move(columns));
    for (std::size_t row = 0; row < std::min(rows, limit); ++row) table.add_row(row_at(row));
    return table.render(width) + more(rows) + "\n";
  }
};

// The words that all the names of one side start with, such as "state_dict.". They go into the column's title.
std::string_view common_prefix(std::span<const diff::Pair> pairs, diff::Which side) {
  if (pairs.size() < 2) return "";
  std::string_view prefix = own_name(*pairs.front().operand(side).tensor);
  for (const diff::Pair& pair : pairs) {
    const std::string& name = own_name(*pair.operand(side).tensor);
    prefix = {prefix.begin(), std::mismatch(prefix.begin(), prefix.end(), name.begin(), name.end()).first};
  }
  return prefix.substr(0, prefix.find_last_of("./") + 1);
}

std::string title_of(diff::Which side, std::string_view prefix) {
  return fmt::format(fmt::runtime(prefix.empty() ? "{}" : "{}: {}*"), letter(side), printable(prefix));
}

std::string short_label(const diff::Operand& operand, std::string_view prefix) {
  return own_name(*operand.tensor).substr(prefix.size()) + (operand.section ? "[" + operand.slice() + "]" : "");
}

Row pair_row(const diff::Pair& pair, std::size_t index, bool fails, std::string_view a_prefix,
             std::string_view b_prefix) {
  const std::string a_name = short_label(pair.a, a_prefix);
  const std::string b_name = short_label(pair.b, b_prefix);
  const std::string& a_type = pair.a.tensor->dtype;
  const std::string& b_type = pair.b.tensor->dtype;
  Row row = {fails                  ? "FAIL"
             : pair.is_identical()  ? "same"
             : is_placeholder(pair) ? "skip"
                                    : "ok",
             std::to_string(index),
             a_name,
             a_name == b_name ? "=" : b_name,
             a_type == b_type ? a_type : a_type + " > " + b_type,
             std::string(matched_by_name(pair.matched_by)),
             is_placeholder(pair) ? "zero point, unused in float" : pair.transform()};
  if (!pair.measured || is_placeholder(pair)) {
    row.resize(row.size() + 6, "-");
    return row;
  }
  const Comparison& error = pair.measured->error;
  const auto steps = error_in_steps(pair);
  const double changed = 100.0 * static_cast<double>(error.changed + error.nonfinite_changed) /
                         static_cast<double>(std::max<std::uint64_t>(pair.a.count(), 1));
  row.insert(row.end(), {fmt::format("{:.1f}", error.sqnr_db()), short_number(error.rmse()),
                         short_number(static_cast<double>(error.max_error)), fmt::format("{:.6f}", error.cosine()),
                         fmt::format("{:.3g}%", changed), steps ? fmt::format("{:.2f}", steps->rms) : "-"});
  return row;
}

std::string pairs_text(const DiffReport& report, const Page& page) {
  const diff::Judgement& judgement = report.judgement;
  const std::string_view a_prefix = common_prefix(report.diff.pairs, diff::Which::A);
  const std::string_view b_prefix = common_prefix(report.diff.pairs, diff::Which::B);
  return page.table({{"", Column::Text},
                     {"pair", Column::Number},
                     {title_of(diff::Which::A, a_prefix), Column::Name},
                     {title_of(diff::Which::B, b_prefix), Column::Name},
                     {"types", Column::Text, 2},
                     {"by", Column::Text, 5},
                     {"transform", Column::Name},
                     {"SQNR dB", Column::Number},
                     {"rmse", Column::Number, 3},
                     {"max error", Column::Number, 1},
                     {"cosine", Column::Number, 6},
                     {"changed", Column::Number, 7},
                     {"steps", Column::Number, 4}},
                    judgement.worst_first.size(), [&](std::size_t row) {
                      const std::size_t index = judgement.worst_first[row];
                      return pair_row(report.diff.pairs[index], index, judgement.pair_fails[index], a_prefix, b_prefix);
                    });
}

std::string unpaired_text(std::string title, const Model& model, const std::vector<diff::Unpaired>& all,
                          const Page& page) {
  return page.table(
      {{std::move(title), Column::Name}, {"type", Column::Text}, {"shape", Column::Text}, {"role", Column::Text}},
      all.size(), [&](std::size_t row) {
        const Tensor& tensor = model.tensors[all[row].index];
        return Row{tensor.name, tensor.dtype, to_text(tensor.shape),
                   std::string(all[row].is_folded ? "folded" : role_name(*tensor.role))};
      });
}

std::string changes_text(std::string title, const std::vector<diff::Change>& changes, const Page& page) {
  const auto cell = [](const Value& value) {
    return value.is_null() ? "-" : fmt::format("{:.200}", valid_utf8(to_text(value)));
  };
  return page.table({{std::move(title), Column::Name}, {"A", Column::Name}, {"B", Column::Name}}, changes.size(),
                    [&](std::size_t row) {
                      return Row{changes[row].name, cell(changes[row].a), cell(changes[row].b)};
                    });
}

}  // namespace

std::string diff_text(const DiffReport& report, std::size_t width, std::size_t limit) {
  const Page page{width, limit};
  const Model& a = report.a.model();
  const Model& b = report.b.model();
  std::string text = fmt::format("A: {} ({})\nB: {} ({})\n\n", printable(report.a.identity().name), a.format,
                                 printable(report.b.identity().name), b.format);
  if (!report.diff.pairs.empty()) {
    text += pairs_text(report, page);
    text += unpaired_text("only in A", a, report.diff.only_a, page) +
            unpaired_text("only in B", b, report.diff.only_b, page);
    text += changes_text("metadata", diff::metadata_changes(a, b), page) +
            changes_text("operator", diff::operator_changes(a, b), page);
  }
  const std::span<const Finding> findings = report.verdict.findings;
  if (!findings.empty())
    text += findings_text(findings.first(std::min(findings.size(), limit))) + page.more(findings.size()) + "\n";
  return text + report.judgement.summary + "\n";
}

}  // namespace weighbridge
