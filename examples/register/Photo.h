// Photos in memory and in PNG files.
#pragma once

#include "weft/Array.h"

#include <string>

/// Interleaved 8-bit RGB.
struct Photo {
  Photo(int64_t height, int64_t width) : height(height), width(width), bytes(3 * height * width) {}

  weft::MutableArrayView view() { return {bytes.data(), weft::DType::U8, {height, width, 3}}; }

  int64_t height, width;
  std::vector<uint8_t> bytes;
};

// Both throw std::runtime_error.
Photo readPng(const std::string &path);
void writePng(const std::string &path, const Photo &photo);
