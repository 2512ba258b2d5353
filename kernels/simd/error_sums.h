#pragma once

#include "kernels/comparison.h"
#include "kernels/simd/running_sum.h"

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

// The running sums of a comparison, for a kernel that has both sides in registers. Pad both sides with zeros.
template <class T>
class ErrorAccumulator {
 public:
  void add(Batch<T> a, Batch<T> b) {
    const Batch<T> error = a - b;
    a_squares_.add_product(a, a);
    b_squares_.add_product(b, b);
    products_.add_product(a, b);
    error_squares_.add_product(error, error);
    max_error_ = xsimd::max(max_error_, xsimd::abs(error));
    changed_ = count_where(changed_, xsimd::abs(error) > Batch<T>(T{0}));
  }

  // Adds the sums to `out`, which starts as ErrorSums{}, and starts afresh. Float32 sums keep their accuracy when this
  // is called at least every kTileValues values; ErrorSums::is_sound then says whether they can be trusted.
  void move_into(ErrorSums& out) {
    out.a_squares += a_squares_.total();
    out.b_squares += b_squares_.total();
    out.products += products_.total();
    out.error_squares += error_squares_.total();
    const double largest = highest_lane(max_error_);
    out.max_error = largest > out.max_error ? largest : out.max_error;
    out.changed += static_cast<std::uint32_t>(lane_sum(changed_));
    *this = ErrorAccumulator();
  }

 private:
  RunningSum<T> a_squares_;
  RunningSum<T> b_squares_;
  RunningSum<T> products_;
  RunningSum<T> error_squares_;
  Batch<T> max_error_ = Batch<T>(T{0});
  Ints changed_ = Ints(0);
};

// Calls visit(batch of a, batch of b), the last batches filled up with zeros. Returns how many lanes that
// took.
template <class T, class Visit>
inline std::size_t for_each_batch_of_both(const T* a, const T* b, std::size_t count, const Visit& visit) {
  constexpr std::size_t kSize = Batch<T>::size;
  std::size_t done = 0;
  for (; done + 2 * kSize <= count; done += 2 * kSize) {
    visit(load<T>(a + done), load<T>(b + done));
    visit(load<T>(a + done + kSize), load<T>(b + done + kSize));
  }
  for (; done < count; done += kSize)
    visit(load_first(a + done, count - done, T{0}), load_first(b + done, count - done, T{0}));
  return done - count;
}

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
