#include "kernel.h"
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

typedef void mover(char *dst, const char *src, int64_t bytes);

#define EACH_RUN(statement) \
    _Pragma("GCC unroll 4") for (int64_t k = count; k > 0; k--, d += dst_step, s += src_step) statement

// ends copies between n and 2n bytes with two moves of a fixed size.
#define ENDS(n) EACH_RUN({ memcpy(d, s, n); memcpy(d + bytes - n, s + bytes - n, n); })

// strip picks the loop once, so that each short run costs a load and a store.
INLINE void strip(char *d, const char *s, const trine_strip *p, mover *move) {
    const int64_t bytes = p->bytes, count = p->count, dst_step = p->dst_step, src_step = p->src_step;
    if (bytes > 64) EACH_RUN(move(d, s, bytes);)
    else if (bytes == 8) EACH_RUN(memcpy(d, s, 8);)
    else if (bytes > 32) ENDS(32)
    else if (bytes > 16) ENDS(16)
    else if (bytes == 16) EACH_RUN(memcpy(d, s, 16);)
    else if (bytes > 8) ENDS(8)
    else if (bytes > 4) ENDS(4)
    else if (bytes == 4) EACH_RUN(memcpy(d, s, 4);)
    else if (bytes > 1) ENDS(2)
    else EACH_RUN(*d = *s;)
}

#define COPY_LINES(name, move)                                                                   \
    static void name(char *dst, const char *src, const trine_line *lines, int64_t nlines,        \
                     const trine_strip *strips, int64_t nstrips) {                               \
        for (const trine_line *l = lines; l < lines + nlines; l++)                               \
            for (const trine_strip *p = strips; p < strips + nstrips; p++)                       \
                strip(dst + (l->dst + p->dst), src + (l->src + p->src), p, move);                \
    }

INLINE void move_portable(char *d, const char *s, int64_t bytes) { memcpy(d, s, bytes); }
COPY_LINES(lines_portable, move_portable)

#ifdef __x86_64__
#include <immintrin.h>
#define VECTOR __attribute__((target("avx2")))

VECTOR INLINE __m256i load(const char *s) { return _mm256_loadu_si256((const __m256i *)s); }

VECTOR INLINE void move64(char *d, const char *s) {
    _mm256_storeu_si256((__m256i *)d, load(s));
    _mm256_storeu_si256((__m256i *)(d + 32), load(s + 32));
}

// move_avx2 needs at least 64 bytes. Between the two ends its stores are aligned.
VECTOR INLINE void move_avx2(char *d, const char *s, int64_t bytes) {
    move64(d, s);
    for (int64_t i = 64 - (uintptr_t)d % 64; i < bytes - 64; i += 64) move64(d + i, s + i);
    move64(d + bytes - 64, s + bytes - 64);
}

// move_stream streams whole cache lines only: a partial one would be slow, and
// may be shared with another rank's run.
VECTOR INLINE void move_stream(char *d, const char *s, int64_t bytes) {
    int64_t i = -(uintptr_t)d % 64;
    if (bytes < 256 || (bytes < 1024 && (i || bytes % 64))) return move_avx2(d, s, bytes);
    if (i) memcpy(d, s, i);
    for (; i + 64 <= bytes; i += 64) {
        _mm256_stream_si256((__m256i *)(d + i), load(s + i));
        _mm256_stream_si256((__m256i *)(d + i + 32), load(s + i + 32));
    }
    if (i < bytes) memcpy(d + i, s + i, bytes - i);
}

VECTOR COPY_LINES(lines_avx2, move_avx2)
VECTOR COPY_LINES(lines_stream, move_stream)

int trine_has_avx2(void) { return __builtin_cpu_supports("avx2"); }
static void fence(void) { _mm_sfence(); }
#else
#define lines_avx2 lines_portable
#define lines_stream lines_portable
int trine_has_avx2(void) { return 0; }
static void fence(void) {}
#endif

void trine_copy_lines(char *dst, const char *src, const trine_line *lines, int64_t nlines,
                      const trine_strip *strips, int64_t nstrips, int mode) {
    (mode == STREAM ? lines_stream : mode == AVX2 ? lines_avx2 : lines_portable)(dst, src, lines, nlines, strips, nstrips);
    // The goroutine may go on in another thread, whose fence would not cover these stores.
    if (mode == STREAM) fence();
}
