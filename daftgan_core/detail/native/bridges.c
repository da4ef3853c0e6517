/* Straight lines across a hole. */

#include "patches.h"

/* From hole pixel (y, x), walk along (dy, dx) to the first known pixel. Returns the distance, or 0 at the edge. */
INLINE float walk(const float *depth, int height, int width, int y, int x, float dy, float dx,
                  size_t *end, size_t *past) {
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
 * products of the gradient) and, by `level`, when it is horizontal. `doubt` gets the variance, by
 * those weights, of the colours at the lines' ends. */
EXPORT CLONED void bridge(float *image, float *doubt, const float *smooth, const float *tensor, const float *depth,
                          int height, int width, int channels, float level, int first, int last) {
    enum { LINES = 16 };
    float sines[LINES], cosines[LINES], favour[LINES];
    for (int line = 0; line < LINES; line++) {
        sines[line] = sinf((float)line * 3.14159265f / LINES), cosines[line] = cosf((float)line * 3.14159265f / LINES);
        favour[line] = 1 + level * powf(fabsf(cosines[line]), 16);
    }
    for (int y = first; y < last; y++)
        for (int x = 0; x < width; x++) {
            size_t here = (size_t)y * width + x;
            double sums[MOST_CHANNELS] = {0}, squares = 0, total = 0;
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
                for (int side = 0; side < 2; side++) {
                    if (near[side] == 0) continue;
                    const float *end = image + ends[side] * channels;
                    double share = weight * near[side] / both;
                    for (int c = 0; c < channels; c++) sums[c] += share * end[c];
                    for (int c = 0; c < 3; c++) squares += share * end[c] * end[c];
                    total += share;
                }
            }
            if (total == 0) continue;
            for (int c = 0; c < channels; c++) image[here * channels + c] = (float)(sums[c] / total);
            for (int c = 0; c < 3; c++) squares -= sums[c] * sums[c] / total;
            doubt[here] = (float)fmax(squares / total / 3, 0);
        }
}
