#pragma once

#include "kernels/simd/simd.h"

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

// Terms go by turns into two chains, so that an addition need not wait for the one before. A loop should add
// two at a time: else the turns cost copies.
template <class T>
class RunningSum {
 public:
  void add(Batch<T> term) { turn(next_ + term); }
  void add_product(Batch<T> a, Batch<T> b) { turn(multiply_add(a, b, next_)); }
  Batch<T> lanes() const { return next_ + last_; }
  T total() const { return lane_sum(lanes()); }

 private:
  void turn(Batch<T> sum) {
    next_ = last_;
    last_ = sum;
  }

  Batch<T> next_ = Batch<T>(T{0});
  Batch<T> last_ = Batch<T>(T{0});
};

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
