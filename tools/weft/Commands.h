// What each command of `weft` does. All throw Failure.
#pragma once

#include "Image.h"
#include "weft/Library.h"

#include <map>
#include <optional>
#include <variant>

namespace weft::cli {

enum class Derivative { None, Grad, ValueAndGrad, Vjp };

/// What `compile` writes.
using Product = std::variant<Listing, LibraryOptions::Kind>;
std::optional<Product> productForName(const std::string &path);

struct Options {
  std::string model;
  /// What takes the model's place, and the inputs that it is for. None means all that have one.
  Derivative derivative = Derivative::None;
  std::vector<std::string> withRespectTo;
  /// What is fixed in an ONNX model. Each value is NAME=FILE.
  std::map<std::string, int64_t> sizes;
  std::vector<std::string> values;
  CompileOptions compile = {.cache = true};
  /// A library's default target is not that of `compile`.
  bool hasTarget = false;
  /// Each is FILE or NAME=FILE.
  std::vector<std::string> inputs, outputs;
  Channels channels = Channels::ByShape;
  /// For bench. 0 means as many as take about a second.
  int runs = 0;
  /// For compile. With empty paths, a listing goes to standard output, and a header beside its
  /// library.
  std::optional<Product> product;
  std::string productPath, headerPath;
  std::optional<std::string> name;
  /// For explain. If given, it takes a picture in place of the text.
  std::optional<std::string> picturePath;
};

void runCommand(const Options &options);
void benchCommand(const Options &options);
/// `options.outputs`, if there are any, are read and checked in place of a run's results.
void verifyCommand(const Options &options);
void tuneCommand(const Options &options);
void explainCommand(const Options &options);
void compileCommand(const Options &options);

} // namespace weft::cli
