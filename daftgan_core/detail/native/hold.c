/* Between a level and a smaller picture of it: starting from one, and keeping to the layout. */

#include "patches.h"

/* Where pixel `place` falls among `count` small ones: between `*low` and `*high`, by the share that is returned. */
INLINE float between(int place, int shift, int count, int *low, int *high) {
    int halves = most(2 * place + 1 - (1 << shift), 0);
    *low = halves >> (shift + 1), *high = least(*low + 1, count - 1);
    return (float)(halves & ((2 << shift) - 1)) / (float)(2 << shift);
}

INLINE void enlarge_rows(const Field *f, const Small *small, int add, int first, int last, const int channels) {
    const Level *l = f->level;
    for (int y = first; y < last; y++) {
        int top, bottom, left, right;
        float down = between(y, small->shift, small->height, &top, &bottom);
        const float *upper = small->image + (size_t)top * small->width * channels;
        const float *lower = small->image + (size_t)bottom * small->width * channels;
        for (int x = f->left; x < f->right; x++) {
            if (!l->hole[at(l, y, x)]) continue;
            float across = between(x, small->shift, small->width, &left, &right), made[MOST_CHANNELS];
            float *pixel = l->image + channels * at(l, y, x);
            for (int c = 0; c < channels; c++) {
                float a = upper[left * channels + c] * (1 - across) + upper[right * channels + c] * across;
                float b = lower[left * channels + c] * (1 - across) + lower[right * channels + c] * across;
                made[c] = a * (1 - down) + b * down + (add ? pixel[c] : 0);
            }
            memcpy(pixel, made, sizeof(float) * channels);
            quantise_pixel(made, l->matrix, l->bytes + 4 * at(l, y, x), channels);
        }
    }
}

/* Set the hole's pixels to `small`, interpolated, or `add` that to them. */
CLONED void enlarge(const Field *f, const Small *small, int add, int first, int last) {
    if (f->level->channels == 4) enlarge_rows(f, small, add, first, last, 4);
    else if (f->level->channels == 5) enlarge_rows(f, small, add, first, last, 5);
    else enlarge_rows(f, small, add, first, last, MOST_CHANNELS);
}

/* The step from the hole's mean under one pixel of the layout to that pixel. Returns its mean square in colour. */
INLINE float step_back(const Level *l, const Small *layout, int row, int column, float *step, const int channels) {
    int shift = layout->shift, count = 0;
    float sums[MOST_CHANNELS] = {0};
    for (int y = row << shift; y < least((row + 1) << shift, l->height); y++)
        for (int x = column << shift; x < least((column + 1) << shift, l->width); x++)
            if (l->hole[at(l, y, x)]) {
                for (int c = 0; c < channels; c++) sums[c] += l->image[channels * at(l, y, x) + c];
                count++;
            }
    const float *wanted = layout->image + ((size_t)row * layout->width + column) * channels;
    for (int c = 0; c < channels; c++) step[c] = count ? wanted[c] - sums[c] / (float)count : 0;
    return (step[0] * step[0] + step[1] * step[1] + step[2] * step[2]) / 3;
}

/* Set `pull`, at the layout's size, to what takes the fill back to the layout where it has strayed by much more than
 * `leeway`, and makes up the share `texture` of any contrast that it lacks. A leeway of 0 leaves a pixel alone.
 * If there is a label, it goes back by the share `label` in any case. Returns 1 when memory runs out. */
CLONED int measure_pull(const Field *f, const Small *layout, const float *leeway, float texture, float label,
                        float *pull) {
    const Level *l = f->level;
    int height = layout->height, width = layout->width, channels = l->channels;
    float *strayed = calloc((size_t)(height + 2) * (width + 2), sizeof(float));
    if (!strayed) return 1;
    for (int row = 0; row < height; row++)
        for (int column = 0, n = row * width; column < width; column++, n++)
            if (leeway[n] > 0)
                strayed[(row + 1) * (width + 2) + column + 1] =
                    channels == 4 ? step_back(l, layout, row, column, pull + 4 * n, 4)
                                  : step_back(l, layout, row, column, pull + channels * n, channels);
    for (int row = 0; row < height; row++)
        for (int column = 0, n = row * width; column < width; column++, n++) {
            if (leeway[n] == 0) continue;
            float around = 0, *step = pull + channels * n;
            for (int k = 0; k < 9; k++) around += strayed[(row + k / 3) * (width + 2) + column + k % 3] / 9;
            float excess = around / (leeway[n] * leeway[n]), share = 1 - 1 / (1 + excess * excess);
            for (int c = 0; c < channels - 2; c++) step[c] *= share;
            step[channels - 2] *= fmaxf(share, label);
            step[channels - 1] *= step[channels - 1] > 0 ? texture : share;
        }
    free(strayed);
    return 0;
}
