// Every elementwise op. Each output has a row for each op before it.
!f = tensor<1x4xf32>
!i = tensor<1x4xi32>
!b = tensor<1x4xi1>
!m = !weft.masked<1x4xf32>

func.func @elementwise(
    %x: !f {weft.name = "x"}, %y: !f {weft.name = "y"}, %p: !f {weft.name = "p"},
    %i: !i {weft.name = "i"}, %j: !i {weft.name = "j"}, %a: !m {weft.name = "a"},
    %b: !m {weft.name = "b"})
    -> (tensor<38x4xf32> {weft.name = "unary"}, tensor<11x4xf32> {weft.name = "of_positive"},
        tensor<17x4xf32> {weft.name = "binary"}, tensor<8x4xi1> {weft.name = "tests"},
        tensor<6x4xi32> {weft.name = "bits"}, tensor<7x4xf32> {weft.name = "options"},
        !weft.masked<3x4xf32> {weft.name = "masks"}) {
  %neg = weft.neg %x : (!f) -> !f
  %positive = weft.positive %x : (!f) -> !f
  %abs = weft.abs %x : (!f) -> !f
  %sign = weft.sign %x : (!f) -> !f
  %sgn = weft.sgn %x : (!f) -> !f
  %angle = weft.angle %x : (!f) -> !f
  %conj_physical = weft.conj_physical %x : (!f) -> !f
  %floor = weft.floor %x : (!f) -> !f
  %ceil = weft.ceil %x : (!f) -> !f
  %trunc = weft.trunc %x : (!f) -> !f
  %round = weft.round %x : (!f) -> !f
  %frac = weft.frac %x : (!f) -> !f
  %square = weft.square %x : (!f) -> !f
  %reciprocal = weft.reciprocal %x : (!f) -> !f
  %deg2rad = weft.deg2rad %x : (!f) -> !f
  %rad2deg = weft.rad2deg %x : (!f) -> !f
  %exp = weft.exp %x : (!f) -> !f
  %exp2 = weft.exp2 %x : (!f) -> !f
  %expm1 = weft.expm1 %x : (!f) -> !f
  %sigmoid = weft.sigmoid %x : (!f) -> !f
  %log1p = weft.log1p %x : (!f) -> !f
  %sin = weft.sin %x : (!f) -> !f
  %cos = weft.cos %x : (!f) -> !f
  %tan = weft.tan %x : (!f) -> !f
  %sinc = weft.sinc %x : (!f) -> !f
  %asin = weft.asin %x : (!f) -> !f
  %acos = weft.acos %x : (!f) -> !f
  %atan = weft.atan %x : (!f) -> !f
  %sinh = weft.sinh %x : (!f) -> !f
  %cosh = weft.cosh %x : (!f) -> !f
  %tanh = weft.tanh %x : (!f) -> !f
  %asinh = weft.asinh %x : (!f) -> !f
  %atanh = weft.atanh %x : (!f) -> !f
  %erf = weft.erf %x : (!f) -> !f
  %erfc = weft.erfc %x : (!f) -> !f
  %erfinv = weft.erfinv %x : (!f) -> !f
  %i0 = weft.i0 %x : (!f) -> !f
  %i1 = weft.i1 %x : (!f) -> !f
  %unary = weft.concat %neg, %positive, %abs, %sign, %sgn, %angle, %conj_physical, %floor, %ceil,
      %trunc, %round, %frac, %square, %reciprocal, %deg2rad, %rad2deg, %exp, %exp2, %expm1,
      %sigmoid, %log1p, %sin, %cos, %tan, %sinc, %asin, %acos, %atan, %sinh, %cosh, %tanh, %asinh,
      %atanh, %erf, %erfc, %erfinv, %i0, %i1 axis = 0
      : (!f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f,
         !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f) -> tensor<38x4xf32>

  %sqrt = weft.sqrt %p : (!f) -> !f
  %rsqrt = weft.rsqrt %p : (!f) -> !f
  %log = weft.log %p : (!f) -> !f
  %log2 = weft.log2 %p : (!f) -> !f
  %log10 = weft.log10 %p : (!f) -> !f
  %logit = weft.logit %p : (!f) -> !f
  %lgamma = weft.lgamma %p : (!f) -> !f
  %digamma = weft.digamma %p : (!f) -> !f
  %polygamma = weft.polygamma %p : (!f) -> !f
  %acosh = weft.acosh %rsqrt : (!f) -> !f
  %pow = weft.pow %p, %x : (!f, !f) -> !f
  %of_positive = weft.concat %sqrt, %rsqrt, %log, %log2, %log10, %logit, %lgamma, %digamma,
      %polygamma, %acosh, %pow axis = 0
      : (!f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f) -> tensor<11x4xf32>

  %add = weft.add %x, %y : (!f, !f) -> !f
  %sub = weft.sub %x, %y : (!f, !f) -> !f
  %mul = weft.mul %x, %y : (!f, !f) -> !f
  %div = weft.div %x, %y : (!f, !f) -> !f
  %trunc_divide = weft.trunc_divide %x, %y : (!f, !f) -> !f
  %floor_divide = weft.floor_divide %x, %y : (!f, !f) -> !f
  %fmod = weft.fmod %x, %y : (!f, !f) -> !f
  %remainder = weft.remainder %x, %y : (!f, !f) -> !f
  %atan2 = weft.atan2 %x, %y : (!f, !f) -> !f
  %logaddexp = weft.logaddexp %x, %y : (!f, !f) -> !f
  %logaddexp2 = weft.logaddexp2 %x, %y : (!f, !f) -> !f
  %nextafter = weft.nextafter %x, %y : (!f, !f) -> !f
  %maximum = weft.maximum %x, %y : (!f, !f) -> !f
  %minimum = weft.minimum %x, %y : (!f, !f) -> !f
  %fmax = weft.fmax %x, %y : (!f, !f) -> !f
  %fmin = weft.fmin %x, %y : (!f, !f) -> !f
  %clamp = weft.clamp %x, %y, %p : (!f, !f, !f) -> !f
  %binary = weft.concat %add, %sub, %mul, %div, %trunc_divide, %floor_divide, %fmod, %remainder,
      %atan2, %logaddexp, %logaddexp2, %nextafter, %maximum, %minimum, %fmax, %fmin, %clamp axis = 0
      : (!f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f, !f) -> tensor<17x4xf32>

  %eq = weft.eq %x, %y : (!f, !f) -> !b
  %ne = weft.ne %x, %y : (!f, !f) -> !b
  %lt = weft.lt %x, %y : (!f, !f) -> !b
  %le = weft.le %x, %y : (!f, !f) -> !b
  %gt = weft.gt %x, %y : (!f, !f) -> !b
  %ge = weft.ge %x, %y : (!f, !f) -> !b
  %signbit = weft.signbit %x : (!f) -> !b
  %isnan = weft.isnan %x : (!f) -> !b
  %tests = weft.concat %eq, %ne, %lt, %le, %gt, %ge, %signbit, %isnan axis = 0
      : (!b, !b, !b, !b, !b, !b, !b, !b) -> tensor<8x4xi1>

  %bitwise_not = weft.bitwise_not %i : (!i) -> !i
  %bitwise_and = weft.bitwise_and %i, %j : (!i, !i) -> !i
  %bitwise_or = weft.bitwise_or %i, %j : (!i, !i) -> !i
  %bitwise_xor = weft.bitwise_xor %i, %j : (!i, !i) -> !i
  %bitwise_left_shift = weft.bitwise_left_shift %i, %j : (!i, !i) -> !i
  %bitwise_right_shift = weft.bitwise_right_shift %i, %j : (!i, !i) -> !i
  %bits = weft.concat %bitwise_not, %bitwise_and, %bitwise_or, %bitwise_xor, %bitwise_left_shift,
      %bitwise_right_shift axis = 0
      : (!i, !i, !i, !i, !i, !i) -> tensor<6x4xi32>

  %odd = weft.constant dense<[[0x7FC00000, 0x7F800000, 0xFF800000, 1.5]]> : !f
  %finite = weft.nan_to_num %odd nan = -1 posinf = 1.0e3 neginf = -1.0e3 : (!f) -> !f
  %tenths = weft.round %x decimals = 1 : (!f) -> !f
  %clamped = weft.logit %p eps = 0.25 : (!f) -> !f
  %second = weft.polygamma %p order = 2 : (!f) -> !f
  %plus_twice = weft.add %x, %y alpha = 2 : (!f, !f) -> !f
  %less_half = weft.sub %x, %y alpha = 0.5 : (!f, !f) -> !f
  %where = weft.where %lt, %x, %y : (!b, !f, !f) -> !f
  %options = weft.concat %finite, %tenths, %clamped, %second, %plus_twice, %less_half, %where
      axis = 0
      : (!f, !f, !f, !f, !f, !f, !f) -> tensor<7x4xf32>

  %same = weft.add %a, %a masks = same : (!m, !m) -> !m
  %both = weft.mul %a, %b masks = intersection : (!m, !m) -> !m
  %either = weft.sub %a, %b masks = union : (!m, !m) -> !m
  %masks = weft.concat %same, %both, %either axis = 0 : (!m, !m, !m) -> !weft.masked<3x4xf32>

  return %unary, %of_positive, %binary, %tests, %bits, %options, %masks
      : tensor<38x4xf32>, tensor<11x4xf32>, tensor<17x4xf32>, tensor<8x4xi1>, tensor<6x4xi32>,
        tensor<7x4xf32>, !weft.masked<3x4xf32>
}
