#include "api/report/report_text.h"

#include <fmt/format.h>

#include "api/inspect/distribution_output.h"
#include "api/report/tensor_json.h"
#include "api/report/totals.h"
#include "api/text.h"

namespace weighbridge {
namespace {

using Kind = TextTable::Column::Kind;

constexpr std::size_t kMostReasonsListed = 10;

std::string shape_text(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "×"));
}

std::string share_text(std::uint64_t part, std::uint64_t whole) {
  if (part == 0) return "0";
  if (part == whole) return "all";
  const double percent = 100.0 * static_cast<double>(part) / static_cast<double>(whole);
  return percent < 0.1 ? "<0.1%" : percent > 99.9 ? ">99.9%" : fmt::format("{:.1f}%", percent);
}

std::string remark(const Tensor& tensor, const Moments& moments) {
  if (!tensor.unavailable.empty()) return "unavailable";
  std::vector<std::string> remarks;
  if (moments.nan > 0) remarks.push_back(grouped_digits(moments.nan) + " NaN");
  if (moments.inf > 0) remarks.push_back(grouped_digits(moments.inf) + " Inf");
  return fmt::format("{}", fmt::join(remarks, ", "));
}

// One line for each distinct reason.
std::string reasons_text(const Model& model, const std::vector<std::size_t>& indices) {
  std::map<std::string_view, std::vector<std::size_t>> by_reason;
  for (const std::size_t index : indices) {
    if (!model.tensors[index].unavailable.empty()) by_reason[model.tensors[index].unavailable].push_back(index);
  }
  std::string text;
  std::size_t listed = 0;
  for (const auto& [reason, tensors] : by_reason) {
    if (listed++ == kMostReasonsListed)
      return text + fmt::format("and {} more reasons\n", by_reason.size() - kMostReasonsListed);
    const std::string others = tensors.size() > 1 ? fmt::format(" and {} more", tensors.size() - 1) : "";
    text += fmt::format("unavailable: {}{}: {}\n", printable(model.tensors[tensors.front()].name), others,
                        printable(reason));
  }
  return text;
}

}  // namespace

std::string summary_text(const Request& request) {
  const Model& model = request.model->model();
  const OpenModel::Identity& identity = request.model->identity();
  const Totals totals = totals_of(model, request.model->statistics(request.job));
  std::string text = printable(fmt::format("{}: {}{}{}, {}{}{:.60}", identity.name, model.format,
                                           model.version.empty() ? "" : " ", model.version, byte_size(identity.bytes),
                                           model.producer.empty() ? "" : ", by ", model.producer));
  if (!identity.id.empty()) text += "\nid " + identity.id;
  text += fmt::format("\n{} tensors, {} parameters, {} NaN, {} infinite\n", grouped_digits(totals.stored.tensors),
                      grouped_digits(totals.parameters), grouped_digits(totals.nan), grouped_digits(totals.inf));
  if (totals.unavailable > 0)
    text += fmt::format("INCOMPLETE: {} of the tensors cannot be read\n", grouped_digits(totals.unavailable));
  for (const std::string& missing : model.missing) text += "INCOMPLETE: " + printable(missing) + "\n";
  for (const std::string& warning : model.warnings) text += "warning: " + printable(warning) + "\n";
  if (!model.graph_error.empty()) text += "warning: the graph cannot be read: " + printable(model.graph_error) + "\n";
  return text;
}

std::string tensors_text(const Request& request, const std::vector<std::size_t>& indices,
                         const Distributions& distributions) {
  const Model& model = request.model->model();
  const std::vector<Moments> statistics = request.model->statistics_of(request.job, indices);
  std::vector<TextTable::Column> columns = {{"#", Kind::Number},       {"tensor", Kind::Name},    {"dtype", Kind::Text},
                                            {"shape", Kind::Text, 1},  {"role", Kind::Text, 4},   {"min", Kind::Number},
                                            {"max", Kind::Number},     {"mean", Kind::Number, 2}, {"std", Kind::Number},
                                            {"zeros", Kind::Number, 3}};
  if (!distributions.empty()) columns.push_back({"min to max", Kind::Text});
  columns.push_back({"", Kind::Text});
  TextTable table(std::move(columns));
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const Tensor& tensor = model.tensors[indices[i]];
    const Moments& moments = statistics[i];
    std::vector<std::string> row =
        tensor.values ? statistics_cells(*tensor.values, moments) : std::vector<std::string>(4, "-");
    row.insert(row.begin(), {std::to_string(indices[i]), tensor.name, tensor.dtype, shape_text(tensor.shape),
                             std::string(role_name(*tensor.role))});
    row.push_back(tensor.values ? share_text(moments.zeros, tensor.count) : "-");
    if (!distributions.empty()) row.push_back(distributions[i] ? sparkline(*distributions[i]) : "");
    row.push_back(remark(tensor, moments));
    table.add_row(std::move(row));
  }
  return table.render(request.width) + reasons_text(model, indices);
}

}  // namespace weighbridge
