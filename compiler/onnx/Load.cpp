#include "compiler/onnx/Proto.h"
#include "weft/Onnx.h"

namespace weft {

Result<Graph> Graph::load(const std::string &path) {
  if (OnnxModel::hasExtension(path)) {
    Result<OnnxModel> model = OnnxModel::load(path);
    return model ? model->graph() : model.error();
  }
  auto file = onnx::readFile(path);
  if (!file)
    return Error{path + ": cannot read the graph: " + file.getError().message()};
  return parse((*file)->getBuffer(), path);
}

} // namespace weft
