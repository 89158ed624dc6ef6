#include "Image.h"

#include "Elements.h"
#include "Failure.h"
#include "Print.h"

#include <algorithm>
#include <cmath>

namespace weft::cli {
namespace {

/// One way to see a parameter's axes as a picture's.
struct Arrangement {
  static constexpr int none = -1;
  int height, width, channel;
};

std::vector<Arrangement> arrangementsOf(int rank, Channels channels) {
  if (rank == 2)
    return {{0, 1, Arrangement::none}};
  std::vector<Arrangement> all;
  if ((rank == 3 || rank == 4) && channels != Channels::Last)
    all.push_back({rank - 2, rank - 1, rank - 3});
  if ((rank == 3 || rank == 4) && channels != Channels::First)
    all.push_back({rank - 3, rank - 2, rank - 1});
  return all;
}

int64_t channelsIn(const Shape &shape, Arrangement arrangement) {
  return arrangement.channel == Arrangement::none ? 1 : shape[arrangement.channel];
}

/// Where both fit, a declared number of channels wins over a `?`.
Arrangement chooseAmong(std::vector<Arrangement> fits, const Parameter &parameter) {
  if (fits.size() > 1)
    std::erase_if(fits, [&](Arrangement a) { return channelsIn(parameter.shape, a) == dynamic; });
  if (fits.size() != 1)
    fail("the channels of '", parameter.name, "', ", formatType(parameter.dtype, parameter.shape),
         ", could be first or last: pass --channels first or --channels last");
  return fits.front();
}

/// The elements of `array` under the shape [height, width, channels].
ArrayView asPicture(const Array &array, Arrangement arrangement) {
  ArrayView view{array.data(), array.dtype()};
  for (int axis : {arrangement.height, arrangement.width, arrangement.channel}) {
    view.shape.push_back(axis == Arrangement::none ? 1 : array.shape()[axis]);
    view.strides.push_back(axis == Arrangement::none ? 0 : array.strides()[axis]);
  }
  return view;
}

bool hasAlpha(int64_t channels) { return channels % 2 == 0; }
bool hasColour(int64_t channels) { return channels >= 3; }

unsigned fullScale(const Array &pixels) { return pixels.dtype() == DType::U8 ? 0xff : 0xffff; }

unsigned sampleOf(const Array &pixels, int64_t index) {
  return pixels.dtype() == DType::U8 ? static_cast<const uint8_t *>(pixels.data())[index]
                                     : static_cast<const uint16_t *>(pixels.data())[index];
}

/// Whether the picture can have that many channels and lose nothing.
bool converts(const Array &pixels, int64_t channels) {
  int64_t stored = pixels.shape()[2];
  if (channels < 1 || channels > 4 || (hasColour(stored) && !hasColour(channels)))
    return false;
  if (hasAlpha(stored) && !hasAlpha(channels))
    for (int64_t i = stored - 1, count = pixels.elementCount(); i < count; i += stored)
      if (sampleOf(pixels, i) != fullScale(pixels))
        return false;
  return true;
}

/// Whether no pixel has colour or transparency, however the picture is stored.
bool looksGrey(const Array &pixels) {
  int64_t stored = pixels.shape()[2];
  if (hasColour(stored))
    for (int64_t i = 0, count = pixels.elementCount(); i < count; i += stored)
      if (sampleOf(pixels, i) != sampleOf(pixels, i + 1) ||
          sampleOf(pixels, i) != sampleOf(pixels, i + 2))
        return false;
  return converts(pixels, 3);
}

/// No threshold suits both masks of 0 and 1 and blurred ones, so only two levels are taken.
void requireTwoLevels(const Array &pixels, const Parameter &parameter) {
  unsigned bright = 0;
  int64_t step = looksGrey(pixels) ? pixels.shape()[2] : 1;
  for (int64_t i = 0, count = pixels.elementCount(); i < count; i += step) {
    unsigned level = sampleOf(pixels, i);
    if (level && bright && level != bright)
      fail("'", parameter.name, "': expected a picture with black for false and one other level ",
           "for true, got the levels ", bright, " and ", level);
    bright = std::max(bright, level);
  }
}

/// The shape of the picture under an arrangement, with the declared channels if there are any.
Shape shapeFor(const Array &pixels, const Parameter &parameter, Arrangement arrangement) {
  Shape shape(parameter.shape.size(), 1);
  shape[arrangement.height] = pixels.shape()[0];
  shape[arrangement.width] = pixels.shape()[1];
  if (arrangement.channel != Arrangement::none) {
    int64_t declared = parameter.shape[arrangement.channel];
    shape[arrangement.channel] = declared == dynamic ? pixels.shape()[2] : declared;
  }
  return shape;
}

std::string describe(const Array &pixels) {
  static constexpr const char *kinds[] = {"grey", "grey and alpha", "RGB", "RGBA"};
  const Shape &shape = pixels.shape();
  return "a picture of height " + std::to_string(shape[0]) + " and width " +
         std::to_string(shape[1]) + " in " + std::to_string(8 * bytesOf(pixels.dtype())) + "-bit " +
         kinds[shape[2] - 1];
}

void fill(const Array &array, Arrangement arrangement, const Array &pixels) {
  ArrayView target = asPicture(array, arrangement);
  int64_t stored = pixels.shape()[2], channels = target.shape[2], bytes = bytesOf(target.dtype);
  unsigned full = fullScale(pixels);
  auto sample = [&](int64_t pixel, int64_t channel) {
    if (target.dtype == DType::Bool && channels != stored)
      channel = 0;
    else if (hasAlpha(channels) && channel == channels - 1)
      return hasAlpha(stored) ? sampleOf(pixels, pixel * stored + stored - 1) : full;
    return sampleOf(pixels, pixel * stored + (hasColour(stored) ? channel : 0));
  };
  for (int64_t y = 0; y < target.shape[0]; ++y)
    for (int64_t x = 0; x < target.shape[1]; ++x)
      for (int64_t c = 0; c < channels; ++c) {
        int64_t offset = y * target.strides[0] + x * target.strides[1] + c * target.strides[2];
        char *address = static_cast<char *>(array.data()) + offset * bytes;
        unsigned value = sample(y * target.shape[1] + x, c);
        if (isFloat(target.dtype))
          storeFloat(target.dtype, address, static_cast<double>(value) / full);
        else if (target.dtype == DType::Bool)
          store<bool>(address, value != 0);
        else if (target.dtype == DType::U8)
          store<uint8_t>(address, value);
        else
          store<uint16_t>(address, value);
      }
}

Picture quantise(const Array &values) {
  Picture picture{orFail(Array::allocate(DType::U8, values.shape()))};
  const char *source = static_cast<const char *>(values.data());
  int64_t bytes = bytesOf(values.dtype());
  for (int64_t i = 0, count = values.elementCount(); i < count; ++i) {
    double value = values.dtype() == DType::Bool ? source[i] != 0
                                                 : loadFloat(values.dtype(), source + i * bytes);
    double level = std::nearbyint(255 * value);
    double kept = level > 0 ? std::min(level, 255.0) : 0;
    picture.clipped += kept != level;
    static_cast<uint8_t *>(picture.pixels.data())[i] = static_cast<uint8_t>(kept);
  }
  return picture;
}

} // namespace

Array imageToArray(const Array &pixels, const Parameter &parameter, Channels channels) {
  auto refuse = [&](const char *hint) {
    fail("'", parameter.name, "': expected ", formatType(parameter.dtype, parameter.shape),
         ", got ", describe(pixels), hint);
  };
  bool isBool = parameter.dtype == DType::Bool;
  if (parameter.dtype != pixels.dtype() && !isFloat(parameter.dtype) && !isBool)
    refuse("; 8-bit pictures fit u8, 16-bit ones u16, and both fit bool or a float dtype");

  std::vector<Arrangement> fits = arrangementsOf(parameter.shape.size(), channels);
  std::erase_if(fits, [&](Arrangement arrangement) {
    return !std::ranges::equal(
        parameter.shape, shapeFor(pixels, parameter, arrangement),
        [](int64_t declared, int64_t size) { return declared == dynamic || declared == size; });
  });
  if (fits.empty())
    refuse("; a picture fits HW, CHW, HWC, NCHW or NHWC with N = 1, and is never resized");
  std::erase_if(fits, [&](Arrangement arrangement) {
    int64_t wanted = channelsIn(shapeFor(pixels, parameter, arrangement), arrangement);
    return isBool ? wanted != pixels.shape()[2] && !looksGrey(pixels) : !converts(pixels, wanted);
  });
  if (fits.empty())
    refuse(
        isBool
            ? "; a picture of bools is grey and opaque, or has each of the channels"
            : "; a picture has 1 to 4 channels, and its colour and transparency are never dropped");
  if (isBool)
    requireTwoLevels(pixels, parameter);

  Arrangement chosen = chooseAmong(fits, parameter);
  Array array = orFail(Array::allocate(parameter.dtype, shapeFor(pixels, parameter, chosen)));
  fill(array, chosen, pixels);
  return array;
}

Picture arrayToImage(const Array &array, const Parameter &parameter, Channels channels) {
  const Shape &shape = array.shape();
  DType dtype = array.dtype();
  auto refuse = [&](const char *expected) {
    fail("'", parameter.name, "': expected ", expected, " for a picture, got ",
         formatType(dtype, shape), "; a .npy file holds any array");
  };
  bool isScaled = isFloat(dtype) || dtype == DType::Bool;
  if (dtype != DType::U8 && dtype != DType::U16 && !isScaled)
    refuse("bool, u8, u16 or a float dtype");
  std::vector<Arrangement> fits = arrangementsOf(shape.size(), channels);
  std::erase_if(fits, [&](Arrangement a) { return channelsIn(shape, a) > 4; });
  if (fits.empty() || array.elementCount() == 0 || (shape.size() == 4 && shape[0] != 1))
    refuse("HW, CHW, HWC, NCHW or NHWC with N = 1, 1 to 4 channels and no size 0");
  Array values = copyOf(asPicture(array, chooseAmong(fits, parameter)));
  return isScaled ? quantise(values) : Picture{values};
}

} // namespace weft::cli
