/* The inner loops of the detail stage, called through ctypes from kernels.py.
 *
 * Every function works on a band of rows and writes nothing that another band reads, so bands can run on
 * any number of threads, in any order, and give the same pixels. */

#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#define INLINE static __forceinline
#define restrict __restrict
#else
#define INLINE static inline __attribute__((always_inline))
#if defined(__x86_64__) && defined(__GLIBC__)
#define EXPORT __attribute__((target_clones("avx2", "default")))
#else
#define EXPORT
#endif
#endif

enum { PATCH = 8, ROW = PATCH * 4, MOST_CHANNELS = 5, UNUSABLE = 255, CELL = 4 };

/* One scale of a window. A patch is named by its top left pixel. */
typedef struct {
    int32_t height, width, channels;
    float *image;          /* height x width x channels; the last channel is texture energy */
    uint8_t *bytes;        /* height x width x 4: what patches are compared on */
    const float *matrix;   /* (channels + 1) x 4, from image to bytes; the last row is added */
    const uint8_t *hole;   /* height x width */
    const uint8_t *wear;   /* height x width: how much a source patch is already used, or UNUSABLE */
} Level;

/* The patches to be filled, on a grid, and where each is copied from. */
typedef struct {
    int32_t rows, columns, pitch, top, left;
    const float *trust;    /* rows x columns: weight in the vote; 0 for a patch that misses the hole */
    int32_t *offsets;      /* rows x columns x 2: source minus target, as y and x */
    float *cost;           /* rows x columns */
    float *bias;           /* rows x columns x channels: added to the source's pixels */
} Field;

typedef struct {
    float near_y, near_x;  /* extra cost, as a share, for each pixel of distance */
    float wear;            /* extra cost, as a share, for each unit of wear */
    float loyalty;         /* share of its cost that a source pays for continuing a neighbour's */
    float base;            /* added to every cost, so that even a perfect match pays those shares */
    int32_t radius, step;  /* of the random search; +1 or -1 to scan down or up */
    uint64_t seed;
} Search;

INLINE int least(int a, int b) { return a < b ? a : b; }
INLINE int most(int a, int b) { return a > b ? a : b; }
INLINE int row_of(const Level *l, const Field *f, int row) { return least(f->top + row * f->pitch, l->height - PATCH); }
INLINE int column_of(const Level *l, const Field *f, int c) { return least(f->left + c * f->pitch, l->width - PATCH); }
INLINE size_t at(const Level *l, int y, int x) { return (size_t)y * l->width + x; }

INLINE uint64_t next_random(uint64_t *state) { /* SplitMix64 */
    uint64_t z = (*state += 0x9E3779B97F4A7C15u);
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9u;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBu;
    return z ^ (z >> 31);
}

/* A uniform position within `reach` of `centre`, from 0 to `last`. */
INLINE int jump(uint32_t random, int centre, int reach, int last) {
    int low = most(centre - reach, 0), high = least(centre + reach, last);
    return low + (int)(((uint64_t)random * (uint32_t)(high - low + 1)) >> 32);
}

typedef struct {
    int16_t pixels[PATCH * ROW];
    int y, x, v, u; /* the target, and its best source so far */
    float price, cost;
} Match;

/* The sum of squared differences over half a patch. Loops of int16 with a fixed length become vector code. */
INLINE int32_t distance(const int16_t *restrict target, const uint8_t *restrict source, size_t stride) {
    int16_t gaps[PATCH / 2 * ROW];
    int32_t squares = 0;
    for (int row = 0; row < PATCH / 2; row++)
#pragma GCC unroll 1
        for (int k = 0; k < ROW; k++) gaps[row * ROW + k] = (int16_t)(target[row * ROW + k] - source[row * stride + k]);
    for (int k = 0; k < PATCH / 2 * ROW; k++) squares += gaps[k] * gaps[k];
    return squares;
}

INLINE void consider(const Level *l, const Search *s, Match *m, int v, int u, float share) {
    if (v < 0 || u < 0 || v > l->height - PATCH || u > l->width - PATCH || (v == m->v && u == m->u)) return;
    int wear = l->wear[at(l, v, u)];
    if (wear == UNUSABLE) return;
    float away = s->near_y * (float)abs(v - m->y) + s->near_x * (float)abs(u - m->x);
    float rate = share * (1 + away + s->wear * (float)wear), cost = s->base;
    for (int row = 0; row < PATCH; row += PATCH / 2) {
        cost += (float)distance(m->pixels + row * ROW, l->bytes + 4 * at(l, v + row, u), 4 * (size_t)l->width);
        if (cost * rate >= m->price) return;
    }
    m->price = cost * rate, m->cost = cost - s->base + PATCH * PATCH, m->v = v, m->u = u;
}

/* One PatchMatch pass over grid rows [first, last). Rows of other bands are read from `before`. */
EXPORT void search(const Level *l, const Field *f, const Search *s, const int32_t *before, int first, int last) {
    Match m = {0};
    for (int i = first; i < last; i++)
        for (int j = 0; j < f->columns; j++) {
            int row = s->step > 0 ? i : first + last - 1 - i, column = s->step > 0 ? j : f->columns - 1 - j;
            size_t n = (size_t)row * f->columns + column;
            if (f->trust[n] == 0) continue;
            m.y = row_of(l, f, row), m.x = column_of(l, f, column), m.v = m.u = -1, m.price = INFINITY;
            for (int y = 0; y < PATCH; y++) {
                const uint8_t *line = l->bytes + 4 * at(l, m.y + y, m.x);
                for (int k = 0; k < ROW; k++) m.pixels[y * ROW + k] = line[k];
            }
            for (int side = 0; side < 2; side++) {
                int r = row - s->step * side, c = column - s->step * !side;
                if (r < 0 || c < 0 || r >= f->rows || c >= f->columns) continue;
                size_t other = (size_t)r * f->columns + c;
                const int32_t *offset = (r >= first && r < last ? f->offsets : before) + 2 * other;
                if (f->trust[other] != 0) consider(l, s, &m, m.y + offset[0], m.x + offset[1], s->loyalty);
            }
            consider(l, s, &m, m.y + f->offsets[2 * n], m.x + f->offsets[2 * n + 1], 1);
            uint64_t state = s->seed + n * 0xD1342543DE82EF95u;
            for (int reach = s->radius; reach >= 1; reach /= 2) {
                uint64_t random = next_random(&state);
                int v = jump((uint32_t)random, m.v, reach, l->height - PATCH);
                consider(l, s, &m, v, jump((uint32_t)(random >> 32), m.u, reach, l->width - PATCH), 1);
            }
            f->offsets[2 * n] = m.v - m.y, f->offsets[2 * n + 1] = m.u - m.x, f->cost[n] = m.cost;
        }
}

INLINE void bias_rows(const Level *l, const Field *f, float limit, int first, int last, const int channels) {
    for (int row = first; row < last; row++)
        for (int column = 0; column < f->columns; column++) {
            size_t n = (size_t)row * f->columns + column;
            if (f->trust[n] == 0) continue;
            int y = row_of(l, f, row), x = column_of(l, f, column);
            float sums[PATCH * MOST_CHANNELS] = {0};
            for (int k = 0; k < PATCH; k++) {
                const float *target = l->image + channels * at(l, y + k, x);
                const float *source = l->image + channels * at(l, y + k + f->offsets[2 * n], x + f->offsets[2 * n + 1]);
                for (int c = 0; c < PATCH * channels; c++) sums[c] += target[c] - source[c];
            }
            for (int k = 1; k < PATCH; k++)
                for (int c = 0; c < channels; c++) sums[c] += sums[k * channels + c];
            for (int c = 0; c < channels - 1; c++) {
                float bias = sums[c] / (PATCH * PATCH);
                f->bias[n * channels + c] = bias < -limit ? -limit : bias > limit ? limit : bias;
            }
        }
}

/* Set each bias in grid rows [first, last) to the step from its source's mean to its target's, up to `limit`. */
EXPORT void measure_bias(const Level *l, const Field *f, float limit, int first, int last) {
    if (l->channels == 4) bias_rows(l, f, limit, first, last, 4);
    else bias_rows(l, f, limit, first, last, MOST_CHANNELS);
}

INLINE void quantise_pixel(const float *restrict pixel, const float *restrict matrix, uint8_t *restrict out, const int channels) {
    float mixed[4];
    for (int k = 0; k < 4; k++) mixed[k] = matrix[4 * channels + k];
    for (int c = 0; c < channels; c++)
        for (int k = 0; k < 4; k++) mixed[k] += pixel[c] * matrix[4 * c + k];
    for (int k = 0; k < 4; k++) out[k] = (uint8_t)least(most((int)mixed[k], 0), 255);
}

/* Derive the bytes of pixel rows [first, last) from the image. */
EXPORT void quantise(const Level *l, int first, int last) {
    float matrix[4 * (MOST_CHANNELS + 1)];
    const float *restrict image = l->image;
    uint8_t *restrict bytes = l->bytes;
    size_t begin = at(l, first, 0), end = at(l, last, 0);
    memcpy(matrix, l->matrix, sizeof(float) * 4 * (l->channels + 1));
    if (l->channels == 4)
        for (size_t n = begin; n < end; n++) quantise_pixel(image + 4 * n, matrix, bytes + 4 * n, 4);
    else
        for (size_t n = begin; n < end; n++) quantise_pixel(image + 5 * n, matrix, bytes + 4 * n, 5);
}

INLINE int touches_hole(const Level *l, int y, int x) {
    return l->hole[at(l, most(y - 1, 0), x)] | l->hole[at(l, least(y + 1, l->height - 1), x)] |
           l->hole[at(l, y, most(x - 1, 0))] | l->hole[at(l, y, least(x + 1, l->width - 1))];
}

INLINE int vote_rows(const Level *l, const Field *f, const float *taper, float typical, float *miss, int first, int last, const int channels) {
    int span = column_of(l, f, f->columns - 1) + PATCH - f->left;
    size_t count = (size_t)(last - first) * span;
    float *restrict sums = calloc(count * (channels + 1), sizeof(float)), *restrict totals = sums + count * channels;
    float spread[PATCH * MOST_CHANNELS];
    if (!sums) return 1;
    for (int c = 0; c < PATCH * channels; c++) spread[c] = taper[c / channels];
    for (int row = most(0, (first - PATCH - f->top) / f->pitch); row < f->rows && row_of(l, f, row) < last; row++)
        for (int column = 0; column < f->columns; column++) {
            size_t n = (size_t)row * f->columns + column;
            if (f->trust[n] == 0) continue;
            int y = row_of(l, f, row), x = column_of(l, f, column);
            float misfit = f->cost[n] / typical, weight = f->trust[n] * expf(misfit < 12 ? -misfit : -12);
            float bias[PATCH * MOST_CHANNELS];
            for (int k = 0; k < PATCH; k++) memcpy(bias + k * channels, f->bias + n * channels, sizeof(float) * channels);
            for (int k = most(0, first - y); k < least(PATCH, last - y); k++) {
                const float *restrict source = l->image + channels * at(l, y + k + f->offsets[2 * n], x + f->offsets[2 * n + 1]);
                size_t to = (size_t)(y + k - first) * span + x - f->left;
                float w = weight * taper[k];
                for (int c = 0; c < PATCH * channels; c++) sums[to * channels + c] += w * spread[c] * (source[c] + bias[c]);
                for (int c = 0; c < PATCH; c++) totals[to + c] += w * taper[c];
            }
        }
    for (int y = first; y < last; y++)
        for (int x = 0; x < span; x++) {
            size_t from = (size_t)(y - first) * span + x, to = at(l, y, f->left + x);
            if (totals[from] == 0) continue;
            float *pixel = l->image + to * channels, scale = 1 / totals[from];
            if (l->hole[to]) {
                for (int c = 0; c < channels; c++) pixel[c] = sums[from * channels + c] * scale;
                quantise_pixel(pixel, l->matrix, l->bytes + 4 * to, channels);
            } else if (miss && touches_hole(l, y, f->left + x)) {
                float *cell = miss + ((size_t)((y - f->top) / CELL) * ((span + CELL - 1) / CELL) + x / CELL) * channels;
                for (int c = 0; c < channels - 1; c++) cell[c] += pixel[c] - sums[from * channels + c] * scale;
                cell[channels - 1] += 1;
            }
        }
    free(sums);
    return 0;
}

/* Make each hole pixel in rows [first, last) the weighted mean of the patches that cover it. A patch whose cost
 * is `typical` counts 1/e. Returns 1 when memory runs out.
 *
 * `miss`, if given, covers the field's box in cells, and bands must not share a cell. For each known pixel on the
 * hole's border it adds up the pixel minus what the vote would have made it, and counts them in its last channel. */
EXPORT int vote(const Level *l, const Field *f, const float *taper, float typical, float *miss, int first, int last) {
    if (l->channels == 4) return vote_rows(l, f, taper, typical, miss, first, last, 4);
    return vote_rows(l, f, taper, typical, miss, first, last, MOST_CHANNELS);
}

/* From hole pixel (y, x), walk along (dy, dx) to the first known pixel. Returns the distance, or 0 at the edge. */
INLINE float walk(const float *depth, int height, int width, int y, int x, float dy, float dx, size_t *end, size_t *past) {
    for (float t = 1;; t += depth[*end] > 2.5f ? floorf(depth[*end] - 1) : 1) {
        int v = (int)floorf((float)y + t * dy + 0.5f), u = (int)floorf((float)x + t * dx + 0.5f);
        if (v < 0 || u < 0 || v >= height || u >= width) return 0;
        *end = (size_t)v * width + u;
        if (depth[*end] > 0) continue;
        v = least(most((int)floorf((float)v + dy + 0.5f), 0), height - 1);
        *past = (size_t)v * width + least(most((int)floorf((float)u + dx + 0.5f), 0), width - 1);
        return t;
    }
}

/* Bridge the hole (depth > 0) in rows [first, last) of `image` with straight lines. A line counts for more when it is
 * short, when `smooth` is alike at its two ends, when it runs along the edges there (`tensor` holds the yy, xy and xx
 * products of the gradient) and, by `level`, when it is horizontal. */
EXPORT void bridge(float *image, const float *smooth, const float *tensor, const float *depth, int height, int width,
                   int channels, float level, int first, int last) {
    enum { LINES = 16 };
    float sines[LINES], cosines[LINES], favour[LINES];
    for (int line = 0; line < LINES; line++) {
        sines[line] = sinf((float)line * 3.14159265f / LINES), cosines[line] = cosf((float)line * 3.14159265f / LINES);
        favour[line] = 1 + level * powf(fabsf(cosines[line]), 16);
    }
    for (int y = first; y < last; y++)
        for (int x = 0; x < width; x++) {
            size_t here = (size_t)y * width + x;
            double sums[MOST_CHANNELS] = {0}, total = 0;
            for (int line = 0; depth[here] > 0 && line < LINES; line++) {
                float dy = sines[line], dx = cosines[line], near[2], across = 0, gap = 0;
                size_t ends[2] = {here, here}, past[2] = {here, here};
                for (int side = 0; side < 2; side++) {
                    float t = walk(depth, height, width, y, x, side ? -dy : dy, side ? -dx : dx, ends + side, past + side);
                    const float *j = tensor + 3 * ends[side];
                    near[side] = t > 0 ? 1 / t : 0;
                    across += near[side] * (j[0] * dy * dy + 2 * j[1] * dy * dx + j[2] * dx * dx + 2) / (j[0] + j[2] + 4);
                }
                float both = near[0] + near[1];
                if (both == 0) continue;
                for (int c = 0; c < 3; c++) {
                    float step = smooth[past[0] * channels + c] - smooth[past[1] * channels + c];
                    gap += step * step / 3;
                }
                double weight = both / (near[0] * near[1] > 0 ? sqrtf(gap) + 8 : 32) / (across / both + 0.1f);
                weight = weight * weight * weight * favour[line];
                for (int side = 0; side < 2; side++)
                    for (int c = 0; near[side] > 0 && c < channels; c++)
                        sums[c] += weight * near[side] / both * image[ends[side] * channels + c];
                total += weight;
            }
            for (int c = 0; total > 0 && c < channels; c++) image[here * channels + c] = (float)(sums[c] / total);
        }
}

static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_patches", NULL, 0, NULL, NULL, NULL, NULL, NULL};

PyMODINIT_FUNC PyInit__patches(void) { return PyModuleDef_Init(&module); }
