// Each dtype as an input, a constant and an output.

func.func @dtypes(
    %x_i1: tensor<3xi1> {weft.name = "x_i1"}, %x_i8: tensor<3xi8> {weft.name = "x_i8"},
    %x_i16: tensor<3xi16> {weft.name = "x_i16"}, %x_i32: tensor<3xi32> {weft.name = "x_i32"},
    %x_i64: tensor<3xi64> {weft.name = "x_i64"}, %x_ui8: tensor<3xui8> {weft.name = "x_ui8"},
    %x_ui16: tensor<3xui16> {weft.name = "x_ui16"},
    %x_ui32: tensor<3xui32> {weft.name = "x_ui32"},
    %x_ui64: tensor<3xui64> {weft.name = "x_ui64"}, %x_f16: tensor<3xf16> {weft.name = "x_f16"},
    %x_bf16: tensor<3xbf16> {weft.name = "x_bf16"}, %x_f32: tensor<3xf32> {weft.name = "x_f32"},
    %x_f64: tensor<3xf64> {weft.name = "x_f64"},
    %x_c64: tensor<3xcomplex<f32>> {weft.name = "x_c64"},
    %x_c128: tensor<3xcomplex<f64>> {weft.name = "x_c128"})
    -> (tensor<3xi1> {weft.name = "y_i1"}, tensor<3xi8> {weft.name = "y_i8"},
        tensor<3xi16> {weft.name = "y_i16"}, tensor<3xi32> {weft.name = "y_i32"},
        tensor<3xi64> {weft.name = "y_i64"}, tensor<3xui8> {weft.name = "y_ui8"},
        tensor<3xui16> {weft.name = "y_ui16"}, tensor<3xui32> {weft.name = "y_ui32"},
        tensor<3xui64> {weft.name = "y_ui64"}, tensor<3xf16> {weft.name = "y_f16"},
        tensor<3xbf16> {weft.name = "y_bf16"}, tensor<3xf32> {weft.name = "y_f32"},
        tensor<3xf64> {weft.name = "y_f64"}, tensor<3xcomplex<f32>> {weft.name = "y_c64"},
        tensor<3xcomplex<f64>> {weft.name = "y_c128"}) {
  %k_i1 = weft.constant dense<[true, false, false]> : tensor<3xi1>
  %y_i1 = weft.add %x_i1, %k_i1 : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
  %k_i8 = weft.constant dense<[-1, 2, 3]> : tensor<3xi8>
  %y_i8 = weft.add %x_i8, %k_i8 : (tensor<3xi8>, tensor<3xi8>) -> tensor<3xi8>
  %k_i16 = weft.constant dense<[-1, 2, 3]> : tensor<3xi16>
  %y_i16 = weft.add %x_i16, %k_i16 : (tensor<3xi16>, tensor<3xi16>) -> tensor<3xi16>
  %k_i32 = weft.constant dense<[-1, 2, 3]> : tensor<3xi32>
  %y_i32 = weft.add %x_i32, %k_i32 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  %k_i64 = weft.constant dense<[-1, 2, 3]> : tensor<3xi64>
  %y_i64 = weft.add %x_i64, %k_i64 : (tensor<3xi64>, tensor<3xi64>) -> tensor<3xi64>
  %k_ui8 = weft.constant dense<[1, 2, 3]> : tensor<3xui8>
  %y_ui8 = weft.add %x_ui8, %k_ui8 : (tensor<3xui8>, tensor<3xui8>) -> tensor<3xui8>
  %k_ui16 = weft.constant dense<[1, 2, 3]> : tensor<3xui16>
  %y_ui16 = weft.add %x_ui16, %k_ui16 : (tensor<3xui16>, tensor<3xui16>) -> tensor<3xui16>
  %k_ui32 = weft.constant dense<[1, 2, 3]> : tensor<3xui32>
  %y_ui32 = weft.add %x_ui32, %k_ui32 : (tensor<3xui32>, tensor<3xui32>) -> tensor<3xui32>
  %k_ui64 = weft.constant dense<[1, 2, 3]> : tensor<3xui64>
  %y_ui64 = weft.add %x_ui64, %k_ui64 : (tensor<3xui64>, tensor<3xui64>) -> tensor<3xui64>
  %k_f16 = weft.constant dense<[0.5, -2.0, 0.25]> : tensor<3xf16>
  %y_f16 = weft.add %x_f16, %k_f16 : (tensor<3xf16>, tensor<3xf16>) -> tensor<3xf16>
  %k_bf16 = weft.constant dense<[0.5, -2.0, 0.25]> : tensor<3xbf16>
  %y_bf16 = weft.add %x_bf16, %k_bf16 : (tensor<3xbf16>, tensor<3xbf16>) -> tensor<3xbf16>
  %k_f32 = weft.constant dense<[0.5, -2.0, 0.25]> : tensor<3xf32>
  %y_f32 = weft.add %x_f32, %k_f32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  %k_f64 = weft.constant dense<[0.5, -2.0, 0.25]> : tensor<3xf64>
  %y_f64 = weft.add %x_f64, %k_f64 : (tensor<3xf64>, tensor<3xf64>) -> tensor<3xf64>
  %k_c64 = weft.constant dense<[(0.5, 1.0), (-2.0, 0.0), (0.0, 0.25)]> : tensor<3xcomplex<f32>>
  %y_c64 = weft.add %x_c64, %k_c64
      : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
  %k_c128 = weft.constant dense<[(0.5, 1.0), (-2.0, 0.0), (0.0, 0.25)]> : tensor<3xcomplex<f64>>
  %y_c128 = weft.add %x_c128, %k_c128
      : (tensor<3xcomplex<f64>>, tensor<3xcomplex<f64>>) -> tensor<3xcomplex<f64>>

  return %y_i1, %y_i8, %y_i16, %y_i32, %y_i64, %y_ui8, %y_ui16, %y_ui32, %y_ui64, %y_f16, %y_bf16,
      %y_f32, %y_f64, %y_c64, %y_c128
      : tensor<3xi1>, tensor<3xi8>, tensor<3xi16>, tensor<3xi32>, tensor<3xi64>, tensor<3xui8>,
        tensor<3xui16>, tensor<3xui32>, tensor<3xui64>, tensor<3xf16>, tensor<3xbf16>,
        tensor<3xf32>, tensor<3xf64>, tensor<3xcomplex<f32>>, tensor<3xcomplex<f64>>
}
