/* The process's stdout and stderr. Each message is one write, so any thread may make one. */
#pragma once

#include "cli/output/receiver.h"

/* Writes results to stdout and messages to stderr. Settle its colours before any thread starts. */
extern struct receiver console;

void complain(const char *format, ...) PRINTF_LIKE(1);

/* From now on a terminal gets no control sequence but colours. Before any thread starts. */
void console_guard_terminals(void);
