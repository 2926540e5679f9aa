/*
 * help.h: describes the commands and their options on standard output: as text for people, and as
 * JSON, from which the build makes the manual pages and the shells' completions.
 */
#pragma once

#include "cli/options.h"

/* `commands` ends with NULL, and `specs` with one that has no name. */
void print_overview(FILE *out, const struct command *const *commands);
void print_overview_as_json(const struct command *const *commands);

void print_help(const struct command *command, const struct option_spec *specs);
void print_help_as_json(const struct option_spec *specs);
