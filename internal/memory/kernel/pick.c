#include "kernel.h"
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#define INLINE static inline __attribute__((always_inline, target("avx2")))

// A table says where each element of a target's line comes from.
typedef struct {
    int32_t offset[PICK_ELEMENTS]; // from the start of the source's line
    uint8_t source[PICK_ELEMENTS];
    uint8_t whole[PICK_ELEMENTS]; // the 64 bytes from here are one run
} table;

INLINE void fill(table *t, const trine_strip *strips, int64_t nstrips, const int size) {
    for (const trine_strip *p = strips; p < strips + nstrips; p++) {
        const int64_t run = p->bytes / size, step = p->dst_step / size, count = p->count, src_step = p->src_step;
        const uint8_t source = p->transfer;
        for (int64_t k = 0, at = p->dst / size, from = p->src; k < count; k++, at += step, from += src_step)
            for (int64_t i = 0; i < run; i++) {
                t->offset[at + i] = from + i * size;
                t->source[at + i] = source;
                t->whole[at + i] = (run - i) * size >= 64;
            }
    }
}

#define ELEMENT(i) (starts[several ? t->source[i] : 0] + t->offset[i])

// quarter returns the 16 bytes that begin with element i.
INLINE __m128i quarter(const table *t, const char **starts, int64_t i, const int size, const int several) {
    if (size == 16) return _mm_loadu_si128((const __m128i *)ELEMENT(i));
    if (size == 8) return _mm_castps_si128(_mm_loadh_pi(_mm_castsi128_ps(_mm_loadu_si64(ELEMENT(i))), (const __m64 *)ELEMENT(i + 1)));
    int32_t v[4];
    for (int k = 0; k < 4; k++) memcpy(&v[k], ELEMENT(i + k), 4);
    return _mm_setr_epi32(v[0], v[1], v[2], v[3]);
}

// put writes the cache line that begins with element i.
INLINE void put(char *d, const table *t, const char **starts, int64_t i, int stream, const int size, const int several) {
    const int q = 16 / size;
    __m256i low, high;
    if (t->whole[i]) {
        low = _mm256_loadu_si256((const __m256i *)ELEMENT(i)), high = _mm256_loadu_si256((const __m256i *)(ELEMENT(i) + 32));
    } else {
        low = _mm256_setr_m128i(quarter(t, starts, i, size, several), quarter(t, starts, i + q, size, several));
        high = _mm256_setr_m128i(quarter(t, starts, i + 2 * q, size, several), quarter(t, starts, i + 3 * q, size, several));
    }
    if (stream) _mm256_stream_si256((__m256i *)d, low), _mm256_stream_si256((__m256i *)(d + 32), high);
    else _mm256_store_si256((__m256i *)d, low), _mm256_store_si256((__m256i *)(d + 32), high);
}

// line also fetches the next line's sources, since the processor cannot foresee short runs
// with gaps.
INLINE void line(char *d, const table *t, const char **starts, const int64_t *ahead, int64_t n,
                 int stream, const int size, const int several) {
    const int each = 64 / size;
    int64_t i = 0;
    for (; i < n && (uintptr_t)d % 64; i++, d += size) memcpy(d, ELEMENT(i), size);
    for (; i + each <= n; i += each, d += 64) {
        __builtin_prefetch(AT(ELEMENT(i), ahead[several ? t->source[i] : 0]), 0, 2);
        put(d, t, starts, i, stream, size, several);
    }
    for (; i < n; i++, d += size) memcpy(d, ELEMENT(i), size);
}

INLINE void lines_of(char *dst, const char *src, const trine_line *lines, int64_t nlines, int64_t sources,
                     const trine_strip *strips, int64_t nstrips, trine_stretch span, int stream, const int size) {
    table t;
    const char *starts[PICK_SOURCES];
    int64_t ahead[PICK_SOURCES];
    fill(&t, strips, nstrips, size);
    for (int64_t i = 0; i < nlines; i++) {
        for (int64_t k = 0; k < sources; k++) {
            const trine_line *l = lines + k * nlines + i;
            starts[k] = AT(src, l->src);
            ahead[k] = i + 1 < nlines ? l[1].src - l->src : 0;
        }
        char *d = AT(dst, lines[i].dst + span.start);
        if (sources > 1) line(d, &t, starts, ahead, span.bytes / size, stream, size, 1);
        else line(d, &t, starts, ahead, span.bytes / size, stream, size, 0);
    }
    if (stream) _mm_sfence();
}

__attribute__((target("avx2")))
void trine_pick_lines(char *dst, const char *src, const trine_line *lines, int64_t nlines, int64_t sources,
                      const trine_strip *strips, int64_t nstrips, trine_stretch span, int size, int mode) {
    if (size == 4) lines_of(dst, src, lines, nlines, sources, strips, nstrips, span, mode == STREAM, 4);
    else if (size == 8) lines_of(dst, src, lines, nlines, sources, strips, nstrips, span, mode == STREAM, 8);
    else lines_of(dst, src, lines, nlines, sources, strips, nstrips, span, mode == STREAM, 16);
}
#else
void trine_pick_lines(char *dst, const char *src, const trine_line *lines, int64_t nlines, int64_t sources,
                      const trine_strip *strips, int64_t nstrips, trine_stretch span, int size, int mode) {
    __builtin_trap(); // Go calls this only where there is AVX2
}
#endif
