#include "core/os/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static bool load(const struct library *library) {
    void *handle = dlopen(library->file, RTLD_LAZY);
    for (size_t i = 0; handle && library->names[i]; i++) {
        void *function = dlsym(handle, library->names[i]);
        if (!function)
            return false;
        memcpy((char *)library->functions + i * sizeof function, &function, sizeof function);
    }
    return handle != NULL;
}

bool library_load(struct library *library) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool is_loaded = library->is_loaded = library->is_loaded || load(library);
    pthread_mutex_unlock(&lock);
    return is_loaded;
}
