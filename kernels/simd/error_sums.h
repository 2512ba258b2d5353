#pragma once

#include "kernels/comparison.h"
#include "kernels/simd/simd.h"

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

// The running sums of a comparison, for a kernel that has both sides in registers. Pad both sides with zeros.
template <class T>
class ErrorAccumulator {
 public:
  void add(Batch<T> a, Batch<T> b) {
    const Batch<T> error = a - b;
    a_squares_ = multiply_add(a, a, a_squares_);
    b_squares_ = multiply_add(b, b, b_squares_);
    products_ = multiply_add(a, b, products_);
    error_squares_ = multiply_add(error, error, error_squares_);
    max_error_ = xsimd::max(max_error_, xsimd::abs(error));
    changed_ = count_where(changed_, xsimd::abs(error) > Batch<T>(T{0}));
  }

  // Adds the sums to `out`, which starts as ErrorSums{}, and starts afresh. Float32 sums keep their accuracy when this
  // is called at least every kTileValues values; Comparison::add_quick then says whether they can be trusted.
  void move_into(ErrorSums& out) {
    out.a_squares += lane_sum(a_squares_);
    out.b_squares += lane_sum(b_squares_);
    out.products += lane_sum(products_);
    out.error_squares += lane_sum(error_squares_);
    const double largest = highest_lane(max_error_);
    out.max_error = largest > out.max_error ? largest : out.max_error;
    out.changed += static_cast<std::uint32_t>(lane_sum(changed_));
    *this = ErrorAccumulator();
  }

 private:
  Batch<T> a_squares_ = Batch<T>(T{0});
  Batch<T> b_squares_ = Batch<T>(T{0});
  Batch<T> products_ = Batch<T>(T{0});
  Batch<T> error_squares_ = Batch<T>(T{0});
  Batch<T> max_error_ = Batch<T>(T{0});
  Ints changed_ = Ints(0);
};

// Calls visit(batch of a, batch of b, position), the last batches filled up with zeros. Returns how many lanes that
// took.
template <class T, class Visit>
inline std::size_t for_each_batch_of_both(const T* a, const T* b, std::size_t count, const Visit& visit) {
  constexpr std::size_t kSize = Batch<T>::size;
  std::size_t done = 0;
  for (; done + kSize <= count; done += kSize) visit(load<T>(a + done), load<T>(b + done), done);
  if (done == count) return 0;
  visit(load_first(a + done, count - done, T{0}), load_first(b + done, count - done, T{0}), done);
  return done + kSize - count;
}

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
