/* Filling the catalog: what each operand stands for, and whether that can be read. Whatever an
 * operand covers becomes an input or a remark, or else is read under another name. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/input/archive.h"
#include "cli/input/catalog.h"
#include "cli/input/recording.h"
#include "core/os/descriptors.h"
#include "core/sched/pool.h"

enum { DEEPEST_ARCHIVE = 4 };

static const char is_binary[] = "this is a binary file, and is passed over";
static const char is_output[] = "this input is also the output";

/* It has the catalog's lock. */
struct admission {
    struct catalog *catalog;
    const struct budget *budget;
    struct catalog_use use;
    struct known_files
        listed; /* what has been found so far, and once that is anything, all that is named */
    bool knows_named, is_finding;
    size_t covered; /* files that are read, under whatever name */
    size_t faults;  /* remarks on those that are not */
    size_t binaries;
    const char *first_binary;
};

static const char *remark_on(struct admission *admission, enum remark_kind kind, const char *name,
                             const char *text) {
    struct catalog *catalog = admission->catalog;
    struct remark remark = {kind, name ? arena_string(&catalog->arena, slice_of(name)) : NULL, text,
                            admission->is_finding};
    ARENA_PUSH(&catalog->arena, catalog->remarks, catalog->remark_count, remark);
    admission->faults += kind < REMARK_EMPTY;
    return remark.name;
}

static struct remark judge(const struct catalog *catalog, const struct listed *file) {
    if (file->look.error)
        return (struct remark){REMARK_ERROR, .text = strerror(file->look.error)};
    if (file->not_read)
        return (struct remark){REMARK_NOT_READ, .text = file->not_read};
    if (file->input.found && known_files_add(catalog->known, file->input.identity, 0) &
                                 (FILE_OUTPUT | FILE_MESSAGES | FILE_TEED))
        return (struct remark){REMARK_NOTICE,
                               .text = "this input is also the output, and is passed over"};
    return (struct remark){REMARK_NOT_READ,
                           .text = file->input.found && file->look.is_binary && !file->look.archive
                                       ? is_binary
                                       : NULL};
}

struct remark catalog_judge(struct catalog *catalog, const char *path, bool found) {
    struct listed file = {
        .input = {
            .kind = &input_by_path, .decoding = &catalog->decoding, .found = found, .path = path}};
    file.look = input_look_at(&file.input, NULL);
    file.look.error = 0; /* whoever asks has it open */
    if (!found &&
        known_files_add(catalog->known, file.input.identity, 0) & (FILE_OUTPUT | FILE_TEED))
        return (struct remark){REMARK_ERROR, .text = is_output};
    return judge(catalog, &file);
}

struct looking {
    const struct admission *admission;
    struct listing *listing;
    struct arena *copies; /* one for each thread */
    size_t room;          /* in each of those */
    atomic_size_t taken;  /* files that some thread has */
};

static void look_at_some(void *context, size_t thread) {
    enum { AT_A_TIME = 32 };
    struct looking *looking = context;
    const struct admission *admission = looking->admission;
    size_t count = looking->listing->count;
    struct copies copies = {.thinner = admission->use.thinner};
    for (size_t i = 0; !budget_is_withdrawn(admission->budget); i++) {
        if (i % AT_A_TIME == 0)
            i = atomic_fetch_add(&looking->taken, AT_A_TIME);
        if (i >= count)
            break;
        struct listed *file = &looking->listing->files[i];
        file->input.decoding = &admission->catalog->decoding;
        if (file->input.kind)
            file->look = input_look_at(&file->input,
                                       copies.arena.footprint < looking->room ? &copies : NULL);
    }
    looking->copies[thread] = copies.arena;
}

/* To open many small files again would take longer than to read them. */
static size_t room_for_copies(struct catalog *catalog, size_t files) {
    enum { MANY_FILES = 256, PARTS_OF_BUDGET = 16, MOST = 128 << 20 };
    if (files < MANY_FILES || catalog->settings.follows)
        return 0;
    size_t room = size_min(budget_limit(&catalog->budget) / PARTS_OF_BUDGET, MOST);
    return room - size_min(catalog->copied, room);
}

static void look_at_all(const struct admission *admission, struct listing *listing,
                        size_t threads) {
    struct catalog *catalog = admission->catalog;
    struct looking looking = {admission, listing,
                              ARENA_ARRAY(&catalog->arena, struct arena, threads),
                              room_for_copies(catalog, listing->count) / threads};
    struct pool *pool = pool_create(threads);
    pool_for_each(pool, threads, look_at_some, &looking);
    pool_destroy(pool);
    for (size_t i = 0; i < threads; i++) {
        catalog->copied += looking.copies[i].footprint;
        arena_adopt(&catalog->arena, &looking.copies[i]);
    }
}

/* Each thread has a descriptor, and perhaps a decoder. */
static size_t threads_to_look(const struct catalog *catalog, size_t files) {
    enum { FILES_FOR_EACH = 128, MOST_THREADS = 16 };
    size_t useful = size_min(files / FILES_FOR_EACH, MOST_THREADS);
    size_t allowed = catalog->settings.threads;
    if (useful <= 1)
        return 1;
    useful = size_min(useful, 1 + descriptors_raise_limit() / MOST_THREADS);
    return size_min(useful, allowed ? allowed : pool_usable_processors());
}

static void look_at_found(void *context, struct listing *listing) {
    const struct admission *admission = context;
    look_at_all(admission, listing, threads_to_look(admission->catalog, listing->count));
}

/* While a rotation is being compressed, or if it was kept, the two stand side by side. */
static void drop_copies(struct admission *admission, struct listing *listing) {
    for (size_t i = 1; i < listing->count; i++) {
        struct listed *earlier = &listing->files[i - 1];
        struct listed *later = &listing->files[i];
        if (earlier->name.unpacked != later->name.unpacked ||
            strncmp(earlier->name.path, later->name.path, later->name.unpacked) != 0 ||
            !earlier->input.kind || !later->input.kind || earlier->look.error ||
            later->look.error || earlier->look.archive || later->look.archive)
            continue;
        struct listed *copy = log_name_is_packed(&later->name) ? later : earlier;
        struct listed *kept = copy == later ? earlier : later;
        if (!input_is_copied_in(&copy->input, &kept->input))
            continue;
        remark_on(admission, REMARK_NOTICE, copy->name.path,
                  arena_printf(&admission->catalog->arena,
                               "this is a copy of %s, and is passed over", kept->name.path));
        *later = *kept;
        earlier->rest.places = 0;
    }
}

static void admit_all(struct admission *admission, struct listing *listing, size_t depth);

static void admit_members(struct admission *admission, const struct listed *archive, size_t depth) {
    struct catalog *catalog = admission->catalog;
    const char *name = archive->input.name.bytes;
    struct listing members = {0};
    size_t hidden = 0;
    const char *failure =
        depth == DEEPEST_ARCHIVE
            ? "this is past the limit of 4 archives, one within the other"
            : archive_list((struct unpacking){&catalog->arena, &catalog->spool, admission->budget},
                           archive, &members, &hidden);
    remark_on(admission, REMARK_SILENT, name, NULL);
    if (failure)
        remark_on(admission, REMARK_ERROR, name, failure);
    if (hidden > 0)
        remark_on(admission, REMARK_NOTICE, name,
                  arena_printf(&catalog->arena, "%zu hidden %s passed over", hidden,
                               hidden == 1 ? "member was" : "members were"));

    look_at_all(admission, &members, 1);
    admit_all(admission, &members, depth + 1);
}

static void admit(struct admission *admission, const struct listed *file, size_t depth) {
    const char *name = file->input.name.bytes;
    struct remark remark = judge(admission->catalog, file);
    if (!remark.text && file->look.archive) {
        admit_members(admission, file, depth);
    } else if (!pattern_is_met(file->rest) && !file->look.error && !file->not_read) {
        return;
    } else if (remark.text == is_binary) {
        name = remark_on(admission, REMARK_SILENT, name, NULL);
        if (admission->binaries++ == 0)
            admission->first_binary = name;
    } else if (remark.text) {
        remark_on(admission, remark.kind, name, remark.text);
    } else if (catalog_append(admission->catalog, file->input)) {
        admission->covered++;
    } else {
        remark_on(admission, REMARK_ERROR, name, CATALOG_FULL);
    }
}

static void admit_all(struct admission *admission, struct listing *listing, size_t depth) {
    drop_copies(admission, listing);
    for (size_t i = 0; i < listing->count && !budget_is_withdrawn(admission->budget); i++) {
        const struct listed *file = &listing->files[i];
        if (depth == 0 && pattern_is_met(file->rest) &&
            known_files_add(&admission->listed, file->input.identity, FILE_READ))
            admission->covered++;
        else if (file->rest.places != 0)
            admit(admission, file, depth);
    }
}

/* Zero, or an errno. */
static int look_up(const char *operand, struct stat *status) {
    bool fails =
        strcmp(operand, "-") == 0
            ? fstat(STDIN_FILENO, status) != 0
            : stat(operand, status) != 0 || faccessat(AT_FDCWD, operand, R_OK, AT_EACCESS) != 0;
    return fails ? errno : 0;
}

bool operand_is_readable(const char *operand) {
    struct arena arena = {0};
    int error = look_up(operand, &(struct stat){0});
    bool is_readable = !error || ((error == ENOENT || error == ENOTDIR) &&
                                  listing_make(operand, NULL, &arena, &(struct listing){0}));
    arena_release(&arena);
    errno = error;
    return is_readable;
}

/* A file that is named is read there, and not also where it is found. */
static void know_named(struct admission *admission) {
    const struct catalog_settings *settings = &admission->catalog->settings;
    struct stat status;
    for (size_t i = 0; !admission->knows_named && i < settings->operand_count; i++)
        if (stat(settings->operands[i], &status) == 0)
            known_files_add(&admission->listed, identity_of(&status), FILE_READ);
    admission->knows_named = true;
}

/* A rotation while a directory is being listed could take a file past the listing. */
static bool admit_found(struct admission *admission, const char *operand) {
    enum { TRIES = 4 };
    struct arena arena = {0};
    struct listing listing;
    bool stands_for_files = false;
    for (int tries = 0; tries == 0 || (tries < TRIES && !listing_is_current(&listing)); tries++) {
        arena_reset(&arena);
        stands_for_files =
            listing_make(operand, &(struct looker){look_at_found, admission}, &arena, &listing);
    }
    know_named(admission);
    admission->is_finding = true;
    admit_all(admission, &listing, 0);
    admission->is_finding = false;
    arena_release(&arena);
    return stands_for_files;
}

/* Only what is named like an archive is looked into now. Any other turns out to be one when it is
 * read, as a pipe does. */
static void admit_named(struct admission *admission, const char *operand,
                        const struct stat *status) {
    struct catalog *catalog = admission->catalog;
    struct listed file = {.input = {slice_of(operand), &input_stream, &catalog->decoding},
                          .rest = PATTERN_OF_ALL};
    struct input *input = &file.input;
    input->path = input_is_stdin(input) ? NULL : operand;
    if (S_ISREG(status->st_mode)) {
        input->kind = input->path ? &input_by_path : &input_by_descriptor;
        input->offset = input->path ? 0 : (uint64_t)lseek(STDIN_FILENO, 0, SEEK_CUR);
    } else if (catalog->settings.keeps_streams) {
        recording_start(input, catalog->settings.limits_streams, &catalog->budget, &catalog->arena);
    }
    input_set_status(input, status);
    if (status->st_size > 0 && S_ISREG(status->st_mode) &&
        (log_name_is_archive(operand) || catalog->settings.follows))
        file.look = input_look_at(input, NULL);
    /* Stdin is read once, however often it is named. */
    if (input->kind == &input_by_descriptor &&
        known_files_add(&admission->listed, input->identity, FILE_OUTPUT) & FILE_OUTPUT)
        input->offset += input->size;
    /* To append a result to its own input is safe. An empty one has been emptied by the shell. */
    if ((admission->use.writes_while_reading || status->st_size == 0) &&
        known_files_add(catalog->known, input->identity, 0) & FILE_OUTPUT)
        remark_on(admission, REMARK_ERROR, operand, is_output);
    else
        admit(admission, &file, 0);
}

static void admit_operand(struct admission *admission, const char *operand) {
    bool follows = admission->catalog->settings.follows;
    size_t binaries = admission->binaries;
    struct stat status = {0};
    int error = look_up(operand, &status);
    bool is_directory = S_ISDIR(status.st_mode);
    admission->covered = admission->faults = 0;
    if ((error || is_directory) && admit_found(admission, operand)) {
        if (is_directory || admission->covered + admission->faults > 0 ||
            admission->binaries > binaries)
            error = 0;
    } else if (is_directory && !error) {
        error = EISDIR;
    } else if (!error || (error == ENOENT && follows)) {
        admit_named(admission, operand, error ? &(struct stat){.st_mode = S_IFREG} : &status);
    }
    if (error && !(error == ENOENT && follows))
        remark_on(admission, REMARK_ERROR, operand, strerror(error == ENOTDIR ? ENOENT : error));
    else if (admission->covered + admission->faults == 0 && !follows)
        remark_on(admission, REMARK_EMPTY, operand, "there is no file to read in it");
}

static void begin_admission(struct admission *admission, struct catalog *catalog,
                            const struct budget *budget) {
    *admission = (struct admission){catalog, budget};
    known_files_init(&admission->listed);
    pthread_mutex_lock(&catalog->lock);
}

static void end_admission(struct admission *admission) {
    if (admission->binaries > 0)
        remark_on(admission, REMARK_NOT_READ, NULL,
                  arena_printf(&admission->catalog->arena, "%zu binary %s passed over (first: %s)",
                               admission->binaries,
                               admission->binaries == 1 ? "file was" : "files were",
                               admission->first_binary));
    pthread_mutex_unlock(&admission->catalog->lock);
    known_files_release(&admission->listed);
}

static void list_operands(struct admission *admission) {
    struct catalog *catalog = admission->catalog;
    const struct catalog_settings *settings = &catalog->settings;
    catalog->count = catalog->remark_count = 0;
    for (size_t i = 0; i < size_max(settings->operand_count, 1); i++)
        admit_operand(admission, settings->operand_count > 0 ? settings->operands[i] : "-");
    catalog->listed = catalog->count;
    catalog->size = settings->follows ? UNKNOWN_SIZE : 0;
    for (size_t i = 0; i < catalog->listed; i++)
        if (__builtin_add_overflow(catalog->size, catalog_at(catalog, i)->size, &catalog->size))
            catalog->size = UNKNOWN_SIZE;
    catalog->is_listed = !budget_is_withdrawn(admission->budget);
}

bool catalog_list(struct catalog *catalog, struct catalog_use use, const struct budget *budget) {
    struct admission admission;
    begin_admission(&admission, catalog, budget);
    admission.use = use;
    bool is_first = !catalog->is_listed;
    if (is_first)
        list_operands(&admission);
    end_admission(&admission);
    return is_first;
}

static void destroy_spool(void *spool) {
    spill_release(spool);
    free(spool);
}

void catalog_list_spooled(struct catalog *catalog, size_t index, struct spill *spool,
                          const char *failure, const struct budget *budget) {
    struct admission admission;
    begin_admission(&admission, catalog, budget);
    arena_defer(&catalog->arena, destroy_spool, spool);
    struct input *input = catalog_at(catalog, index);
    if (input->first_member == 0) {
        struct listed file = {
            .input = {input->name, .decoding = input->decoding, .modified = input->modified},
            .rest = PATTERN_OF_ALL};
        size_t first = catalog->count;
        size_t remark_count = catalog->remark_count;
        const char *full = input_move_to_spool(&file.input, spool, spool->size, &catalog->arena);
        if (full || failure)
            remark_on(&admission, REMARK_ERROR, input->name.bytes, full ? full : failure);
        if (!full && (file.look = input_look_at(&file.input, NULL)).archive)
            admit_members(&admission, &file, 0);
        if (admission.covered + admission.faults == 0)
            remark_on(&admission, REMARK_EMPTY, input->name.bytes,
                      "there is no file to read in it");
        if (budget_is_withdrawn(budget)) {
            catalog->remark_count = remark_count;
            admission.binaries = 0;
        } else {
            input->member_count = catalog->count - first;
            input->first_member = first;
        }
    }
    end_admission(&admission);
}
