// What each command of `weft` does. All throw Failure.
#pragma once

#include "Image.h"

namespace weft::cli {

enum class Derivative { None, Grad, ValueAndGrad, Vjp };

struct Options {
  std::string model;
  /// What takes the model's place, and the inputs that it is for. None means all that have one.
  Derivative derivative = Derivative::None;
  std::vector<std::string> withRespectTo;
  CompileOptions compile;
  /// Each is FILE or NAME=FILE.
  std::vector<std::string> inputs, outputs;
  Channels channels = Channels::ByShape;
  /// For bench. 0 means as many as take about a second.
  int runs = 0;
  /// For compile. An empty path means standard output.
  Listing listing = Listing::Mlir;
  std::string listingPath;
};

void runCommand(const Options &options);
void benchCommand(const Options &options);
/// `options.outputs`, if there are any, are read and checked in place of a run's results.
void verifyCommand(const Options &options);
void explainCommand(const Options &options);
void compileCommand(const Options &options);

} // namespace weft::cli
