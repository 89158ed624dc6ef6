// OnnxModel: its inputs, and its graphs for bindings. tests/e2e has the ops and the bad files.
#include "Harness.h"

#include <protozero/pbf_writer.hpp>

#include <filesystem>
#include <fstream>

namespace weft::test {
namespace {

using protozero::pbf_writer;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::StartsWith;

void addInput(pbf_writer &graph, const char *name, int type, const List<Dim> &dims) {
  pbf_writer info(graph, 11);
  info.add_string(1, name);
  pbf_writer anyType(info, 2), tensorType(anyType, 1);
  tensorType.add_int32(1, type);
  pbf_writer shape(tensorType, 2);
  for (const Dim &dim : dims)
    if (pbf_writer dimension(shape, 1); dim.name.empty())
      dimension.add_int64(1, dim.size);
    else
      dimension.add_string(2, dim.name);
}

/// y = ReduceSum(x: f32[batch, 2], axes: i64[1]).
std::string sumModel() {
  std::string bytes;
  pbf_writer model(bytes);
  pbf_writer(model, 8).add_int64(2, 18);
  pbf_writer graph(model, 7);
  addInput(graph, "x", 1, {"batch", 2});
  addInput(graph, "axes", 7, {1});
  pbf_writer(graph, 12).add_string(1, "y");
  pbf_writer node(graph, 1);
  for (auto [field, text] :
       {std::pair(1, "x"), {1, "axes"}, {2, "y"}, {3, "sum"}, {4, "ReduceSum"}})
    node.add_string(field, text);
  node.commit();
  graph.commit();
  return bytes;
}

class Onnx : public testing::Test {
protected:
  OnnxModel model = valueOf(OnnxModel::parse(sumModel(), "sum.onnx"));
  Array x = arrayOf({3, 2}, {1, 2, 3, 4, 5, 6}), row = arrayOf({1, 2}, {1, 2});
  Array down = arrayOf<int64_t>({1}, {0}), across = arrayOf<int64_t>({1}, {1});
};

TEST_F(Onnx, ListsItsInputsAndWhatItNeeds) {
  ASSERT_EQ(model.inputs().size(), 2);
  EXPECT_EQ(model.inputs()[0].shape.value()[0].name, "batch");
  EXPECT_EQ(model.inputs()[1].dtype, DType::I64);
  EXPECT_THAT(valueOf(model.needs({})).values, ElementsAre("axes"));
  EXPECT_THAT(valueOf(model.needs({})).sizes, IsEmpty());
  EXPECT_THAT(valueOf(model.needs({.values = {{"axes", down}}})).values, IsEmpty());
}

TEST_F(Onnx, ABoundValueIsNoInputAndABoundSizeIsChecked) {
  Executable sum = valueOf(compile(valueOf(model.graph({{{"batch", 3}}, {{"axes", down}}}))));
  EXPECT_THAT(elementsOf(valueOf(sum.run({x}))[0]), ElementsAre(9, 12));
  EXPECT_THAT(errorOf(sum.run({x, across})), HasSubstr("expected 1 input"));
  EXPECT_THAT(errorOf(sum.run({row})), HasSubstr("input 'x'"));
}

TEST_F(Onnx, SpecialisesForNoMoreThanItMust) {
  auto [graph, bindings] = valueOf(model.specialize({x, across}, {}));
  EXPECT_THAT(bindings.sizes, IsEmpty());
  EXPECT_THAT(bindings.values, ElementsAre(Key("axes")));
  EXPECT_THAT(elementsOf(valueOf(valueOf(compile(graph)).run({row}))[0]), ElementsAre(3));
  EXPECT_TRUE(model.fits({row, across}, bindings));
  EXPECT_FALSE(model.fits({x, down}, bindings));
  EXPECT_FALSE(model.fits({x}, bindings));
  EXPECT_FALSE(model.fits({row, across}, {.sizes = {{"batch", 3}}}));
}

TEST_F(Onnx, RefusesBindingsThatDoNotFit) {
  EXPECT_EQ(errorOf(model.graph({.values = {{"axis", down}}})),
            "sum.onnx: the model has no input named 'axis'");
  EXPECT_THAT(errorOf(model.graph({.values = {{"axes", x}}})),
              HasSubstr("input 'axes': expected i64 [1], got f32 [3, 2]"));
  EXPECT_THAT(errorOf(model.specialize({x, across}, {.values = {{"axes", down}}})),
              HasSubstr("input 'axes' differs from the value that is bound to it"));
  EXPECT_THAT(errorOf(model.specialize({x, across}, {.sizes = {{"batch", 1}}})),
              HasSubstr("the size 'batch' must be 1, got 3"));
  EXPECT_THAT(errorOf(model.specialize({x}, {})), HasSubstr("expected 2 inputs, got 1"));
}

TEST_F(Onnx, GraphLoadSaysWhatMustBeBound) {
  std::string folder = testing::TempDir() + "weft-XXXXXX";
  ASSERT_TRUE(mkdtemp(folder.data()));
  std::ofstream(folder + "/sum.ONNX", std::ios::binary) << sumModel();
  EXPECT_THAT(errorOf(Graph::load(folder + "/sum.ONNX")),
              AllOf(StartsWith(folder), HasSubstr("the value of input 'axes'"),
                    HasSubstr("node 'sum' (ReduceSum)"), HasSubstr("OnnxModel")));
  std::filesystem::remove_all(folder);
}

} // namespace
} // namespace weft::test
