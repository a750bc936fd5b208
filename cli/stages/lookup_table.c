/* The table is an input like any other, so it has a small pipeline of its own. One ordered step
 * names the columns, and for JSON that means reading every line. The workers read the rows of CSV.
 */
#include "cli/stages/lookup_table.h"

#include "cli/formats/columns.h"
#include "cli/formats/csv.h"
#include "cli/formats/csv_rows.h"
#include "cli/values/utf8.h"
#include "core/base/hash.h"
#include "core/base/hash_map.h"
#include "core/base/serial.h"
#include "core/stream/evaluate.h"

enum { MOST_COLUMNS = 1000 };

struct loader {
    struct lookup_table *table;
    struct arena *arena; /* for the last step, while it runs */
    struct slice key_column;
    size_t memory_left;

    /* For the step that takes the lines. */
    enum { KIND_UNKNOWN, KIND_JSON, KIND_CSV, KIND_COLUMNS } kind;
    struct slice separator; /* of those */
    struct json_scanner json;

    /* For that step if they are JSON, or else for the one that takes the first row. */
    bool has_key;
    size_t key_index;       /* in a CSV row */
    struct hash_map places; /* of the columns, plus one */

    const char *failure; /* for the last step */
};

/* The rows of one batch, on their way into the table. */
struct reading_rows {
    struct loader *loader;
    struct batch *batch;
    size_t at;
    struct buffer cells; /* of the row in hand */
};

static void refuse(const struct reading_rows *reading, uint64_t origin, const char *why) {
    batch_fail(reading->batch, reading->at, origin, "%s", why);
}

static void fail(struct loader *loader, uint64_t origin, struct slice why) {
    uint64_t line = origin == NO_ORIGIN ? 0 : origin_line(origin);
    if (!loader->failure)
        loader->failure = line > 0 ? arena_printf(loader->arena, "line %llu: %.*s",
                                                  (unsigned long long)line, SLICE_ARGS(why))
                                   : arena_string(loader->arena, why);
}

static size_t column_of(const struct reading_rows *reading, struct slice name) {
    struct loader *loader = reading->loader;
    size_t *place = hash_map_intern(&loader->places, name, hash_bytes(name));
    if (*place == 0 && loader->table->columns.count == MOST_COLUMNS)
        refuse(reading, NO_ORIGIN, "it is past the limit of 1,000 columns");
    else if (*place == 0)
        row_names_add(&loader->table->columns, name, &loader->table->names);
    *place = *place ? *place : loader->table->columns.count;
    return *place - 1;
}

static void add_cell(struct reading_rows *reading, size_t column, enum spelling spelling,
                     struct slice text) {
    varint_append(&reading->cells, column);
    buffer_push(&reading->cells, (char)spelling);
    varint_append(&reading->cells, text.size);
    buffer_append_padded(&reading->cells, text);
}

/* These fill reading->cells. False if the record has no key. */
typedef bool read_fn(struct reading_rows *reading, const struct record *record, struct slice *key);

static bool read_object(struct reading_rows *reading, const struct record *record,
                        struct slice *key) {
    struct loader *loader = reading->loader;
    struct arena *arena = &reading->batch->arena;
    bool found = false;
    if (ascii_trim(record_text(record)).size == 0)
        return false;
    if (!json_scan_object(&loader->json, record_text(record))) {
        refuse(reading, record->origin, "this is not a JSON object");
        return false;
    }
    for (size_t i = 0; i < loader->json.member_count; i++) {
        struct json_member member = loader->json.members[i];
        struct slice name = json_unescape(member.name, arena);
        if (!slice_equal(name, loader->key_column)) {
            add_cell(reading, column_of(reading, name), SPELLED_JSON, member.value);
            continue;
        }
        struct value value = value_of_json(member.value, arena);
        *key = value.kind == VALUE_TEXT ? value_bytes(value) : member.value;
        found = value.kind != VALUE_NULL;
        loader->has_key = true;
    }
    return found;
}

static void take_header(void *local, struct batch *batch) {
    struct loader *loader = local;
    if (batch->count == 0 || loader->has_key || loader->table->columns.count > 0)
        return;
    const struct row_names *names = &csv_header_of(batch->records)->row;
    for (size_t i = names->count; i-- > 0;) {
        bool is_exact = slice_equal(names->names[i], loader->key_column);
        if (is_exact ||
            (!loader->has_key && utf8_equal_caseless(names->names[i], loader->key_column))) {
            loader->key_index = i;
            loader->has_key = true;
        }
    }
    for (size_t i = 0; i < names->count; i++)
        if (!loader->has_key || i != loader->key_index)
            column_of(&(struct reading_rows){loader, batch}, names->names[i]);
}

static bool read_row(struct reading_rows *reading, const struct record *record, struct slice *key) {
    const struct loader *loader = reading->loader;
    const struct csv_header *header = csv_header_of(record);
    struct csv_cells cells = {record_text(record), header->separator, header->separator == '\t'};
    size_t count = 0;
    for (struct slice cell; csv_next_cell(&cells, &reading->batch->arena, &cell); count++) {
        if (header->spaced)
            slice_take(&cells.rest, SLICE(" "));
        if (count == loader->key_index)
            *key = cell;
        else if (count < header->row.count)
            add_cell(reading, count - (count > loader->key_index), SPELLED_TEXT, cell);
        cells.malformed |= count >= header->row.count && ascii_trim(cell).size > 0;
    }
    if (cells.malformed)
        refuse(reading, record->origin, "this is not CSV with the header's columns");
    return loader->has_key && count > loader->key_index;
}

/* A table with no header has the columns col1, col2 and so on. */
static bool read_columns(struct reading_rows *reading, const struct record *record,
                         struct slice *key) {
    struct loader *loader = reading->loader;
    bool found = false;
    struct slice cell;
    for (int number = 1; record->text_size > 0 && number <= MOST_COLUMNS + 2 &&
                         column_find(record_text(record), loader->separator, number, &cell);
         number++) {
        struct slice name = slice_of(arena_printf(&reading->batch->arena, "col%d", number));
        if (slice_equal(name, loader->key_column)) {
            *key = cell;
            found = loader->has_key = true;
        } else {
            add_cell(reading, column_of(reading, name), SPELLED_TEXT, cell);
        }
    }
    return found;
}

static void add_rows(struct loader *loader, struct batch *batch, read_fn *read) {
    struct slice *keys = ARENA_ARRAY(&batch->arena, struct slice, batch->count);
    struct lookup_row *rows = ARENA_ARRAY(&batch->arena, struct lookup_row, batch->count);
    size_t count = 0;
    struct reading_rows reading = {loader, batch};
    for (; reading.at < batch->count && batch->settled == batch->note_count; reading.at++) {
        const struct record *record = &batch->records[reading.at];
        reading.cells.size = 0;
        if (read(&reading, record, &keys[count]))
            rows[count++] = (struct lookup_row){
                arena_copy(&batch->arena, buffer_slice(&reading.cells)), record->origin};
    }
    buffer_release(&reading.cells);
    if (lookup_rows_add(loader->table->rows, keys, rows, count, &batch->arena) >
        loader->memory_left)
        refuse(&reading, NO_ORIGIN,
               "'lookup' holds it in memory, and it is past the budget; raise --memory");
    batch_settle(batch);
    batch_keep_range(batch, 0, 0);
}

static void take_lines(void *local, struct batch *batch) {
    struct loader *loader = local;
    for (size_t i = 0; i < batch->count && loader->kind == KIND_UNKNOWN; i++) {
        struct slice text = ascii_trim(record_text(&batch->records[i]));
        if (text.size > 0)
            loader->kind = text.bytes[0] == '{' ? KIND_JSON : KIND_CSV;
    }
    if (loader->kind == KIND_JSON || loader->kind == KIND_COLUMNS)
        add_rows(loader, batch, loader->kind == KIND_JSON ? read_object : read_columns);
}

static void take_rows(void *local, struct batch *batch) {
    add_rows(local, batch, read_row);
}

static size_t test_nothing(void *local, struct batch *batch, bool *holds, enum until until) {
    (void)local, (void)until;
    memset(holds, false, batch->count);
    return batch->count;
}

static void take_notes(void *loader, const struct batch *batch) {
    for (size_t i = 0; i < batch->note_count; i++)
        if (batch->notes[i].kind == NOTE_ERROR)
            fail(loader, batch->notes[i].origin, batch->notes[i].text);
}

/* A header with no row under it has reached no step. */
static void check_bare_header(struct loader *loader, struct csv_title title) {
    struct row_names names = {0};
    bool has_key = false;
    struct csv_cells cells = {title.line, title.separator, title.separator == '\t'};
    for (struct slice cell; title.line.size > 0 && csv_next_cell(&cells, loader->arena, &cell);) {
        has_key |= utf8_equal_caseless(ascii_trim(cell), loader->key_column);
        row_names_add(&names, ascii_trim(cell), loader->arena);
    }
    if (!has_key)
        loader->table->columns = names;
}

static void load(struct loader *loader, const struct side_files *files, const char *name,
                 size_t threads) {
    static const struct wanted_names nothing;
    struct side_file file;
    side_file_open(&file, files, name, threads);
    struct pipeline pipeline;
    struct closure closure = {loader, .effects = EFFECTS_VISIBLE};
    pipeline_init(&pipeline, loader->arena, SOURCE_ORDERED);
    sequential_stage(&pipeline, (struct mapper){closure, take_lines}, NULL);
    struct csv_titles *titles = csv_titles_create(loader->arena);
    csv_rows_stage(&pipeline, (struct csv_layout){.titles = titles}, &nothing);
    sequential_stage(&pipeline, (struct mapper){closure, take_header}, NULL);
    peek_stage(&pipeline, (struct mapper){closure, take_rows});
    match_stage(&pipeline, (struct predicate){.test = test_nothing}, true, NULL, NULL);
    struct plan plan = plan_make(&pipeline);
    file.run.report = take_notes;
    file.run.context = loader;
    unsigned depth = serial_pause();
    if (file.catalog.count == 1)
        evaluate(&plan, file.source, &file.run);
    serial_resume(depth);
    if (!loader->has_key && loader->table->columns.count == 0)
        check_bare_header(loader, csv_titles_get(titles, 0));
    /* An archive on a pipe is an input beside its members. */
    if (file.catalog.count > (file.catalog.listed == 1 ? 2 : 1))
        loader->failure = "it stands for several files";
    const char *failure = side_file_close(&file, loader->arena);
    if (failure)
        loader->failure = failure;
}

static void release_table(void *object) {
    struct lookup_table *table = object;
    lookup_rows_destroy(table->rows);
    arena_release(&table->names);
}

/* Each has some blocks in hand, which should be a small part of the budget. */
static size_t threads_for(const struct program_settings *settings, size_t memory) {
    enum { MEMORY_FOR_EACH = 64 * DEFAULT_BLOCK_SIZE };
    return size_min(settings->threads ? settings->threads : pool_usable_processors(),
                    memory / MEMORY_FOR_EACH + 1);
}

const struct lookup_table *lookup_table_read(struct builder *builder, const struct expr *path,
                                             struct slice key_column, bool has_header) {
    struct lookup_table *table = ARENA_NEW(builder->arena, struct lookup_table);
    struct scope *scope = &builder->program->scope;
    if (!builder->program->side_files) {
        ARENA_PUSH(builder->arena, scope->unread_places, scope->unread_count, path->place);
        return table;
    }
    size_t memory = budget_limit(scope->budget);
    size_t threads = threads_for(builder->settings, memory);
    table->rows = lookup_rows_create(threads);
    arena_defer(builder->arena, release_table, table);
    struct loader loader = {table,
                            builder->arena,
                            key_column,
                            memory - scope->budget->claimed,
                            has_header ? KIND_UNKNOWN : KIND_COLUMNS,
                            scope->separator};
    hash_map_init(&loader.places, sizeof(size_t));
    const char *name = arena_string(builder->arena, value_bytes(path->constant));
    load(&loader, builder->program->side_files, name, threads);
    budget_claim(scope->budget, &(size_t){0}, lookup_rows_close(table->rows));
    hash_map_release(&loader.places);
    json_scanner_release(&loader.json);
    if (loader.failure)
        script_fail(builder->script, path->place, "%s: %s", name, loader.failure);
    struct suggestion suggestion = {.name = key_column};
    for (size_t i = 0; i < table->columns.count; i++)
        suggestion_consider(&suggestion, table->columns.names[i]);
    if (!loader.has_key && table->columns.count > 0)
        script_fail(builder->script, path->place, "%s has no column '%.*s'%s", name,
                    SLICE_ARGS(key_column),
                    suggestion.best.size > 0 ? suggestion_text(&suggestion, builder->arena)
                                             : "; name the one to match with 'as COLUMN'");
    if (!loader.has_key)
        builder->program->warning =
            arena_printf(builder->arena, "%s has no rows, so 'lookup' finds nothing", name);

    return table;
}
