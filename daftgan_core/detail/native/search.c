/* PatchMatch: where each patch is copied from. */

#include "patches.h"

enum { ROW = PATCH * 4 };

INLINE uint64_t next_random(uint64_t *state) { /* SplitMix64 */
    uint64_t z = (*state += 0x9E3779B97F4A7C15u);
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9u;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBu;
    return z ^ (z >> 31);
}

INLINE uint64_t own_seed(uint64_t seed, size_t patch) { return seed + patch * 0xD1342543DE82EF95u; }

/* A uniform position within `reach` of `centre`, from 0 to `last`. */
INLINE int jump(uint32_t random, int centre, int reach, int last) {
    int low = most(centre - reach, 0), high = least(centre + reach, last);
    return low + (int)(((uint64_t)random * (uint32_t)(high - low + 1)) >> 32);
}

typedef struct {
    int16_t pixels[PATCH * ROW];
    int y, x, v, u; /* the target, and its best source so far */
    float base, price, cost;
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

INLINE int usable(const Level *l, int v, int u) {
    return v >= 0 && u >= 0 && v <= l->height - PATCH && u <= l->width - PATCH && !l->unusable[at(l, v, u)];
}

INLINE void consider(const Level *l, const uint8_t *wear, const Rules *rules, Match *m, int v, int u, float share) {
    if ((v == m->v && u == m->u) || !usable(l, v, u)) return;
    float worn = wear[(size_t)(v / CELL) * cells(l->width) + u / CELL];
    int row_in_sheet = v < l->sheet ? v : v % l->sheet;
    float away = rules->near_y * (float)abs(row_in_sheet - m->y) + rules->near_x * (float)abs(u - m->x);
    float rate = share * (1 + away + rules->wear * worn + (v < l->sheet ? 0 : rules->copy_penalty)), cost = m->base;
    for (int row = 0; row < PATCH; row += PATCH / 2) {
        cost += (float)distance(m->pixels + row * ROW, l->bytes + 4 * at(l, v + row, u), 4 * (size_t)l->width);
        if (cost * rate >= m->price) return;
    }
    m->price = cost * rate, m->cost = cost - m->base + PATCH * PATCH, m->v = v, m->u = u;
}

/* One pass down the band and one up. `base` is added to every cost, so that even a perfect match pays its shares. */
CLONED void search(const Field *f, const Rules *rules, float base, uint64_t seed, int first, int last) {
    const Level *l = f->level;
    Match m = {.base = base};
    for (int step = 1; step >= -1; step -= 2, seed = next_random(&seed))
        for (int i = first; i < last; i++)
            for (int j = 0; j < f->columns; j++) {
                int row = step > 0 ? i : first + last - 1 - i, column = step > 0 ? j : f->columns - 1 - j;
                size_t n = (size_t)row * f->columns + column;
                if (f->trust[n] == 0) continue;
                m.y = row_of(l, f, row), m.x = column_of(l, f, column), m.v = m.u = -1, m.price = INFINITY;
                for (int y = 0; y < PATCH; y++) {
                    const uint8_t *line = l->bytes + 4 * at(l, m.y + y, m.x);
                    for (int k = 0; k < ROW; k++) m.pixels[y * ROW + k] = line[k];
                }
                for (int side = 0; side < 2; side++) {
                    int r = row - step * side, c = column - step * !side;
                    if (r < 0 || c < 0 || r >= f->rows || c >= f->columns) continue;
                    size_t other = (size_t)r * f->columns + c;
                    const int32_t *to = (r >= first && r < last ? f->offsets : f->before) + 2 * other;
                    if (f->trust[other] != 0) consider(l, f->wear, rules, &m, m.y + to[0], m.x + to[1], rules->loyalty);
                }
                consider(l, f->wear, rules, &m, m.y + f->offsets[2 * n], m.x + f->offsets[2 * n + 1], 1);
                for (int copy = l->sheet; copy < l->height; copy += l->sheet)
                    consider(l, f->wear, rules, &m, m.y + copy, m.x, 1);
                uint64_t state = own_seed(seed, n);
                for (int reach = rules->radius; reach >= 1; reach /= 2) {
                    uint64_t random = next_random(&state);
                    int v = jump((uint32_t)random, m.v, reach, l->height - PATCH);
                    consider(l, f->wear, rules, &m, v, jump((uint32_t)(random >> 32), m.u, reach, l->width - PATCH), 1);
                }
                f->offsets[2 * n] = m.v - m.y, f->offsets[2 * n + 1] = m.u - m.x, f->cost[n] = m.cost;
            }
}

/* Of the `count` patches from `start`, the one that lies nearest to half of `place`. */
INLINE int above(int place, int start, int pitch, int count) {
    return least(most((place - PATCH / 2 - 2 * start + pitch) / (2 * pitch), 0), count - 1);
}

/* Give each patch the source of the coarser one above it, or else any source, with no say in the first vote. */
void inherit(const Field *f, const Field *coarser, uint64_t seed, int first, int last) {
    const Level *l = f->level;
    for (int row = first; row < last; row++)
        for (int column = 0; column < f->columns; column++) {
            size_t n = (size_t)row * f->columns + column;
            if (f->trust[n] == 0) continue;
            int y = row_of(l, f, row), x = column_of(l, f, column), v = -1, u = -1;
            if (coarser) {
                size_t other = (size_t)above(y, coarser->top, coarser->pitch, coarser->rows) * coarser->columns +
                               above(x, coarser->left, coarser->pitch, coarser->columns);
                int sheet = coarser->level->sheet; /* halving rounds it up, so each copy starts a little later there */
                int source = row_of(coarser->level, coarser, (int)(other / coarser->columns));
                int copy = (source + coarser->offsets[2 * other]) / sheet;
                v = y + 2 * coarser->offsets[2 * other] + copy * (l->sheet - 2 * sheet);
                u = x + 2 * coarser->offsets[2 * other + 1];
            }
            if (!usable(l, v, u)) {
                uint64_t state = own_seed(seed, n);
                const int32_t *any = f->usable + 2 * (next_random(&state) % (uint64_t)f->usables);
                v = any[0], u = any[1], f->cost[n] = INFINITY;
            }
            f->offsets[2 * n] = v - y, f->offsets[2 * n + 1] = u - x;
        }
}

/* From a histogram of the costs' leading bits, so to within 1/32. Every cost is from 2^6 to 2^24. */
void measure_costs(const Field *f, float *median, float *quartile) {
    enum { DROPPED = 18, LOWEST = (127 + 6) << 5, BINS = 18 << 5 };
    uint32_t bits, counts[BINS] = {0}, total = 0, seen = 0;
    for (size_t n = 0; n < (size_t)f->rows * f->columns; n++) {
        if (f->trust[n] == 0) continue;
        memcpy(&bits, f->cost + n, sizeof bits);
        counts[least((int)(bits >> DROPPED) - LOWEST, BINS - 1)]++, total++;
    }
    for (int bin = 0; seen < total - total / 4; seen += counts[bin++]) {
        bits = (uint32_t)(LOWEST + bin) << DROPPED;
        if (seen <= total / 2) memcpy(median, &bits, sizeof bits);
        memcpy(quartile, &bits, sizeof bits);
    }
}

/* Blur by 1 2 1 between values that are `step` apart. */
INLINE void soften(const float *restrict from, float *restrict to, size_t count, size_t step) {
    for (size_t n = step; n + step < count; n++) to[n] = (from[n - step] + from[n + step]) / 4 + from[n] / 2;
}

/* Count, in eighths, how many times over the pixels around each cell are used. Without the blur, a patch
 * would dodge the wear by moving one cell. Returns 1 when memory runs out. */
CLONED int measure_wear(const Field *f, float limit) {
    const Level *l = f->level;
    int height = cells(l->height), width = cells(l->width);
    size_t padded = (size_t)width + 2, count = (height + 2) * padded;
    float *uses = calloc(2 * count, sizeof(float)), each = 8.0f * (float)(f->pitch * f->pitch) / (CELL * CELL);
    if (!uses) return 1;
    for (int row = 0; row < f->rows; row++)
        for (int column = 0; column < f->columns; column++) {
            size_t n = (size_t)row * f->columns + column;
            if (f->trust[n] == 0) continue;
            int v = row_of(l, f, row) + f->offsets[2 * n], u = column_of(l, f, column) + f->offsets[2 * n + 1];
            uses[(v / CELL + 1) * padded + u / CELL + 1] += each;
        }
    for (int pass = 0; pass < 2; pass++)
        soften(uses, uses + count, count, 1), soften(uses + count, uses, count, padded);
    for (int y = 0; y < height; y++) {
        uint8_t *restrict wear = f->wear + (size_t)y * width;
        const float *restrict used = uses + (y + 1) * padded + 1;
        for (int x = 0; x < width; x++) wear[x] = (uint8_t)(used[x] < limit ? used[x] : limit);
    }
    free(uses);
    return 0;
}
