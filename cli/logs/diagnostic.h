/* The place in a source file that a compiler, a linter or a test runner names. Text must be padded.
 */
#pragma once

#include "cli/formats/fields.h"

/* Its slices are of the text. There may be no column. */
struct diagnostic {
    struct slice file, line, column;
    struct slice rest; /* what the line says after the place */
};

/* The place that a line opens with, or that rustc points at. */
bool diagnostic_read(struct slice line, struct diagnostic *diagnostic);

/* The place of a whole entry: the first that it names, or the innermost of a Python traceback. */
bool diagnostic_find(struct slice lines, struct diagnostic *diagnostic);

/* Adds .file, .line and any .column, if the line is one. */
bool diagnostic_add_fields(struct field_writer *fields, struct slice line);
