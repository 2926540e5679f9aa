/* api.h: the public header, without the constructor that it gives a program. */
#pragma once

#define PWIRE_BUILDING_LIBRARY_
#include <probewire/probewire.h>
