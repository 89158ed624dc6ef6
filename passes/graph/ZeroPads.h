// The pad that a conv's own padding becomes.
#pragma once

#include "dialects/weft/Ops.h"

namespace weft::ir {

/// Whether `pad`, the input of `conv`, puts zeros along the spatial axes and does nothing else.
inline bool isSpatialZeroPad(PadOp pad, PackedConvOp conv) {
  auto sparesOthers = [&](llvm::ArrayRef<int64_t> amounts) {
    return llvm::count(amounts.take_front(conv.channelAxis() + 1), 0) == conv.channelAxis() + 1;
  };
  return pad.getMode() == PadMode::Constant && !pad.getValue() &&
         sparesOthers(pad.getStaticLow()) && sparesOthers(pad.getStaticHigh());
}

inline Indices lowsOf(PadOp pad, Shapes &shapes) {
  return shapes.mixed(pad.getStaticLow(), pad.getLow());
}

} // namespace weft::ir
