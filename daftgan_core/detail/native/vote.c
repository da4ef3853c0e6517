/* From sources to pixels. */

#include "patches.h"

/* A patch with no good source must keep a say, or its neighbours eat into it from both sides and meet in a hard edge. */
#define MOST_MISFIT 1.5f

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
CLONED void measure_bias(const Field *f, float limit, int first, int last) {
    const Level *l = f->level;
    if (l->channels == 4) bias_rows(l, f, limit, first, last, 4);
    else if (l->channels == 5) bias_rows(l, f, limit, first, last, 5);
    else bias_rows(l, f, limit, first, last, MOST_CHANNELS);
}

/* Derive the bytes of pixel rows [first, last) from the image. */
EXPORT CLONED void quantise(const Level *l, int first, int last) {
    float matrix[4 * (MOST_CHANNELS + 1)];
    const float *restrict image = l->image;
    uint8_t *restrict bytes = l->bytes;
    size_t begin = at(l, first, 0), end = at(l, last, 0);
    memcpy(matrix, l->matrix, sizeof(float) * 4 * (l->channels + 1));
    if (l->channels == 4)
        for (size_t n = begin; n < end; n++) quantise_pixel(image + 4 * n, matrix, bytes + 4 * n, 4);
    else
        for (size_t n = begin; n < end; n++) quantise_pixel(image + l->channels * n, matrix, bytes + 4 * n, l->channels);
}

INLINE int touches_hole(const Level *l, int y, int x) {
    return l->hole[at(l, most(y - 1, 0), x)] | l->hole[at(l, least(y + 1, l->height - 1), x)] |
           l->hole[at(l, y, most(x - 1, 0))] | l->hole[at(l, y, least(x + 1, l->width - 1))];
}

INLINE int vote_rows(const Level *l, const Field *f, const float *taper, float typical, float *miss,
                     int first, int last, const int channels) {
    int span = f->right - f->left;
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
            float misfit = f->cost[n] / typical, weight = f->trust[n] * expf(misfit < MOST_MISFIT ? -misfit : -MOST_MISFIT);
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
                float *cell = miss + ((size_t)((y - f->top) / CELL) * cells(span) + x / CELL) * channels;
                for (int c = 0; c < channels - 1; c++) cell[c] += pixel[c] - sums[from * channels + c] * scale;
                cell[channels - 1] += 1;
            }
        }
    free(sums);
    return 0;
}

/* Make each hole pixel in rows [first, last) the weighted mean of the patches that cover it, tapered by
 * `sigma`. A patch whose cost is `typical` counts 1/e. Returns 1 when memory runs out.
 *
 * `miss`, if given, covers the field's box in cells, and bands must not share a cell. For each known pixel on the
 * hole's border it adds up the pixel minus what the vote would have made it, and counts them in its last channel. */
CLONED int vote(const Field *f, float sigma, float typical, float *miss, int first, int last) {
    const Level *l = f->level;
    float taper[PATCH];
    for (int k = 0; k < PATCH; k++) taper[k] = expf(-0.5f * powf(((float)k - (PATCH - 1) / 2.0f) / sigma, 2));
    if (l->channels == 4) return vote_rows(l, f, taper, typical, miss, first, last, 4);
    if (l->channels == 5) return vote_rows(l, f, taper, typical, miss, first, last, 5);
    return vote_rows(l, f, taper, typical, miss, first, last, MOST_CHANNELS);
}
