// What the lanes of a warp compute together. The fragment layouts are those of the PTX ISA, in
// which lane l is thread l % 4 of group l / 4.

#include "emulator/kernel/Instructions.h"

#include <bit>

namespace weft::emulator {
namespace {

void shuffle(Thread *lanes) {
  for (uint32_t lane = 0; lane < warpSize; ++lane) {
    const uint32_t *operands = lanes[lane].registers.operands; // Mask, value, distance, bounds.
    uint32_t segment = (operands[3] >> 8) % warpSize;
    uint32_t last = (lane & segment) | (operands[3] % warpSize & ~segment);
    uint32_t source = lane ^ operands[2] % warpSize;
    lanes[lane].registers.results[0] = lanes[source <= last ? source : lane].registers.operands[1];
  }
}

/// Lane 8m + r has read row r of matrix m, which goes to group r.
void distribute(Thread *lanes) {
  for (uint32_t lane = 0; lane < warpSize; ++lane)
    for (uint32_t matrix = 0; matrix < 4; ++matrix)
      lanes[lane].registers.results[matrix] =
          lanes[8 * matrix + lane / 4].registers.operands[lane % 4];
}

// Each gives element `index` of a register. The first is in the low bits.
float f16Element(uint32_t word, int index) {
  uint32_t bits = word >> 16 * index, magnitude = bits & 0x7FFF;
  float value = magnitude >= 0x7C00 ? std::bit_cast<float>(magnitude << 13 | 0x7F800000)
                                    : std::bit_cast<float>(magnitude << 13) * 0x1p112F;
  return std::bit_cast<float>(std::bit_cast<uint32_t>(value) | (bits & 0x8000) << 16);
}
float bf16Element(uint32_t word, int index) {
  return std::bit_cast<float>(word >> 16 * index << 16);
}
float tf32Element(uint32_t word, int) { return std::bit_cast<float>(word & ~0x1FFFU); }

/// The ISA leaves the rounding open. Tensor cores are known to truncate, which is also the worse
/// case for a tolerance.
float truncate(double sum) {
  constexpr uint64_t excessBits = (1 << 29) - 1;
  return float(std::bit_cast<double>(std::bit_cast<uint64_t>(sum) & ~excessBits));
}

/// The operands are four registers of A (16 x depth), two of B (depth x 8) and four of C (16 x 8).
template <int depth, float (*element)(uint32_t, int)>
void multiply(Thread *lanes) {
  constexpr int perWord = depth / 8;
  double a[16][depth], b[depth][8], sums[16][8];
  for (uint32_t lane = 0; lane < warpSize; ++lane) {
    const uint32_t *operands = lanes[lane].registers.operands;
    uint32_t group = lane / 4, member = lane % 4;
    for (int half = 0; half < 2; ++half)
      for (int i = 0; i < perWord; ++i) {
        uint32_t k = half * depth / 2 + member * perWord + i;
        a[group][k] = element(operands[2 * half], i);
        a[group + 8][k] = element(operands[2 * half + 1], i);
        b[k][group] = element(operands[4 + half], i);
      }
    for (int i = 0; i < 4; ++i)
      sums[group + i / 2 * 8][2 * member + i % 2] = std::bit_cast<float>(operands[6 + i]);
  }
  for (int m = 0; m < 16; ++m)
    for (int k = 0; k < depth; ++k)
      for (int n = 0; n < 8; ++n)
        sums[m][n] += a[m][k] * b[k][n];
  for (uint32_t lane = 0; lane < warpSize; ++lane)
    for (int i = 0; i < 4; ++i)
      lanes[lane].registers.results[i] =
          std::bit_cast<uint32_t>(truncate(sums[lane / 4 + i / 2 * 8][lane % 4 * 2 + i % 2]));
}

} // namespace

const Meeting barrier = {"barrier", nullptr};
const Meeting shuffleButterfly = {"shfl.sync", shuffle};
const Meeting distributeMatrices = {"ldmatrix", distribute};
const Meeting mmaF16 = {"mma.sync", multiply<16, f16Element>};
const Meeting mmaBf16 = {"mma.sync", multiply<16, bf16Element>};
const Meeting mmaTf32 = {"mma.sync", multiply<8, tf32Element>};

} // namespace weft::emulator
