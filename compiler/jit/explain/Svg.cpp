#include "compiler/jit/explain/Diagram.h"
#include "compiler/jit/explain/Outline.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Unicode.h"

using llvm::formatv;
using llvm::StringRef;

namespace weft {

/// Nothing here can measure text, so the font is one in which every column is about 0.6 em.
static constexpr double columnWidth = 7.3, lineHeight = 16, padding = 8, arrowLength = 6;

static constexpr llvm::StringLiteral preamble = R"(<style>
text { font: 12px "DejaVu Sans Mono", Menlo, Consolas, monospace; text-anchor: middle; fill: #1c2430 }
.heading { font-weight: bold }
.tensor text { fill: #4a5565 }
.tensor rect { fill: none }
.kernel rect { fill: #e3eefc; stroke: #3567a8 }
.set-up rect { fill: #f5f5f5; stroke: #8a8a8a; stroke-dasharray: 4 3 }
.copy rect { fill: #fdeedb; stroke: #c2701b; stroke-width: 2 }
.input rect { fill: #e4f5e6; stroke: #3c8a4a }
.output rect { fill: #f3e6f8; stroke: #84489e }
.edge { fill: none; stroke: #6b7686; stroke-width: 1.2 }
</style>
<marker id="arrow" viewBox="0 -3 6 6" markerWidth="6" markerHeight="6" markerUnits="userSpaceOnUse"
 refX="0" refY="0" orient="90"><path d="M0 -3L6 0L0 3z" fill="#6b7686"/></marker>
<rect width="100%" height="100%" fill="white"/>
)";

/// With U+FFFD for each byte that is not UTF-8, and for what XML forbids or a reader cannot see.
static std::string printable(StringRef text) {
  std::string clean;
  while (!text.empty()) {
    const llvm::UTF8 *next = text.bytes_begin();
    llvm::UTF32 code = 0;
    bool isValid = llvm::convertUTF8Sequence(&next, text.bytes_end(), &code,
                                             llvm::strictConversion) == llvm::conversionOK;
    size_t length = isValid ? next - text.bytes_begin() : 1;
    bool isShown = isValid && llvm::sys::unicode::isPrintable(static_cast<int>(code));
    clean += isShown ? text.take_front(length) : "\uFFFD";
    text = text.drop_front(length);
  }
  return clean;
}

static std::string escape(StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream stream(escaped);
  llvm::printHTMLEscaped(printable(text), stream);
  return escaped;
}

static std::vector<std::string> wrap(llvm::ArrayRef<std::string> names) {
  constexpr size_t columns = 30;
  std::vector<std::string> lines;
  for (const std::string &name : names) {
    if (!lines.empty())
      lines.back() += ",";
    if (lines.empty() || lines.back().size() + name.size() >= columns)
      lines.push_back(name);
    else
      lines.back() += " " + name;
  }
  return lines;
}

namespace {
/// A box, or else a tensor's label, which takes a box's place so that nothing crosses it.
struct Figure {
  bool isLabel() const { return style == "tensor"; }

  StringRef style;
  /// A box's first is its heading.
  std::vector<std::string> lines;
  llvm::ArrayRef<std::string> tooltip = {};
};

class Picture {
public:
  explicit Picture(const Outline &outline);
  std::string svg() const;

private:
  size_t add(Figure figure);
  void connect(size_t from, size_t to);
  void addLabel(size_t writer, size_t tensor);
  void drawEdge(llvm::raw_ostream &stream, const Diagram::Edge &edge) const;

  const Outline &outline;
  std::vector<Figure> figures;
  Diagram diagram;
  /// The figure of each tensor.
  llvm::DenseMap<size_t, size_t> labels;
};
} // namespace

size_t Picture::add(Figure figure) {
  int columns = 0;
  for (const std::string &line : figure.lines)
    columns = std::max(columns, llvm::sys::unicode::columnWidthUTF8(printable(line)));
  double border = figure.isLabel() ? 0 : 2 * padding;
  diagram.boxes.push_back({columns * columnWidth + border * 1.5,
                           static_cast<double>(figure.lines.size()) * lineHeight + border});
  figures.push_back(std::move(figure));
  return figures.size() - 1;
}

/// A label stays under its writer, and the work of a call runs straight down, past the set-up.
void Picture::connect(size_t from, size_t to) {
  bool isSetUp = figures[from].isLabel() && figures[from - 1].style == "set-up";
  diagram.edges.push_back({from, to, figures[to].isLabel() ? 2 : isSetUp ? 0.05 : 1});
}

void Picture::addLabel(size_t writer, size_t tensor) {
  labels[tensor] = add({"tensor", {outline.tensors[tensor]}});
  connect(writer, labels[tensor]);
}

Picture::Picture(const Outline &outline) : outline(outline) {
  using Kind = Outline::Step::Kind;
  for (const Outline::Port &input : outline.inputs)
    addLabel(add({"input", {"input", input.name}}), input.tensor);
  for (const Outline::Step &step : outline.steps) {
    std::vector<std::string> lines = wrap(step.summary);
    lines.insert(lines.begin(), step.heading + (step.device.empty() ? "" : " on " + step.device));
    size_t box = add({step.kind == Kind::Kernel ? "kernel"
                      : step.kind == Kind::Copy ? "copy"
                                                : "set-up",
                      lines, step.details});
    for (size_t tensor : step.reads)
      connect(labels.at(tensor), box);
    for (size_t tensor : step.writes)
      addLabel(box, tensor);
  }
  for (const Outline::Port &output : outline.outputs)
    connect(labels.at(output.tensor), add({"output", {"output", output.name}}));
  diagram.layOut();
}

void Picture::drawEdge(llvm::raw_ostream &stream, const Diagram::Edge &edge) const {
  bool hasArrow = !figures[edge.to].isLabel();
  double end = edge.route.back().y - (hasArrow ? arrowLength : 0);
  Diagram::Point last = edge.route.front();
  stream << formatv(R"(<path class="edge" d="M{0:F1} {1:F1})", last.x, last.y);
  for (Diagram::Point point : llvm::drop_begin(edge.route)) {
    point.y = std::min(point.y, end);
    if (point.x == last.x)
      stream << formatv("L{0:F1} {1:F1}", point.x, point.y);
    else
      stream << formatv("C{0:F1} {1:F1} {2:F1} {1:F1} {2:F1} {3:F1}", last.x,
                        (last.y + point.y) / 2, point.x, point.y);
    last = point;
  }
  stream << (hasArrow ? R"x(" marker-end="url(#arrow)"/>)x" : R"("/>)") << "\n";
}

static void drawFigure(llvm::raw_ostream &stream, const Figure &figure, const Diagram::Box &box) {
  constexpr double ascent = 12;
  bool isPort = figure.style == "input" || figure.style == "output";
  double top = box.centre.y - box.height / 2;
  stream << R"(<g class=")" << figure.style << R"(">)";
  if (!figure.tooltip.empty())
    stream << "<title>" << llvm::join(llvm::map_to_vector(figure.tooltip, escape), "\n")
           << "</title>";
  stream << formatv(R"(<rect x="{0:F1}" y="{1:F1}" width="{2:F1}" height="{3:F1}" rx="{4}"/>)",
                    box.centre.x - box.width / 2, top, box.width, box.height, isPort ? 12 : 3);
  double y = top + ascent + (figure.isLabel() ? 0 : padding);
  for (auto [number, line] : llvm::enumerate(figure.lines)) {
    stream << formatv(R"(<text x="{0:F1}" y="{1:F1}"{2}>{3}</text>)", box.centre.x, y,
                      number == 0 && !figure.isLabel() ? R"( class="heading")" : "", escape(line));
    y += lineHeight;
  }
  stream << "</g>\n";
}

std::string Picture::svg() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  stream << formatv(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:F0}" height="{1:F0}")"
                    R"( viewBox="0 0 {0:F0} {1:F0}">)",
                    diagram.width, diagram.height)
         << "\n"
         << preamble;
  for (const Diagram::Edge &edge : diagram.edges)
    drawEdge(stream, edge);
  for (auto [figure, box] : llvm::zip_equal(figures, diagram.boxes))
    drawFigure(stream, figure, box);
  stream << "</svg>\n";
  return text;
}

std::string asSvg(const Outline &outline) { return Picture(outline).svg(); }

} // namespace weft
