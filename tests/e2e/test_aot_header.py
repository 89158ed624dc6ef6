"""The header of a library: what it says, and that any names leave it valid C and C++."""

import os
import re

import pytest

from command_line import DTYPES, MASKED_SUM, CommandLine, copy_graph
from harness.library import PROGRAMS, build, compile_library, net, run

SYSTEM_HEADERS = "assert complex errno iso646 math signal stdbool stdio stdlib sys/stat unistd"
HOSTILE = [
    *[
        b"int",
        b"class",
        b"bool",
        b"errno",
        b"linux",
        b"NULL",
        b"I",
        b"int64_t",
        b"st_mtime",
        b"and",
    ],
    *[b"a.b", b"a/b", b"a_b", b"A_B", b"a_b_2", b"0", b"_", b"__", b"data", b"in", b"x" * 5000],
    *[b"*/ #error", b"/*", b"??/", b"end\\", b"line\\\nbreak", b"\xff\xfe", "\u202e名".encode()],
    *[b"{0}", b"$p", b'"', b"%s", b"m_inputs", b"int_"],
]


@pytest.fixture
def weft(weft_cli, tmp_path):
    return CommandLine(weft_cli, tmp_path)


def header_for(weft, model, *options, name="libm2"):
    compile_library(weft, model, "-o", f"{name}.so", "--target", "generic", *options)
    return (weft.folder / f"{name}.h").read_text("ascii")


def members(header):
    return re.findall(r"^  } (\w+);", header, re.MULTILINE)


def check_with_its_example(weft, header, main="", *inputs):
    """Compiles the header, twice over and after the system's, with the example in its comment."""
    example = "".join(re.findall(r"^ \*   (.*\n)", header.split("*/")[0], re.MULTILINE))
    assert "_run(" in example
    includes = "".join(f"#include <{name}.h>\n" for name in SYSTEM_HEADERS.split())
    source = weft.folder / weft.write("user.c", includes + header + header + example + main)
    for compiler, language in [("gcc", "c99"), ("clang-22", "gnu23"), ("g++", "c++11")]:
        flags = [f"-std={language}", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only"]
        run(compiler, *flags, "-D_GNU_SOURCE", source)
    return main and build(weft.folder / "user", source, *inputs)


def test_it_documents_the_model_and_its_example_runs(weft):
    header = header_for(weft, weft.write("net.onnx", net()))
    assert '/* "image": f32["batch", 3, "height", 12] */' in header
    assert '/* "features": f32[?, 32, ?, 8] */' in header
    main = """int main(int count, char **words) {
      static float image[3 * 9 * 12], gain;
      return example(image, &gain, 1, atoi(words[count - 1]));
    }"""
    program = check_with_its_example(weft, header, main, weft.folder / "libm2.so")
    run(program, 9)
    assert b"/body/conv" in run(program, 3, status=1)


def test_any_names_give_a_valid_header(weft):
    def quoted(name):
        return '"' + "".join(f"\\{byte:02X}" for byte in name) + '"'

    t = "tensor<?xf32>"
    inputs = [
        f"%x{i}: {t} {{weft.name = {quoted(name)}, weft.sizes = [{quoted(name)}]}}"
        for i, name in enumerate(HOSTILE)
    ]
    outputs = [f"{t} {{weft.name = {quoted(name)}}}" for name in HOSTILE]
    values = ", ".join(f"%x{i}" for i in range(len(HOSTILE)))
    graph = f"""func.func @"*/"({", ".join(inputs)}) -> ({", ".join(outputs)}) {{
      return {values} : {", ".join([t] * len(HOSTILE))}
    }}"""
    header = header_for(weft, weft.write("*?.mlir", graph), "--name", "m")
    named = dict(zip(HOSTILE * 2, members(header), strict=True))
    assert len(set(named.values())) == len(HOSTILE)
    some = [b"a_b", b"a_b_2", b"a.b", b"int_", b"int", b"0"]
    assert [named[name] for name in some] == ["a_b", "a_b_2", "a_b_3", "int_", "int_2", "output_0"]

    # This many tensors are listed in the arena, which must still be all that a call needs.
    main = f"""long allocations(void);
    int main(void) {{
      static float x[{len(HOSTILE)}], y[{len(HOSTILE)}];
      static m_inputs in;
      static m_outputs out;
      static m_run_options options;
      m_handle *handle;
      {
        "".join(
            f"x[{i}] = {i}; in.{a}.data = &x[{i}]; in.{a}.shape[0] = 1; out.{b}.data = &y[{i}];"
            for i, (a, b) in enumerate(
                zip(members(header), members(header)[len(HOSTILE) :], strict=False)
            )
        )
    }
      if (m_load(&handle, M_SIGNATURE, NULL) || m_plan(handle, &in, &out, &options.arena_bytes))
        return 1;
      options.arena = malloc(options.arena_bytes);
      long before = allocations();
      return m_run(handle, &in, &out, &options) || allocations() != before || y[30] != 30;
    }}"""
    inputs = PROGRAMS / "allocations.c", weft.folder / "libm2.so"
    run(check_with_its_example(weft, header, main, *inputs))


@pytest.mark.parametrize(
    ("name", "prefix"),
    [
        ("lib3d-net.v2", "model_3d_net_v2"),
        ("libweft_module", "model_weft_module"),
        ("lib", "model"),
        (os.fsdecode(b"a b*\\\n??\xff\"'$(x)"), "a_b_x"),
    ],
)
def test_any_file_name_gives_a_prefix(weft, name, prefix):
    header = header_for(weft, weft.write("copy.mlir", copy_graph("f32")), name=name)
    assert f"int {prefix}_run(" in header
    check_with_its_example(weft, header)
    assert "y: f32[]" in weft.succeeds(
        "run", f"{name}.so", "-i", weft.write("x.npy", DTYPES["f32"](1))
    )


def test_every_dtype_has_an_element_of_its_size(weft):
    types = [f"tensor<2x{dtype}>" for dtype in DTYPES]
    values = [f"%x{i}" for i in range(len(types))]
    graph = f"""func.func @f({", ".join(map(": ".join, zip(values, types, strict=True)))})
        -> ({", ".join(types)}) {{ return {", ".join(values)} : {", ".join(types)} }}"""
    header = header_for(weft, weft.write("all.mlir", graph))
    expected = "uint8_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t "
    expected += "uint16_t uint16_t float double float double"
    assert re.findall(r"^    (\w+) \*data;", header, re.MULTILINE) == expected.split()


def test_masks_layouts_and_inputs_that_decide_sizes_are_documented(weft):
    header = header_for(weft, weft.write("masked.mlir", MASKED_SUM))
    assert members(header) == ["a", "a_mask", "scale", "b", "b_mask", "sum", "sum_mask", "scaled"]
    assert header.count("True means valid") == 3
    check_with_its_example(weft, header)

    graph = """func.func @f(%x: tensor<2x3xf32> {weft.layout = #weft.layout<[1, 0]>},
                            %n: tensor<1xi64>) -> tensor<?xi64> {
      %size = weft.item %n[0] : tensor<1xi64> -> index
      %y = weft.iota sizes = [%size] axis = 0 : (index) -> tensor<?xi64>
      return %y : tensor<?xi64>
    }"""
    header = header_for(weft, weft.write("count.mlir", graph))
    assert "f32[2, 3]\n   * Its axes lie in memory in the order [1, 0]" in header
    assert "i64[1]\n   * Its values decide sizes" in header
    main = """int main(void) {
      static const float x[6] = {0};
      static const int64_t n = 5;
      return example(x, &n) + 2 * example(x, NULL);
    }"""
    program = check_with_its_example(weft, header, main, weft.folder / "libm2.so")
    assert b"input 'input1': expected data" in run(program, status=2)


def test_a_model_with_no_inputs(weft):
    graph = """func.func @f() -> tensor<3xi64> {
      %y = weft.iota sizes = [3] axis = 0 : () -> tensor<3xi64>
      return %y : tensor<3xi64>
    }"""
    header = header_for(weft, weft.write("none.mlir", graph))
    main = "int main(void) { return example(); }"
    run(check_with_its_example(weft, header, main, weft.folder / "libm2.so"))
