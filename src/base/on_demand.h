/*
 * on_demand.h: for libraries that few runs need, and that would slow the start of all the others.
 */
#pragma once

#include <dlfcn.h>

/* The function that a header declares as `name`, in what dlopen() returned. */
#define LOOK_UP(library, name) ((__typeof__(name) *)dlsym(library, #name))
