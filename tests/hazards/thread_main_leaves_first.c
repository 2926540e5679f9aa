// The main thread calls pthread_exit and a worker carries on, so the last thread ends the process.
// Exposes a recorder that stops with the main thread, and a tracer thread that keeps it alive.
//
// flags: -pthread
// calls: leaf=30100 farewell=1
#include "hazard.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_t main_thread;
static volatile long leaves;

TRACED void leaf(void)
{
	leaves++;
}

TRACED void farewell(void)
{
	CHECK(leaves == 30100);
	puts("the last thread ran the exit handler");
}

static void *survivor(void *unused)
{
	void *result;
	CHECK(pthread_join(main_thread, &result) == 0 && result == &main_thread);
	for (int i = 0; i < 30000; i++)
		leaf();
	return unused;
}

int main(void)
{
	for (int i = 0; i < 100; i++)
		leaf();
	CHECK(atexit(farewell) == 0);
	main_thread = pthread_self();
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, survivor, NULL) == 0);
	pthread_exit(&main_thread);
}
