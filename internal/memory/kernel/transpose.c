#include "kernel.h"
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

INLINE void elements(char *dst, int64_t dp, const char *src, int64_t sp, int64_t m, int64_t n, const int64_t size) {
    // A band of source lines stays in the first-level cache while it is used up.
    enum { BAND = 16 };
    for (int64_t band = 0; band < n; band += BAND)
        for (int64_t i = 0; i < m; i++)
            for (int64_t j = band; j < n && j < band + BAND; j++)
                memcpy(dst + i * dp + j * size, src + j * sp + i * size, size);
}

static void portable(char *dst, int64_t dp, const char *src, int64_t sp, int64_t m, int64_t n, int64_t size) {
    switch (size) {
    case 1: return elements(dst, dp, src, sp, m, n, 1);
    case 4: return elements(dst, dp, src, sp, m, n, 4);
    case 8: return elements(dst, dp, src, sp, m, n, 8);
    case 16: return elements(dst, dp, src, sp, m, n, 16);
    default: return elements(dst, dp, src, sp, m, n, size);
    }
}

#ifdef __x86_64__
#include <immintrin.h>
#define VECTOR __attribute__((target("avx2")))

// pair loads 16 bytes from each of two lines into one register.
VECTOR INLINE __m256i pair(const char *low, const char *high) {
    return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}

VECTOR INLINE void store(char *d, __m256i v) { _mm256_storeu_si256((__m256i *)d, v); }

// cell turns 16 bytes of each of 32/size source lines into 32 bytes of each of
// 16/size target lines.
VECTOR INLINE void cell(char *d, int64_t dp, const char *s, int64_t sp, const int64_t size) {
    const char *t = s + 16 / size * sp;
    __m256i a = pair(s, t);
    if (size == 16) return store(d, a);
    __m256i b = pair(s + sp, t + sp);
    if (size == 8) {
        store(d, _mm256_unpacklo_epi64(a, b));
        store(d + dp, _mm256_unpackhi_epi64(a, b));
        return;
    }
    __m256i c = pair(s + 2 * sp, t + 2 * sp), e = pair(s + 3 * sp, t + 3 * sp);
    __m256i ab0 = _mm256_unpacklo_epi32(a, b), ab1 = _mm256_unpackhi_epi32(a, b);
    __m256i ce0 = _mm256_unpacklo_epi32(c, e), ce1 = _mm256_unpackhi_epi32(c, e);
    store(d, _mm256_unpacklo_epi64(ab0, ce0));
    store(d + dp, _mm256_unpackhi_epi64(ab0, ce0));
    store(d + 2 * dp, _mm256_unpacklo_epi64(ab1, ce1));
    store(d + 3 * dp, _mm256_unpackhi_epi64(ab1, ce1));
}

VECTOR INLINE void cells(char *dst, int64_t dp, const char *src, int64_t sp, int64_t m, int64_t n, const int64_t size) {
    // Two cells side by side fill whole cache lines of the target.
    const int64_t rows = 16 / size, half = 32 / size, m0 = m - m % rows, n0 = n - n % (2 * half);
    for (int64_t j = 0; j < n0; j += 2 * half)
        for (int64_t i = 0; i < m0; i += rows) {
            cell(dst + i * dp + j * size, dp, src + j * sp + i * size, sp, size);
            cell(dst + i * dp + (j + half) * size, dp, src + (j + half) * sp + i * size, sp, size);
        }
    portable(dst + m0 * dp, dp, src + m0 * size, sp, m - m0, n0, size);
    portable(dst + n0 * size, dp, src + n0 * sp, sp, m, n - n0, size);
}

VECTOR static void avx2(char *dst, int64_t dp, const char *src, int64_t sp, int64_t m, int64_t n, int64_t size) {
    switch (size) {
    case 4: return cells(dst, dp, src, sp, m, n, 4);
    case 8: return cells(dst, dp, src, sp, m, n, 8);
    case 16: return cells(dst, dp, src, sp, m, n, 16);
    default: return portable(dst, dp, src, sp, m, n, size);
    }
}
#else
#define avx2 portable
#endif

void trine_transpose(char *dst, int64_t dst_pitch, const char *src, int64_t src_pitch,
                     int64_t dst_lines, int64_t src_lines, int64_t size, int mode) {
    (mode == PORTABLE ? portable : avx2)(dst, dst_pitch, src, src_pitch, dst_lines, src_lines, size);
}
