// The whole C++ API.
#pragma once

#include "weft/Array.h"
#include "weft/Device.h"
#include "weft/Executable.h"
#include "weft/Gradients.h"
#include "weft/Graph.h"
#include "weft/Library.h"
#include "weft/Onnx.h"
#include "weft/Ops.h"
#include "weft/Result.h"
#include "weft/Tune.h"
#include "weft/Verify.h"
