/* Runs a level's steps on however many threads call `work`.
 *
 * Steps last a millisecond or less, and waking a sleeping thread takes a good part of that, so threads stay in here
 * and only yield between steps. */

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include "patches.h"

#ifdef _WIN32
#include <windows.h>
#define increment(counter) (InterlockedIncrement((volatile LONG *)(counter)) - 1)
#define current(counter) ReadAcquire((volatile LONG *)(counter))
#define give_way SwitchToThread
#else
#include <sched.h>
#define increment(counter) __atomic_fetch_add(counter, 1, __ATOMIC_ACQ_REL)
#define current(counter) __atomic_load_n(counter, __ATOMIC_ACQUIRE)
#define give_way sched_yield
#endif

enum { INHERIT, ENLARGE, BIAS, SEARCH, VOTE, LAST_VOTE, HOLD, SHARE, SETTLE, WEAR, PULL };

/* Its bands are the tasks from `first` to `end`, which may start once `after` tasks are done. */
typedef struct {
    int32_t kind, first, end, after;
    float value;
    uint64_t seed;
} Step;

typedef struct {
    const Field *field, *coarser;
    Rules rules;
    Small start, layout;
    const float *leeway;
    float *pull, *miss;
    const Step *steps;
    const int32_t *grid_edges, *pixel_edges;
    int32_t bands, tasks, taken, done, failed;
    float base, typical;
} Job;

static void share_edges(const Job *job) {
    const Field *f = job->field;
    size_t row = 2 * (size_t)f->columns;
    for (int band = 1; band < job->bands; band++) {
        size_t from = (job->grid_edges[band] - 1) * row;
        memcpy(f->before + from, f->offsets + from, 2 * row * sizeof(int32_t));
    }
}

static int perform(Job *job, const Step *step, int band) {
    const Field *f = job->field;
    const Rules *rules = &job->rules;
    int first = job->grid_edges[band], last = job->grid_edges[band + 1];
    int top = job->pixel_edges[band], bottom = job->pixel_edges[band + 1];
    Small pull = {job->layout.height, job->layout.width, job->layout.shift, job->pull};
    float median, quartile;
    switch (step->kind) {
    case INHERIT: inherit(f, job->coarser, step->seed, first, last); break;
    case ENLARGE: enlarge(f, &job->start, 0, top, bottom); break;
    case SEARCH: search(f, rules, job->base, step->seed, first, last); /* fall through */
    case BIAS: measure_bias(f, rules->most_bias, first, last); break;
    case VOTE: return vote(f, step->value, job->typical, NULL, top, bottom);
    case LAST_VOTE: return vote(f, step->value, job->typical, job->miss, top, bottom);
    case HOLD: enlarge(f, &pull, 1, top, bottom); break;
    case SHARE: share_edges(job); break;
    case WEAR: return measure_wear(f, rules->most_wear);
    case PULL: return measure_pull(f, &job->layout, job->leeway, step->value, rules->hold_label, job->pull);
    case SETTLE:
        measure_costs(f, &median, &quartile);
        job->base = PATCH * PATCH + rules->base * median, job->typical = rules->misfit * quartile;
    }
    return 0;
}

/* Do up to `count` tasks. Returns 0 when none is left. A task that is taken gets finished, so no wait is endless. */
EXPORT int work(Job *job, int count) {
    for (const Step *step = job->steps; count--; increment(&job->done)) {
        int task = increment(&job->taken);
        if (task >= job->tasks) return 0;
        while (step->end <= task) step++;
        while (current(&job->done) < step->after) give_way();
        if (perform(job, step, task - step->first)) increment(&job->failed);
    }
    return 1;
}

static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_patches", NULL, 0, NULL, NULL, NULL, NULL, NULL};

PyMODINIT_FUNC PyInit__patches(void) { return PyModuleDef_Init(&module); }
