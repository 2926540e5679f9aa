// Passes eight 256-bit vectors and returns one, often enough to fill any event buffer. The upper
// halves vanish if a hook saves only xmm registers and then calls code that runs vzeroupper.
//
// flags: -mavx -pthread
// calls: combine=300000 spread=300000
#include "hazard.h"
#include <immintrin.h>
#include <pthread.h>

TRACED __m256d spread(double x)
{
	BARRIER();
	return _mm256_setr_pd(x, x + 1, x + 2, x + 3);
}

TRACED __m256d combine(__m256d a, __m256d b, __m256d c, __m256d d, __m256d e, __m256d f, __m256d g,
                       __m256d h)
{
	BARRIER();
	return a + b + c + d + e + f + g + h;
}

/* Left without a compiler hook, so that a thread's first hooked call has vector arguments. */
__attribute__((no_instrument_function)) static void *worker(void *arg)
{
	__m256d v = { 0, 1, 2, 3 };
	for (int i = 0; i < 150000; i++) {
		__m256d sum = combine(v, v * 2, v * 3, v * 4, v * 5, v * 6, v * 7, v * 8);
		for (int lane = 0; lane < 4; lane++)
			CHECK(sum[lane] == 36.0 * (i + lane));
		v = spread(i + 1);
	}
	return arg;
}

int main(void)
{
	pthread_t thread;
	worker(NULL);
	CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
	CHECK(pthread_join(thread, NULL) == 0);
	puts("all four lanes kept");
}
