// The innermost copy loops. All offsets and sizes are in bytes.
#pragma once
#include <stdint.h>

// Addresses are reckoned as integers, since they run from one mapping into another.
#define AT(p, offset) ((char *)((uintptr_t)(p) + (offset)))

// A line is where one line of elements starts on each side.
typedef struct { int64_t dst, src; } trine_line;

// A strip is count runs at equal steps within a line of one of the transfers.
typedef struct {
    int64_t dst, src, bytes, count, dst_step, src_step;
    int64_t transfer;
    int64_t flags;
} trine_strip;

// Strips that interleave can be woven together in a stage of STAGE_BYTES, whose
// offsets start at 0, before one strip streams it out. FETCH_AHEAD brings in the
// strip's source for the next line, since the processor cannot foresee short runs
// with gaps between them.
enum { TO_STAGE = 1, FROM_STAGE = 2, FETCH_AHEAD = 4 };
enum { STAGE_BYTES = 16384 };

// The modes. STREAM writes long runs past the cache.
enum { PORTABLE, AVX2, STREAM };

int trine_has_avx2(void);

// trine_copy_lines copies all the strips, in order, for each of nlines lines. The
// table holds that many lines for each transfer in turn.
void trine_copy_lines(char *dst, const char *src, const trine_line *lines, int64_t nlines,
                      const trine_strip *strips, int64_t nstrips, int mode);

// trine_pick_lines is trine_copy_lines for strips that fill one stretch of the target's
// line between them, and count their targets from its start. It needs AVX2, and
// elements of 4, 8 or 16 bytes.
typedef struct { int64_t start, bytes; } trine_stretch;
enum { PICK_ELEMENTS = 4096, PICK_SOURCES = 256 }; // the most in a stretch
void trine_pick_lines(char *dst, const char *src, const trine_line *lines, int64_t nlines, int64_t sources,
                      const trine_strip *strips, int64_t nstrips, trine_stretch span, int size, int mode);

// trine_transpose sets element j of dst's line i to element i of src's line j.
void trine_transpose(char *dst, int64_t dst_pitch, const char *src, int64_t src_pitch,
                     int64_t dst_lines, int64_t src_lines, int64_t size, int mode);
