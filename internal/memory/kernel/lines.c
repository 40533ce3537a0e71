#include "kernel.h"
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

#define FETCH(p) if (ahead) __builtin_prefetch(AT(p, ahead), 0, 2)

#define EACH_RUN(statement) \
    _Pragma("GCC unroll 4") for (int64_t k = count; k > 0; k--, d += dst_step, s += src_step) { statement; }

// ENDS copies between n and 2n bytes with two moves of a fixed size.
#define ENDS(n) EACH_RUN(FETCH(s); memcpy(d, s, n); memcpy(d + bytes - n, s + bytes - n, n))
#define EXACT(n) EACH_RUN(FETCH(s); memcpy(d, s, n))

// short_runs picks the loop once, so that each run costs a load and a store.
INLINE void short_runs(char *d, const char *s, int64_t bytes, int64_t count, int64_t dst_step, int64_t src_step, int64_t ahead) {
    if (bytes == 8) EXACT(8)
    else if (bytes > 32) ENDS(32)
    else if (bytes > 16) ENDS(16)
    else if (bytes == 16) EXACT(16)
    else if (bytes > 8) ENDS(8)
    else if (bytes > 4) ENDS(4)
    else if (bytes == 4) EXACT(4)
    else if (bytes > 1) ENDS(2)
    else EXACT(1)
}

INLINE void strip_portable(char *d, const char *s, const trine_strip *p, int64_t ahead, int stream) {
    const int64_t bytes = p->bytes, count = p->count, dst_step = p->dst_step, src_step = p->src_step;
    (void)stream;
    if (bytes <= 64) short_runs(d, s, bytes, count, dst_step, src_step, ahead);
    else EACH_RUN(memcpy(d, s, bytes))
}

// The test of ahead gives the compiler one copy of the loops with no fetching.
#define COPY_LINES(name, strip)                                                                  \
    static void name(char *dst, const char *src, const trine_line *lines, int64_t nlines,        \
                     const trine_strip *strips, int64_t nstrips, int stream) {                   \
        _Alignas(64) char stage[STAGE_BYTES];                                                    \
        for (int64_t i = 0; i < nlines; i++)                                                     \
            for (const trine_strip *p = strips; p < strips + nstrips; p++) {                     \
                const trine_line *l = lines + p->transfer * nlines + i;                          \
                char *d = p->flags & TO_STAGE ? stage + p->dst : AT(dst, l->dst + p->dst);       \
                const char *s = p->flags & FROM_STAGE ? stage + p->src : AT(src, l->src + p->src); \
                int64_t ahead = p->flags & FETCH_AHEAD && i + 1 < nlines ? l[1].src - l->src : 0; \
                if (ahead) strip(d, s, p, ahead, stream && !(p->flags & TO_STAGE));              \
                else strip(d, s, p, 0, stream && !(p->flags & TO_STAGE));                        \
            }                                                                                    \
    }

COPY_LINES(lines_portable, strip_portable)

#ifdef __x86_64__
#include <immintrin.h>
#define VECTOR __attribute__((target("avx2")))

VECTOR INLINE __m256i load(const char *s) { return _mm256_loadu_si256((const __m256i *)s); }

// put writes 64 bytes; to stream, they must be one cache line.
VECTOR INLINE void put(char *d, __m256i low, __m256i high, int stream) {
    if (stream) {
        _mm256_stream_si256((__m256i *)d, low);
        _mm256_stream_si256((__m256i *)(d + 32), high);
    } else {
        _mm256_storeu_si256((__m256i *)d, low);
        _mm256_storeu_si256((__m256i *)(d + 32), high);
    }
}

VECTOR INLINE void move64(char *d, const char *s, int64_t ahead, int stream) {
    FETCH(s);
    put(d, load(s), load(s + 32), stream);
}

// long_run needs more than 64 bytes. It streams whole cache lines only: a partial
// one would be slow, and may be shared with another rank's run.
VECTOR INLINE void long_run(char *d, const char *s, int64_t bytes, int64_t ahead, int stream) {
    int64_t i = -(uintptr_t)d % 64;
    if (stream && bytes >= (i || bytes % 64 ? 1024 : 256)) {
        if (i) memcpy(d, s, i);
        for (; i + 64 <= bytes; i += 64) move64(d + i, s + i, ahead, 1);
        if (i < bytes) memcpy(d + i, s + i, bytes - i);
        return;
    }
    if (i) move64(d, s, ahead, 0);
    for (; i < bytes - 64; i += 64) move64(d + i, s + i, ahead, 0);
    move64(d + bytes - 64, s + bytes - 64, ahead, 0);
}

// pick returns 16 bytes' worth of elements that lie step apart.
VECTOR INLINE __m128i pick(const char *s, int64_t step, const int size) {
    if (size == 16) return _mm_loadu_si128((const __m128i *)s);
    if (size == 8) return _mm_castps_si128(_mm_loadh_pi(_mm_castsi128_ps(_mm_loadu_si64(s)), (const __m64 *)(s + step)));
    int32_t v[4];
    for (int i = 0; i < 4; i++) memcpy(&v[i], s + i * step, 4);
    return _mm_setr_epi32(v[0], v[1], v[2], v[3]);
}

// gather packs spaced elements into whole cache lines.
VECTOR INLINE void gather(char *d, const char *s, int64_t count, int64_t step, int64_t ahead, int stream, const int size) {
    const int64_t quarter = 16 / size * step;
    for (; count > 0 && (uintptr_t)d % 64; count--, d += size, s += step) memcpy(d, s, size);
    for (; count >= 64 / size; count -= 64 / size, d += 64, s += 4 * quarter) {
        FETCH(s);
        FETCH(s + 2 * quarter);
        put(d, _mm256_setr_m128i(pick(s, step, size), pick(s + quarter, step, size)),
            _mm256_setr_m128i(pick(s + 2 * quarter, step, size), pick(s + 3 * quarter, step, size)), stream);
    }
    for (; count > 0; count--, d += size, s += step) memcpy(d, s, size);
}

VECTOR INLINE void strip_avx2(char *d, const char *s, const trine_strip *p, int64_t ahead, int stream) {
    const int64_t bytes = p->bytes, count = p->count, dst_step = p->dst_step, src_step = p->src_step;
    const int64_t packs = dst_step == bytes && count >= 32 ? bytes : 0;
    if (bytes > 64) EACH_RUN(long_run(d, s, bytes, ahead, stream))
    else if (packs == 4) gather(d, s, count, src_step, ahead, stream, 4);
    else if (packs == 8) gather(d, s, count, src_step, ahead, stream, 8);
    else if (packs == 16) gather(d, s, count, src_step, ahead, stream, 16);
    else short_runs(d, s, bytes, count, dst_step, src_step, ahead);
}

VECTOR COPY_LINES(lines_avx2, strip_avx2)

int trine_has_avx2(void) { return __builtin_cpu_supports("avx2"); }
static void fence(void) { _mm_sfence(); }
#else
#define lines_avx2 lines_portable
int trine_has_avx2(void) { return 0; }
static void fence(void) {}
#endif

void trine_copy_lines(char *dst, const char *src, const trine_line *lines, int64_t nlines,
                      const trine_strip *strips, int64_t nstrips, int mode) {
    (mode == PORTABLE ? lines_portable : lines_avx2)(dst, src, lines, nlines, strips, nstrips, mode == STREAM);
    // The goroutine may go on in another thread, whose fence would not cover these stores.
    if (mode == STREAM) fence();
}
