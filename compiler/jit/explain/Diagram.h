// Places the boxes of an acyclic graph in rows, from top to bottom, and finds ways for its edges.
#pragma once

#include <cstddef>
#include <vector>

namespace weft {

struct Diagram {
  struct Point {
    double x = 0, y = 0;
  };
  struct Box {
    double width, height;
    Point centre = {};
  };
  struct Edge {
    /// Places in `boxes`. `from` is the lesser.
    size_t from, to;
    /// How much it matters that the edge is vertical.
    double weight = 1;
    /// From the bottom of one box to the top of the other. It is vertical within a row, and moves
    /// sideways only between rows, so it meets no box.
    std::vector<Point> route = {};
  };

  /// Sets the centres, the routes and the size.
  void layOut();

  std::vector<Box> boxes;
  std::vector<Edge> edges;
  double width = 0, height = 0;
};

} // namespace weft
