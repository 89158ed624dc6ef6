// RUN: weft-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{'weft.name' is for ranked tensors, got 'f32'}}
func.func private @not_a_tensor(f32 {weft.name = "x"})

// -----

// expected-error @+1 {{'weft.name' must be a string that is not empty and has no NUL, got 1}}
func.func private @name_type(tensor<2x3xf32> {weft.name = 1})

// -----

// expected-error @+1 {{'weft.name' must be a string that is not empty and has no NUL}}
func.func private @name_empty(tensor<2x3xf32> {weft.name = ""})

// -----

// expected-error @+1 {{'weft.name' must be a string that is not empty and has no NUL}}
func.func private @name_nul(tensor<2x3xf32> {weft.name = "a\00b"})

// -----

// expected-error @+1 {{'weft.layout' must be a #weft.layout of 2 axes, got [1, 0]}}
func.func private @layout_type(tensor<2x3xf32> {weft.layout = [1, 0]})

// -----

// expected-error @+1 {{'weft.layout' must be a #weft.layout of 2 axes, got #weft.layout<[0]>}}
func.func private @layout_rank(tensor<2x3xf32> {weft.layout = #weft.layout<[0]>})

// -----

// expected-error @+1 {{a layout must name each axis once, got [1, 1]}}
func.func private @layout_axes(tensor<2x3xf32> {weft.layout = #weft.layout<[1, 1]>})

// -----

// expected-error @+1 {{'weft.sizes' must be a list of 2 strings, got ["N"]}}
func.func private @sizes_count(tensor<2x3xf32> {weft.sizes = ["N"]})

// -----

// expected-error @+1 {{'weft.sizes' must be a list of 2 strings, got [2, 3]}}
func.func private @sizes_type(tensor<2x3xf32> {weft.sizes = [2, 3]})

// -----

// expected-error @+1 {{'weft.order' is not an attribute of an argument}}
func.func private @unknown(tensor<2x3xf32> {weft.order = [1, 0]})

// -----

// expected-error @+1 {{'weft.sizes' is not an attribute of a result}}
func.func private @sizes_of_result() -> (tensor<?xf32> {weft.sizes = ["N"]})
