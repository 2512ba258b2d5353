#include "api/inspect/heatmap_response.h"

#include <array>
#include <cmath>

#include "analysis/heatmap.h"
#include "api/inspect/png.h"

namespace weighbridge {
namespace {

constexpr std::int64_t kLongestSide = 8192;
constexpr std::uint64_t kMostPixels = 1 << 24;
constexpr std::uint64_t kDefaultSide = 1024;

// The palette: kSteps shades either side of zero, then two colours that the scale does not have.
constexpr int kSteps = 126;
constexpr std::uint8_t kInfiniteShade = 2 * kSteps + 1;
constexpr std::uint8_t kNanShade = 2 * kSteps + 2;
// Blue and red, which all common kinds of colour blindness tell apart, darkening evenly from a near white.
constexpr std::array<Colour, 7> kStops = {
    {{8, 48, 107}, {43, 114, 180}, {150, 197, 223}, {247, 247, 247}, {246, 170, 135}, {200, 66, 52}, {110, 6, 28}}};

std::array<Colour, kNanShade + 1> palette() {
  std::array<Colour, kNanShade + 1> colours{};
  for (int shade = 0; shade <= 2 * kSteps; ++shade) {
    const double place = shade * (kStops.size() - 1.0) / (2 * kSteps);
    const std::size_t stop = std::min(static_cast<std::size_t>(place), kStops.size() - 2);
    for (std::size_t k = 0; k < 3; ++k) {
      colours[shade][k] = std::lround(
          std::lerp<double, double, double>(kStops[stop][k], kStops[stop + 1][k], place - static_cast<double>(stop)));
    }
  }
  colours[kInfiniteShade] = {255, 221, 0};
  colours[kNanShade] = {0, 0, 0};
  return colours;
}

std::uint8_t shade_of(double value, double range) {
  if (!std::isfinite(value)) return std::isnan(value) ? kNanShade : kInfiniteShade;
  const double share = range > 0 ? std::clamp(value / range, -1.0, 1.0) : 0;
  return static_cast<std::uint8_t>(static_cast<int>(share * (2 * kSteps) + (2 * kSteps + 1)) / 2);
}

// A picture larger than the matrix repeats its cells.
std::vector<std::uint8_t> pixels_of(const std::vector<double>& cells, GridSize grid, GridSize picture, double range) {
  std::vector<std::uint8_t> shades(cells.size());
  std::transform(cells.begin(), cells.end(), shades.begin(), [range](double value) { return shade_of(value, range); });
  if (grid.rows == picture.rows && grid.columns == picture.columns) return shades;
  std::vector<std::uint64_t> cell_of(picture.columns);
  for (std::uint64_t x = 0; x < picture.columns; ++x) cell_of[x] = x * grid.columns / picture.columns;
  std::vector<std::uint8_t> pixels;
  pixels.reserve(picture.rows * picture.columns);
  for (std::uint64_t y = 0; y < picture.rows; ++y) {
    const std::uint8_t* row = &shades[y * grid.rows / picture.rows * grid.columns];
    for (const std::uint64_t cell : cell_of) pixels.push_back(row[cell]);
  }
  return pixels;
}

GridSize requested_size(const Parameters& parameters, GridSize matrix) {
  const auto side = [&](std::string_view name, std::uint64_t values) -> std::uint64_t {
    return parameters.integer(name, 1, kLongestSide).value_or(std::min(values, kDefaultSide));
  };
  const GridSize picture{side("height", matrix.rows), side("width", matrix.columns)};
  if (picture.rows * picture.columns > kMostPixels) {
    fail(Failure::BadRequest, "{} x {} pixels are too many: the limit is {}", picture.columns, picture.rows,
         kMostPixels);
  }
  return picture;
}

// `whole` sliced, folded to a matrix, and narrowed to a window of that.
Array requested_matrix(const Parameters& parameters, const Array& whole, std::size_t& fold) {
  const Array array = sliced(whole, parameters.text("slice").value_or(""));
  fold =
      parameters.integer("fold", 0, static_cast<std::int64_t>(array.shape.size())).value_or(squarest_fold(array.shape));
  const GridSize size = folded(array.shape, fold);
  const std::string window = parameters.text("rows").value_or(":") + "," + parameters.text("columns").value_or(":");
  Array matrix = sliced({array.values, {size.rows, size.columns}}, window);
  if (matrix.shape.size() != 2) fail(Failure::BadRequest, "rows and columns each take one range, such as 0:256");
  if (matrix.values->count == 0)
    fail(Failure::BadRequest, "there is nothing to draw: the shape is {}", to_text(matrix.shape));
  return matrix;
}

}  // namespace

std::vector<Parameter> heatmap_parameters() {
  using Kind = Parameter::Kind;
  return {{"width", Kind::Text, "In pixels; by default one a column, up to 1024"},
          {"height", Kind::Text, "In pixels; by default one a row, up to 1024"},
          {"slice", Kind::Text, "NumPy's basic indexing, such as 3,:,:"},
          {"fold", Kind::Text, "How many leading axes make the rows; by default what is most nearly square"},
          {"rows", Kind::Text, "A range of the folded rows, such as 0:256"},
          {"columns", Kind::Text, "A range of the folded columns"},
          {"reduce", Kind::Text, "What a pixel shows of its values: absmax or mean"},
          {"range", Kind::Text, "The magnitude of the darkest colours; by default the largest drawn"}};
}

Response heatmap_response(const Request& request, const Array& whole) {
  const Parameters& parameters = request.parameters;
  const Reduction reduction =
      parameters.choice("reduce", {"absmax", "mean"}) == "mean" ? Reduction::Mean : Reduction::Largest;
  const auto given_range = parameters.number("range");
  if (given_range && *given_range < 0) fail(Failure::BadRequest, "range is {}, but takes a magnitude", *given_range);
  std::size_t fold = 0;
  const Array array = requested_matrix(parameters, whole, fold);
  const GridSize matrix{array.shape[0], array.shape[1]};
  const GridSize picture = requested_size(parameters, matrix);
  const GridSize grid{std::min(picture.rows, matrix.rows), std::min(picture.columns, matrix.columns)};

  const std::vector<double> cells = reduce_to_cells(request.job, *array.values, matrix, grid, reduction);
  double largest = 0;
  for (const double value : cells)
    largest = std::abs(value) > largest && std::isfinite(value) ? std::abs(value) : largest;
  const double range = given_range.value_or(largest);
  return {.content_type = "image/png",
          .body = indexed_png(pixels_of(cells, grid, picture, range), picture.columns, palette()),
          .headers = {{"Heatmap-Min", fmt::format("{}", 0 - range)},
                      {"Heatmap-Max", fmt::format("{}", range)},
                      {"Heatmap-Rows", std::to_string(matrix.rows)},
                      {"Heatmap-Columns", std::to_string(matrix.columns)},
                      {"Heatmap-Fold", std::to_string(fold)}}};
}

}  // namespace weighbridge
