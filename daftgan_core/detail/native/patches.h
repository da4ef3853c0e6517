/* The inner loops of the detail stage. kernels.py and steps.py mirror these structures.
 *
 * A step works on bands of rows, and no band writes what another reads. So bands can run on any number of threads,
 * in any order, and give the same pixels. */

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#define INLINE static __forceinline
#define restrict __restrict
#define CLONED
#else
#define EXPORT __attribute__((visibility("default")))
#define INLINE static inline __attribute__((always_inline))
#if defined(__x86_64__) && defined(__GLIBC__)
#define CLONED __attribute__((target_clones("avx2", "default")))
#else
#define CLONED
#endif
#endif

enum { PATCH = 8, MOST_CHANNELS = 6, CELL = 4 };

/* One scale of a window. A patch is named by its top left pixel. */
typedef struct {
    int32_t height, width, channels;
    int32_t sheet;           /* the window's own rows; any below them hold copies of it, as further sources */
    float *image;            /* height x width x channels; colours, then maybe a label, then texture energy */
    uint8_t *bytes;          /* height x width x 4: what patches are compared on */
    const float *matrix;     /* (channels + 1) x 4, from image to bytes; the last row is added */
    const uint8_t *hole;     /* height x width */
    const uint8_t *unusable; /* height x width: the patches that may not be copied */
} Level;

/* The patches to be filled, on a grid, and where each is copied from. */
typedef struct {
    const Level *level;
    int32_t rows, columns, pitch, top, left, right;
    const float *trust;    /* rows x columns: weight in the vote; 0 for a patch that misses the hole */
    int32_t *offsets;      /* rows x columns x 2: source minus target, as y and x */
    int32_t *before;       /* the same as it was before this search, kept only at the edges of bands */
    float *cost;           /* rows x columns */
    float *bias;           /* rows x columns x channels: added to the source's pixels */
    uint8_t *wear;         /* the level in cells: how much the sources there are already used */
    const int32_t *usable; /* usables x 2: a sample of the sources, as y and x */
    int32_t usables;
} Field;

/* A picture of the level that is 2^shift times smaller. */
typedef struct {
    int32_t height, width, shift;
    float *image;
} Small;

/* The search's constants; tuning.py explains them. */
typedef struct {
    float near_y, near_x, wear, most_wear, base, loyalty, most_bias, misfit, hold_label, copy_penalty;
    int32_t radius;
} Rules;

INLINE int least(int a, int b) { return a < b ? a : b; }
INLINE int most(int a, int b) { return a > b ? a : b; }
INLINE int row_of(const Level *l, const Field *f, int row) { return least(f->top + row * f->pitch, l->sheet - PATCH); }
INLINE int column_of(const Level *l, const Field *f, int c) { return least(f->left + c * f->pitch, l->width - PATCH); }
INLINE size_t at(const Level *l, int y, int x) { return (size_t)y * l->width + x; }
INLINE int cells(int pixels) { return (pixels + CELL - 1) / CELL; }

INLINE void quantise_pixel(const float *restrict pixel, const float *restrict matrix, uint8_t *restrict out,
                           const int channels) {
    float mixed[4];
    for (int k = 0; k < 4; k++) mixed[k] = matrix[4 * channels + k];
    for (int c = 0; c < channels; c++)
        for (int k = 0; k < 4; k++) mixed[k] += pixel[c] * matrix[4 * c + k];
    for (int k = 0; k < 4; k++) out[k] = (uint8_t)least(most((int)mixed[k], 0), 255);
}

/* search.c: on rows of the grid */
void inherit(const Field *f, const Field *coarser, uint64_t seed, int first, int last);
void search(const Field *f, const Rules *rules, float base, uint64_t seed, int first, int last);
void measure_costs(const Field *f, float *median, float *quartile);
int measure_wear(const Field *f, float limit);

/* vote.c */
void measure_bias(const Field *f, float limit, int first, int last);
int vote(const Field *f, float sigma, float typical, float *miss, int first, int last);

/* hold.c: on rows of pixels */
void enlarge(const Field *f, const Small *small, int add, int first, int last);
int measure_pull(const Field *f, const Small *layout, const float *leeway, float texture, float label, float *pull);
