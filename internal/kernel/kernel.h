// The innermost copy loops. All offsets and sizes are in bytes.
#pragma once
#include <stdint.h>

// A line is where one line of elements starts on each side.
typedef struct { int64_t dst, src; } trine_line;

// A strip is count runs at equal steps within a line.
typedef struct { int64_t dst, src, bytes, count, dst_step, src_step; } trine_strip;

// The modes. STREAM writes long runs past the cache.
enum { PORTABLE, AVX2, STREAM };

int trine_has_avx2(void);

// trine_copy_lines copies every strip of every line.
void trine_copy_lines(char *dst, const char *src, const trine_line *lines, int64_t nlines,
                      const trine_strip *strips, int64_t nstrips, int mode);

// trine_transpose sets element j of dst's line i to element i of src's line j.
void trine_transpose(char *dst, int64_t dst_pitch, const char *src, int64_t src_pitch,
                     int64_t dst_lines, int64_t src_lines, int64_t size, int mode);
