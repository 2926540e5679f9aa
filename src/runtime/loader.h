/* loader.h: keeps the table of modules in step with the dynamic loader, and patches new ones. */
#pragma once

/* Call at start-up, before any other thread exists. The loader's hook calls it from then on. */
void loader_sync(void);
