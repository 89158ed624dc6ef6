#include "Fuzzer.h"

void weft::test::read(std::string_view bytes) {
  Result<OnnxModel> model = OnnxModel::parse(bytes);
  if (!succeeds(model))
    return;
  if (Result<Graph> graph = model->graph(); succeeds(graph))
    exercise(*graph);
}
