/* Prints the five likeliest of ImageNet's classes for a PNG photo. */
#include "resnet.h"

#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 224, COLOURS = 3, CLASSES = 1000, SHOWN = 5 };

static uint8_t pixels[SIDE][SIDE][COLOURS];
static char labels[CLASSES][128];

static void fail(const char *subject, const char *cause) {
  fprintf(stderr, "classify: %s: %s\n", subject, cause);
  exit(1);
}

/* Scales the square in the middle of the photo to `pixels`. Each is the mean of those under it. */
static void fit(const uint8_t *photo, size_t width, size_t height) {
  size_t square = width < height ? width : height, box = (square + SIDE - 1) / SIDE;
  const uint8_t *corner = photo + ((height - square) / 2 * width + (width - square) / 2) * COLOURS;
  for (size_t y = 0; y < SIDE; ++y)
    for (size_t x = 0; x < SIDE; ++x)
      for (size_t colour = 0; colour < COLOURS; ++colour) {
        size_t top = y * square / SIDE, left = x * square / SIDE, sum = 0;
        for (size_t row = top; row < top + box; ++row)
          for (size_t column = left; column < left + box; ++column)
            sum += corner[(row * width + column) * COLOURS + colour];
        pixels[y][x][colour] = (uint8_t)((sum + box * box / 2) / (box * box));
      }
}

static void read_photo(const char *path) {
  png_image image = {.version = PNG_IMAGE_VERSION};
  if (!png_image_begin_read_from_file(&image, path))
    fail(path, image.message);
  image.format = PNG_FORMAT_RGB;
  uint8_t *photo = calloc((size_t)image.width * image.height, COLOURS);
  if (!photo || !png_image_finish_read(&image, NULL, photo, 0, NULL))
    fail(path, photo ? image.message : "out of memory");
  fit(photo, image.width, image.height);
  free(photo);
}

static void read_labels(const char *path) {
  FILE *file = fopen(path, "r");
  for (int i = 0; i < CLASSES; ++i) {
    if (!file || !fgets(labels[i], sizeof labels[i], file))
      fail(path, "expected a file with a line for each of 1000 classes");
    labels[i][strcspn(labels[i], "\n")] = '\0';
  }
  fclose(file);
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: classify PHOTO.png LABELS.txt\n");
    return 2;
  }
  read_photo(argv[1]);
  read_labels(argv[2]);

  float probabilities[CLASSES];
  resnet_inputs in = {.pixels = {.data = &pixels[0][0][0], .shape = {SIDE, SIDE, COLOURS}}};
  resnet_outputs out = {.probabilities = {.data = probabilities, .bytes = sizeof probabilities}};
  resnet_handle *model;
  if (resnet_load(&model, RESNET_SIGNATURE, NULL) || resnet_run(model, &in, &out, NULL))
    fail("the model", resnet_last_error());
  resnet_unload(model);

  for (int place = 0; place < SHOWN; ++place) {
    int best = 0;
    for (int i = 1; i < CLASSES; ++i)
      if (probabilities[i] > probabilities[best])
        best = i;
    printf("%5.1f%%  %s\n", 100 * probabilities[best], labels[best]);
    probabilities[best] = -1;
  }
  return 0;
}
