// From MODEL and the options to one graph.
#pragma once

#include "Commands.h"
#include "weft/Graph.h"

#include <map>

namespace weft::cli {

/// The -i arguments, of which some may have been read to choose the graph.
struct InputFiles {
  struct Read {
    std::string path;
    Array array;
  };
  /// By the input's name.
  std::map<std::string, Read> read;
  std::vector<std::string> unread;
};

struct Model {
  Graph graph;
  InputFiles inputs;
};

Model loadModel(const Options &options);

} // namespace weft::cli
