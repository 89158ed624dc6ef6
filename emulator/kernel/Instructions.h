// The instructions that a compiled kernel calls out for.
#pragma once

#include "emulator/kernel/Thread.h"

namespace weft::emulator {

/// NVPTX's numbers.
enum class Space : uint32_t { Generic = 0, Global = 1, Shared = 3 };

enum class Access { Load, NonCoherentLoad, Store, Atomic };

/// Checks an access, and returns where its bytes are on the host. A store finds its value in the
/// thread's operands, and is complete on return.
using Accessor = void *(*)(Thread & thread, uint64_t address, uint64_t alignment, Space space);

/// Null unless `size` is 1, 2, 4, 8 or 16.
Accessor accessorFor(Access access, uint64_t size);

void copyAsync(Thread &thread, uint64_t to, uint64_t from, uint32_t sourceSize);
void commitCopies(Thread &thread);
/// Lands all but the newest `groupsLeft` groups, and none that is not committed.
void waitForCopies(Thread &thread, uint32_t groupsLeft);
/// Lands every copy, committed or not.
void waitForAllCopies(Thread &thread);

/// The first half of ldmatrix: each lane that names a row reads it into its operands.
void loadMatrixRow(Thread &thread, uint64_t address, uint32_t matrices);

extern const Meeting barrier, shuffleButterfly, distributeMatrices, mmaF16, mmaBf16, mmaTf32;

} // namespace weft::emulator
