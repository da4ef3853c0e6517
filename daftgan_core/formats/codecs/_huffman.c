/* JPEG's Huffman layer (ITU-T T.81, annexes F and G): a scan to quantised coefficients and back.
 * Called through ctypes from jpeg_scans.py. Coefficients are int16, 64 to a block, in zigzag order. */

#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <stdint.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT
#endif

typedef struct {
    int16_t *blocks;
    int32_t stride, across, down; /* blocks in a row of the array, and in one unit each way */
    void *dc, *ac;                /* tables: see each function */
} Component;

typedef struct {
    Component components[4];
    int32_t count, columns;         /* components, and units in a row */
    int32_t first, last, high, low; /* the band of coefficients; the bit known so far, and the bit this scan adds */
} Scan;

static inline int16_t *block_of(const Scan *s, const Component *c, int unit, int n) {
    size_t row = (size_t)(unit / s->columns) * c->down + n / c->across;
    return c->blocks + 64 * (row * c->stride + (size_t)(unit % s->columns) * c->across + n % c->across);
}

typedef struct {
    const uint8_t *data;
    size_t at; /* in bits */
    int broken;
} Reader;

static inline uint32_t peek(const Reader *r) { /* the next 16 bits */
    const uint8_t *p = r->data + r->at / 8;
    return ((uint32_t)p[0] << 16 | (uint32_t)p[1] << 8 | p[2]) >> (8 - r->at % 8) & 0xFFFF;
}

static inline int take(Reader *r, int bits) {
    int value = (int)(peek(r) >> (16 - bits));
    r->at += bits;
    return value;
}

static inline int take_symbol(Reader *r, const uint16_t *table) {
    int entry = table[peek(r)];
    r->broken |= entry == 0;
    r->at += entry >> 8;
    return entry & 255;
}

static inline int take_signed(Reader *r, int bits) {
    int value = take(r, bits);
    return bits && value < 1 << (bits - 1) ? value - (1 << bits) + 1 : value;
}

/* `ended` counts further blocks that an end-of-band run covers. */
static inline void read_band(Reader *r, const Scan *s, const uint16_t *table, int16_t *block, int *ended) {
    if (*ended) {
        --*ended;
        return;
    }
    for (int k = s->first ? s->first : 1; k <= s->last; k++) {
        int symbol = take_symbol(r, table), run = symbol >> 4, size = symbol & 15;
        if (!size && run < 15) {
            if (s->first) *ended = (1 << run) - 1 + take(r, run);
            return;
        }
        k += run;
        if (size && k > s->last) r->broken = 1;
        else if (size) block[k] = (int16_t)(take_signed(r, size) * (1 << s->low));
    }
}

static inline void refine_band(Reader *r, const Scan *s, const uint16_t *table, int16_t *block, int *ended) {
    int bit = 1 << s->low;
    for (int k = s->first; k <= s->last; k++) {
        int zeros = 64, value = 0;
        if (!*ended) {
            int symbol = take_symbol(r, table), run = symbol >> 4;
            if (symbol & 15) value = take(r, 1) ? bit : -bit;
            if (value || run == 15) zeros = run;
            else *ended = (1 << run) + take(r, run);
        }
        for (; k <= s->last && (block[k] || zeros-- > 0); k++)
            if (block[k] && take(r, 1) && !(block[k] & bit)) block[k] = (int16_t)(block[k] + (block[k] > 0 ? bit : -bit));
        if (k <= s->last) block[k] = (int16_t)value;
    }
    if (*ended) --*ended;
}

/* Read units [begin, end), one restart interval, from `size` unstuffed bytes that 1,024 spare ones follow.
 * Tables are uint16, indexed by the next 16 bits, and hold length << 8 | symbol. Returns 1 on bad or short data. */
EXPORT int decode(const Scan *s, const uint8_t *data, size_t size, int begin, int end) {
    Reader r = {data, 0, 0};
    int16_t previous[4] = {0};
    int ended = 0;
    for (int unit = begin; unit < end; unit++)
        for (int i = 0; i < s->count; i++) {
            const Component *c = s->components + i;
            for (int n = 0; n < c->across * c->down; n++) {
                int16_t *block = block_of(s, c, unit, n);
                if (!s->first && s->high) block[0] = (int16_t)(block[0] | take(&r, 1) << s->low);
                if (!s->first && !s->high) {
                    previous[i] = (int16_t)(previous[i] + take_signed(&r, take_symbol(&r, c->dc) & 15));
                    block[0] = (int16_t)(previous[i] * (1 << s->low));
                }
                if (s->first && s->high) refine_band(&r, s, c->ac, block, &ended);
                else if (s->last) read_band(&r, s, c->ac, block, &ended);
                if (r.broken || r.at > 8 * size) return 1;
            }
        }
    return 0;
}

typedef struct {
    uint8_t *out;
    uint64_t bits;
    int held;
} Writer;

static inline void put(Writer *w, uint32_t value, int bits) {
    w->bits = w->bits << bits | value;
    for (w->held += bits; w->held >= 8; w->held -= 8) *w->out++ = (uint8_t)(w->bits >> (w->held - 8));
}

static inline void emit(Writer *w, uint32_t *table, int run, int value) {
    int size = 0;
    for (int rest = value < 0 ? -value : value; rest && size < 15; rest >>= 1) size++;
    uint32_t *entry = table + (run << 4 | size);
    if (!w->out) ++*entry;
    else put(w, (*entry & 0xFFFF) << size | ((uint32_t)(value - (value < 0)) & ((1u << size) - 1)), (int)(*entry >> 16) + size);
}

/* Code every bit of the band in `units` units, unstuffed, and return the bytes written. Tables are uint32, indexed by
 * symbol, and hold length << 16 | code. With no `out`, count each symbol in them instead. */
EXPORT size_t encode(const Scan *s, uint8_t *out, int units) {
    Writer w = {out, 0, 0};
    int previous[4] = {0};
    for (int unit = 0; unit < units; unit++)
        for (int i = 0; i < s->count; i++) {
            const Component *c = s->components + i;
            for (int n = 0; n < c->across * c->down; n++) {
                const int16_t *block = block_of(s, c, unit, n);
                int next = s->first ? s->first : 1, top = s->last;
                if (!s->first) emit(&w, c->dc, 0, block[0] - previous[i]), previous[i] = block[0];
                while (top >= next && !block[top]) top--;
                for (int k = next; k <= top; k++) {
                    if (!block[k]) continue;
                    for (; k - next > 15; next += 16) emit(&w, c->ac, 15, 0);
                    emit(&w, c->ac, k - next, block[k]);
                    next = k + 1;
                }
                if (top < s->last) emit(&w, c->ac, 0, 0);
            }
        }
    if (!out) return 0;
    put(&w, 0x7F, 7); /* pad the last byte with ones */
    return (size_t)(w.out - out);
}

static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_huffman", NULL, 0, NULL, NULL, NULL, NULL, NULL};

PyMODINIT_FUNC PyInit__huffman(void) { return PyModuleDef_Init(&module); }
