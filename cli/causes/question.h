/* The condition with which a stage chooses some records, to set them beside the rest. */
#pragma once

#include "cli/plan/builder.h"

struct question {
    const struct expr *condition;
    struct slice written;
    struct slice *reads; /* fields, and functions named alone, as a script writes them */
    size_t read_count;
    bool reads_text, reads_level, reads_time;
    bool
        recognises; /* no stage has given the records fields, so they get those of a bare `parse` */
};

/* Reads the condition, and adds it to the code. */
struct question question_take(struct builder *builder, struct code *code);

/* Whether it reads that field, or one that holds it. */
bool question_reads(const struct question *question, struct slice written);

/* Says so, if there are no records on either side. */
bool question_has_sides(struct batch *batch, const char *stage, uint64_t chosen, uint64_t rest);
