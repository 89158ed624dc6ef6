#include "Fuzzer.h"

void weft::test::read(std::string_view bytes) {
  if (Result<Graph> graph = Graph::parse(bytes); succeeds(graph)) {
    exercise(*graph);
    succeeds(vjp(*graph));
  }
}
