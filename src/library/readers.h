/*
 * readers.h: the threads that run probes. Each has a word that it alone writes, with no barrier;
 * the thread that waits for them makes up for that with membarrier().
 */
#pragma once

/* Waits for every thread that is now among the probes to leave them. 0 or a negative errno. */
int readers_wait(void);

/* In the child of a fork. */
void readers_forget_others(void);
