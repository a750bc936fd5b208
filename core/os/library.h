/* Libraries that are loaded on first use. Few runs need them, and each would add a twentieth to the
 * start of every run. Safe from any thread. */
#pragma once

#include <stdbool.h>

struct library {
    const char *file;
    const char *const *names; /* ends in NULL */
    void *functions;          /* a struct with a pointer for each name */
    const char *absence;      /* what to say if it is not installed */
    bool is_loaded;
};

#define LIBRARY_POINTER(function) __typeof__(function) *(function);
#define LIBRARY_NAME(function) #function,

/* Defines `name`, whose members are the functions that the macro lists, and `name`_library. */
#define LIBRARY(name, file, FUNCTIONS)                                                           \
    static struct { FUNCTIONS(LIBRARY_POINTER) }(name);                                          \
    static struct library name##_library = {file,                                                \
                                            (const char *const[]){FUNCTIONS(LIBRARY_NAME) NULL}, \
                                            &(name), "reading this needs the library " file}

/* Its functions may be called once this has been true. */
bool library_load(struct library *library);
