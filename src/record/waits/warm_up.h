/*
 * warm_up.h: the kernel takes 10 to 20 ms to start watching threads, unless somebody did so within
 * the last second. No signal ends that wait, so a process that is in it cannot exit.
 */
#pragma once

#include <stdbool.h>

/*
 * Has a process of its own do the waiting, which holds no descriptor. Outside a container it
 * may outlive this one. False if the kernel refuses, or if `stop` became readable first. Call it
 * once.
 */
bool warm_up_kernel(int stop);
