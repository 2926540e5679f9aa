/* board_commands.h: the commands that list, show, start, stop and reset histograms. */
#pragma once

#include "session/control/command.h"

/* Their context is a struct board. */
extern const struct control_command board_commands[];
