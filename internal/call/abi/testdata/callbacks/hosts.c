#include <pthread.h>
#include <stdint.h>

typedef int function(float, int, double *);
static function *kept;

int64_t keep(function *f) { return (int64_t)(kept = f); }

double use_kept(void) {
    double out;
    int n = kept(1.5f, -2, &out);
    return n + out;
}

static void *work(void *result) {
    *(double *)result = use_kept();
    return NULL;
}

double on_thread(void) {
    pthread_t thread;
    double result;
    pthread_create(&thread, NULL, work, &result);
    pthread_join(thread, NULL);
    return result;
}
