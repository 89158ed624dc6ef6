// Sugiyama's method. An edge that passes a row has a cell there, as a box does, and the edges from
// one box share theirs.

#include "compiler/jit/explain/Diagram.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <cmath>

namespace weft {

static constexpr double margin = 16, cellGap = 24, leastRowGap = 18, mostRowGap = 90;

namespace {
struct Link {
  size_t cell;
  double weight;
};

struct Cell {
  size_t row = 0;
  double width = 0, x = 0;
  std::vector<Link> above = {}, below = {};
};

struct Row {
  /// From left to right.
  std::vector<size_t> cells;
  double top = 0, height = 0;
};

/// The first cells are the boxes.
class Grid {
public:
  explicit Grid(Diagram &diagram) : diagram(diagram) {}
  void assignRows();
  void addLanes();
  void order();
  void spread();
  void placeBoxes();
  void route();

private:
  void link(size_t upper, size_t lower, double weight);
  void sortBy(Row &row, std::vector<Link> Cell::*side);
  void settle(const Row &row, bool straightens);
  double arrival(size_t from, size_t box) const;

  Diagram &diagram;
  std::vector<Cell> cells;
  std::vector<Row> rows;
  /// For each box: itself, and then its edges' cell in each row below.
  std::vector<std::vector<size_t>> lanes;
};
} // namespace

void Grid::assignRows() {
  std::vector<std::vector<size_t>> targets(diagram.boxes.size());
  for (const Diagram::Edge &edge : diagram.edges)
    targets[edge.from].push_back(edge.to);
  for (const Diagram::Box &box : diagram.boxes)
    cells.push_back({.width = box.width});
  for (auto [cell, own] : llvm::zip_equal(cells, targets))
    for (size_t target : own)
      cells[target].row = std::max(cells[target].row, cell.row + 1);
  // Each box then sinks to its first reader, or else all of a network's weights would be on top.
  auto rowOf = [&](size_t cell) { return cells[cell].row; };
  for (size_t box = cells.size(); box-- > 0;)
    if (!targets[box].empty())
      cells[box].row = rowOf(std::ranges::min(targets[box], {}, rowOf)) - 1;
}

void Grid::link(size_t upper, size_t lower, double weight) {
  cells[upper].below.push_back({lower, weight});
  cells[lower].above.push_back({upper, weight});
}

void Grid::addLanes() {
  constexpr double withinLane = 2, atLaneEnd = 0.1;
  for (size_t box = 0; box < cells.size(); ++box)
    lanes.push_back({box});
  for (const Diagram::Edge &edge : diagram.edges) {
    std::vector<size_t> &lane = lanes[edge.from];
    size_t span = cells[edge.to].row - cells[edge.from].row;
    while (lane.size() < span) {
      cells.push_back({.row = cells[lane.back()].row + 1});
      link(lane.back(), cells.size() - 1, edge.weight * (lane.size() > 1 ? withinLane : atLaneEnd));
      lane.push_back(cells.size() - 1);
    }
    link(lane[span - 1], edge.to, edge.weight * (span > 1 ? atLaneEnd : 1));
  }
  for (auto [number, cell] : llvm::enumerate(cells)) {
    rows.resize(std::max(rows.size(), cell.row + 1));
    cell.x = static_cast<double>(rows[cell.row].cells.size());
    rows[cell.row].cells.push_back(number);
  }
}

/// Here `x` is a cell's rank in its row. One with no link on that side keeps its rank.
void Grid::sortBy(Row &row, std::vector<Link> Cell::*side) {
  std::vector<size_t> linked;
  for (size_t number : row.cells) {
    Cell &cell = cells[number];
    if ((cell.*side).empty())
      continue;
    cell.x = 0;
    for (const Link &link : cell.*side)
      cell.x += cells[link.cell].x / static_cast<double>((cell.*side).size());
    linked.push_back(number);
  }
  std::ranges::sort(linked, {}, [&](size_t number) { return std::pair(cells[number].x, number); });
  auto next = linked.begin();
  for (auto [rank, number] : llvm::enumerate(row.cells)) {
    if (!(cells[number].*side).empty())
      number = *next++;
    cells[number].x = static_cast<double>(rank);
  }
}

void Grid::order() {
  constexpr int sweeps = 4;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (Row &row : rows)
      sortBy(row, &Cell::above);
    for (Row &row : llvm::reverse(rows))
      sortBy(row, &Cell::below);
  }
}

/// Moves a row's cells as near to their neighbours as their order and widths allow. Cells that
/// would overlap move as one run.
void Grid::settle(const Row &row, bool straightens) {
  struct Run {
    double start() const { return moment / weight; }
    double moment, weight;
    size_t count;
  };
  std::vector<Run> runs;
  std::vector<double> offsets;
  double filled = 0;
  for (size_t number : row.cells) {
    const Cell &cell = cells[number];
    offsets.push_back(filled + cell.width / 2);
    filled += cell.width + cellGap;
    constexpr double inertia = 1e-6;
    Run run{inertia * (cell.x - offsets.back()), inertia, 1};
    for (const Link &link : llvm::concat<const Link>(cell.above, cell.below)) {
      // Least squares bend every edge a little. Least distances leave most of them vertical.
      double other = cells[link.cell].x;
      double weight = link.weight / (straightens ? std::max(std::abs(other - cell.x), 0.5) : 1);
      run.moment += weight * (other - offsets.back());
      run.weight += weight;
    }
    for (; !runs.empty() && runs.back().start() > run.start(); runs.pop_back())
      run = {run.moment + runs.back().moment, run.weight + runs.back().weight,
             run.count + runs.back().count};
    runs.push_back(run);
  }
  size_t rank = 0;
  for (const Run &run : runs)
    for (size_t end = rank + run.count; rank < end; ++rank)
      cells[row.cells[rank]].x = run.start() + offsets[rank];
}

void Grid::spread() {
  constexpr int roughSweeps = 10, sweeps = 200;
  for (int sweep = 0; sweep < sweeps; ++sweep)
    for (size_t step = 0; step < rows.size(); ++step)
      settle(rows[sweep % 2 ? rows.size() - 1 - step : step], sweep >= roughSweeps);
  double left = INFINITY;
  for (const Cell &cell : cells)
    left = std::min(left, cell.x - cell.width / 2);
  for (Cell &cell : cells) {
    cell.x += margin - left;
    diagram.width = std::max(diagram.width, cell.x + cell.width / 2 + margin);
  }
}

void Grid::placeBoxes() {
  for (auto [box, cell] : llvm::zip_first(diagram.boxes, cells))
    rows[cell.row].height = std::max(rows[cell.row].height, box.height);
  double y = 0;
  for (Row &row : rows) {
    // Edges that go far sideways need room to stay apart.
    double reach = 0;
    for (size_t number : row.cells)
      for (const Link &link : cells[number].above)
        reach = std::max(reach, std::abs(cells[link.cell].x - cells[number].x));
    row.top = y + std::min(leastRowGap + reach / 10, mostRowGap);
    y = row.top + row.height;
  }
  diagram.height = y + margin;
  for (auto [box, cell] : llvm::zip_first(diagram.boxes, cells))
    box.centre = {cell.x, rows[cell.row].top + rows[cell.row].height / 2};
}

/// Where the edge from a cell meets the top of a box: as straight below it as leaves room for the
/// edges on either side.
double Grid::arrival(size_t from, size_t box) const {
  const Cell &cell = cells[box];
  double count = static_cast<double>(cell.above.size()), x = cells[from].x;
  auto before = static_cast<double>(
      llvm::count_if(cell.above, [&](const Link &link) { return cells[link.cell].x < x; }));
  double step = std::min(cellGap / 2, cell.width / (count + 2));
  return std::clamp(x, cell.x - cell.width / 2 + step * (before + 1),
                    cell.x + cell.width / 2 - step * (count - before));
}

void Grid::route() {
  for (Diagram::Edge &edge : diagram.edges) {
    const Diagram::Box &from = diagram.boxes[edge.from], &to = diagram.boxes[edge.to];
    size_t span = cells[edge.to].row - cells[edge.from].row;
    for (size_t number : llvm::ArrayRef(lanes[edge.from]).take_front(span)) {
      const Row &row = rows[cells[number].row];
      edge.route.push_back({cells[number].x, row.top});
      edge.route.push_back({cells[number].x, row.top + row.height});
    }
    edge.route.front().y = from.centre.y + from.height / 2;
    double x = arrival(lanes[edge.from][span - 1], edge.to);
    edge.route.push_back({x, rows[cells[edge.to].row].top});
    edge.route.push_back({x, to.centre.y - to.height / 2});
  }
}

void Diagram::layOut() {
  Grid grid(*this);
  grid.assignRows();
  grid.addLanes();
  grid.order();
  grid.spread();
  grid.placeBoxes();
  grid.route();
}

} // namespace weft
