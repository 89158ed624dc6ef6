#include "compiler/support/Files.h"
#include "weft/Onnx.h"

namespace weft {

Result<Graph> Graph::load(const std::string &path) {
  if (OnnxModel::hasExtension(path)) {
    Result<OnnxModel> model = OnnxModel::load(path);
    Result<Graph> graph = model ? model->graph() : model.error();
    if (model && !graph && model->needs({}))
      return Error{graph.error().message + ", through OnnxModel"};
    return graph;
  }
  auto file = readFile(path);
  if (!file)
    return Error{path + ": cannot read the graph: " + file.error().message, file.error().kind};
  return parse((*file)->getBuffer(), path);
}

} // namespace weft
