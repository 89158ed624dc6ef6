include "dialects/weft/BinaryOps.td"
include "dialects/weft/UnaryOps.td"
