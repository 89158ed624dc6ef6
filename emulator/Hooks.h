// What the library exports for tests, beside the driver API and weft_emulator_count. Thread-safe.
#pragma once

#pragma GCC visibility push(default)
extern "C" {

/// Makes one call of `function`, named without its version suffix, do nothing and return `code`:
/// the one after the next `skipped`. A `code` of 0 withdraws the request.
void weft_emulator_fail(const char *function, int code, int skipped);

/// The text of the last module that was loaded, or "". Valid until the next load.
const char *weft_emulator_last_image();
}
#pragma GCC visibility pop
