#include "cli/logs/names.h"

#include "cli/logs/known_times.h"
#include "cli/logs/levels.h"
#include "cli/values/cursor.h"
#include "core/base/once.h"
#include "core/base/short_key.h"

/* Names that tell whose record it is. */
enum {
    JOURNALD = 1,
    CLOUDWATCH = 2,
    GELF = 4,
    CALLER = 8,
    VERBOSITY = 16,
    SHORT_MESSAGE = 32,
    PINO = 64,
    ERROR_FIELD = 128,
    DOCKER = 256
};

/* Within a role, an earlier row wins. Letter case does not count, unless the name is in capitals.
 * A name with a dot is also that path. */
static const struct known_name {
    const char *name;
    enum role role;
    enum level_scale scale;
    bool needs_number;
    bool is_common; /* a program may give the name to data of its own */
    unsigned sign;
    const char *nanos; /* the member beside it that holds the fraction */
} names[] = {
    {"@timestamp", ROLE_TIME}, /* ECS, Logstash */
    {"@t", ROLE_TIME},         /* Serilog */
    {"t.$date", ROLE_TIME},    /* MongoDB */
    {"__REALTIME_TIMESTAMP", ROLE_TIME, .sign = JOURNALD},
    {"_time", ROLE_TIME}, /* VictoriaLogs, Splunk */
    {"timestamp", ROLE_TIME, .is_common = true},
    {"time", ROLE_TIME, .is_common = true},
    {"ts", ROLE_TIME, .is_common = true},
    {"timeUnixNano", ROLE_TIME},
    {"observedTimeUnixNano", ROLE_TIME},
    {"timeMillis", ROLE_TIME},                                   /* log4j */
    {"instant.epochSecond", ROLE_TIME, .nanos = "nanoOfSecond"}, /* likewise */
    {"timestamp.seconds", ROLE_TIME, .nanos = "nanos"},          /* Google Cloud */
    {"asctime", ROLE_TIME},                                      /* Python */
    {"datetime", ROLE_TIME},                                     /* Monolog */
    {"time_iso8601", ROLE_TIME},                                 /* nginx */
    {"time_local", ROLE_TIME},                                   /* likewise */
    {"start_time", ROLE_TIME},                                   /* Envoy */
    {"t", ROLE_TIME},                                            /* Grafana */
    {"date", ROLE_TIME},

    {"PRIORITY", ROLE_LEVEL, SCALE_SYSLOG},
    {"@l", ROLE_LEVEL},         /* Serilog */
    {"levelname", ROLE_LEVEL},  /* Python */
    {"level_name", ROLE_LEVEL}, /* Monolog */
    {"level", ROLE_LEVEL, SCALE_PINO, .is_common = true},
    {"severity", ROLE_LEVEL, SCALE_GOOGLE, .is_common = true},
    {"log.level", ROLE_LEVEL}, /* ECS */
    {"lvl", ROLE_LEVEL},
    {"loglevel", ROLE_LEVEL},
    {"log_level", ROLE_LEVEL},
    {"@level", ROLE_LEVEL}, /* hclog */
    {"severityText", ROLE_LEVEL},
    {"severity_text", ROLE_LEVEL},
    {"error_severity", ROLE_LEVEL}, /* PostgreSQL */
    {"severityNumber", ROLE_LEVEL, SCALE_OTEL},
    {"severity_number", ROLE_LEVEL, SCALE_OTEL},
    {"levelno", ROLE_LEVEL, SCALE_PYTHON},
    {"body.level", ROLE_LEVEL},
    {"s", ROLE_LEVEL}, /* MongoDB, and only with its time */
    {"status", ROLE_LEVEL, SCALE_STATUS, true},
    {"status_code", ROLE_LEVEL, SCALE_STATUS, true},
    {"statusCode", ROLE_LEVEL, SCALE_STATUS, true},
    {"response_code", ROLE_LEVEL, SCALE_STATUS, true}, /* Envoy */
    {"sc-status", ROLE_LEVEL, SCALE_STATUS, true},     /* W3C */
    {"httpRequest.status", ROLE_LEVEL, SCALE_STATUS, true},

    {"message", ROLE_MESSAGE, .is_common = true},
    {"msg", ROLE_MESSAGE, .is_common = true, .sign = SHORT_MESSAGE},
    {"_msg", ROLE_MESSAGE},
    {"@m", ROLE_MESSAGE},
    {"@message", ROLE_MESSAGE},
    {"RenderedMessage", ROLE_MESSAGE},
    {"@mt", ROLE_MESSAGE},
    {"MessageTemplate", ROLE_MESSAGE},
    {"fields.message", ROLE_MESSAGE}, /* Rust's tracing */
    {"textPayload", ROLE_MESSAGE},    /* Google Cloud */
    {"jsonPayload.message", ROLE_MESSAGE},
    {"short_message", ROLE_MESSAGE, .sign = GELF}, /* GELF */
    {"event", ROLE_MESSAGE},                       /* structlog */
    {"body", ROLE_MESSAGE},                        /* OpenTelemetry */
    {"body.stringValue", ROLE_MESSAGE},
    {"body.message", ROLE_MESSAGE},
    {"log", ROLE_MESSAGE, .sign = DOCKER},

    {"ingestionTime", ROLES, .sign = CLOUDWATCH},
    {"logStream", ROLES, .sign = CLOUDWATCH},
    {"caller", ROLES, .sign = CALLER},
    {"v", ROLES, .sign = VERBOSITY},
    {"err", ROLES, .sign = ERROR_FIELD},
    {"hostname", ROLES, .sign = PINO},
};

enum { PLACE_BITS = 10, PLACES = 1 << PLACE_BITS };

/* Each name, and the first step of each path. */
static struct picker_key {
    char lowered[SHORT_KEY_SIZE];
    size_t size;
    const struct known_name *row;
    struct picker_key *next; /* of the same name, in a later row */
    bool is_step;
} keys[2 * COUNT_OF(names)];
static uint8_t places[PLACES]; /* a hash table of the first of each name, from one */
static uint64_t filter;

ALWAYS_INLINE uint32_t agreeing_bits(const struct picker_key *key, struct slice name, size_t at) {
    glance seen = glance_at(name.bytes + at);
    glance lowered = seen | ((glance)glance_between(seen, 'A', 'Z') & 0x20);
    return glance_bits((glance_test)(lowered == glance_at(key->lowered + at))) << at;
}

ALWAYS_INLINE bool has_name(const struct picker_key *key, struct slice name) {
    return key->size == name.size &&
           !(~(agreeing_bits(key, name, 0) |
               (name.size > GLANCE ? agreeing_bits(key, name, GLANCE) : 0)) &
             glance_first_bits(name.size));
}

/* The name's place, or the empty one where it belongs. */
ALWAYS_INLINE uint8_t *place_of(struct slice name) {
    uint64_t start = short_key_word(slice_first(name, sizeof start), 0) | 0x20 * EACH_BYTE;
    size_t at = (start + name.size) * 0x9e3779b97f4a7c15 >> (64 - PLACE_BITS);
    while (places[at] && !has_name(&keys[places[at]], name))
        at = (at + 1) % PLACES;
    return &places[at];
}

/* Returns its bits of the filter. */
static uint64_t add_key(const struct known_name *row, size_t size) {
    static uint8_t count;
    _Static_assert(COUNT_OF(keys) <= UINT8_MAX, "an index is a byte");
    struct picker_key *key = &keys[++count];
    *key = (struct picker_key){.size = size, row, .is_step = row->name[size] != '\0'};
    for (size_t i = 0; i < size; i++)
        key->lowered[i] = ascii_lower(row->name[i]);
    uint8_t *place = place_of((struct slice){key->lowered, size});
    struct picker_key *last = &keys[*place];
    while (last->next)
        last = last->next;
    if (*place)
        last->next = key;
    else
        *place = count;
    return wanted_bit((struct slice){key->lowered, size}) |
           wanted_bit((struct slice){&(char){ascii_upper(key->lowered[0])}, size});
}

static void fill_keys(void) {
    for (const struct known_name *row = names; row < names + COUNT_OF(names); row++) {
        filter |= add_key(row, strlen(row->name));
        if (strchr(row->name, '.'))
            filter |= add_key(row, strcspn(row->name, "."));
    }
}

static void need_keys(void) {
    static struct once once = ONCE_INIT;
    once_run(&once, fill_keys);
}

uint64_t picker_filter(void) {
    need_keys();
    return filter;
}

ALWAYS_INLINE const struct picker_key *key_of(struct slice name) {
    size_t index = *place_of(name);
    return index ? &keys[index] : NULL;
}

const struct picker_key *picker_key_of(struct slice name) {
    need_keys();
    return key_of(name);
}

void picker_want_times(struct wanted_names *wanted, struct arena *arena) {
    for (const struct known_name *row = names; row->role == ROLE_TIME; row++)
        if (!strchr(row->name, '.') || !row->nanos)
            wanted_add(wanted, arena_copy(arena, slice_of(row->name)), arena);
}

static bool take_time(struct picker *picker, struct slice text) {
    struct entry read = {0};
    struct slice rest = ascii_trim(text);
    slice_take(&rest, SLICE("["));
    entry_read_time(picker->recogniser, rest, &read);
    if (read.time_fit == TIME_ABSENT)
        return false;
    picker->entry->time_fit = read.time_fit;
    picker->entry->time = read.time;
    picker->entry->written_time = text;
    return true;
}

static bool take_level(struct picker *picker, const struct known_name *row, struct slice text) {
    struct number number;
    enum level level = LEVEL_NONE;
    if (text.size > 0 && !ascii_is_digit(text.bytes[0])) {
        /* slog's INFO+2 is between two levels, and its DEBUG-4 below them all. */
        struct slice offset = slice_after(text, count_while(text, ascii_is_upper));
        if (take_one_of(&offset, "+-") && count_while(offset, ascii_is_digit) == offset.size)
            text.size -= offset.size + 1;
        level = row->needs_number ? LEVEL_NONE : level_of_word(ascii_trim(text));
    } else if (number_read(text, &number) && number.kind == NUMBER_INTEGER) {
        level = level_of_number(row->scale, number.integer);
        if (row->scale == SCALE_PINO && number.integer < 100)
            picker->level_number = number.integer + 1;
    }
    if (level)
        picker->entry->level = level;
    return level != LEVEL_NONE;
}

/* journald writes a message that is not plain text as a list of its bytes. */
static struct value text_of_bytes(struct value list, struct arena *arena) {
    char *bytes = arena_allocate(arena, list.size);
    struct number number;
    for (size_t i = 0; i < list.size; i++) {
        if (!value_is_number(list.items[i]) || !value_read_number(list.items[i], &number) ||
            number.kind != NUMBER_INTEGER)
            return MISSING;
        bytes[i] = (char)number.integer;
    }
    return value_of_text((struct slice){bytes, list.size});
}

static struct value value_of_field(const struct picker *picker, const struct field *field) {
    struct value value = value_of_spelled(field->spelling, field->text, picker->recogniser->arena);
    return value.kind == VALUE_LIST && slice_equal(field->name, SLICE("MESSAGE"))
               ? text_of_bytes(value, picker->recogniser->arena)
               : value;
}

static bool take_value(struct picker *picker, const struct known_name *row,
                       const struct field *field) {
    struct value value = value_of_field(picker, field);
    if (value_is_absent(value) || value.kind >= VALUE_LIST || value.kind == VALUE_BOOLEAN)
        return false;
    struct slice text = value.kind == VALUE_TEXT ? value_bytes(value) : field->text;
    if (row->role == ROLE_LEVEL)
        return take_level(picker, row, text);
    if (row->role == ROLE_MESSAGE) {
        picker->entry->message = text;
        return true;
    }
    if (row->name[0] == 'd' && strcmp(row->name, "date") == 0)
        picker->date = text;
    else if (text.size > 2 && (text.bytes[1] == ':' || text.bytes[2] == ':'))
        picker->clock = text;
    return (!picker->best[ROLE_TIME] || picker->best[ROLE_TIME] >= row) && take_time(picker, text);
}

static void take_nanos(struct picker *picker, const char *name, struct slice object) {
    struct slice digits;
    int nanos = 0;
    if (json_find_member(object, slice_of(name), picker->recogniser->arena, &digits) &&
        take_number(&digits, 1, 9, &nanos) && digits.size == 0)
        picker->entry->time.nanos = (uint32_t)nanos;
}

static bool is_best(const struct picker *picker, enum role role, const char *name) {
    return picker->best[role] && picker->best[role]->name[0] == name[0] &&
           strcmp(picker->best[role]->name, name) == 0;
}

/* A producer that opens a record with its time and its level puts the program's data after them.
 * One that says "msg" says "time". */
static bool is_data(const struct picker *picker, const struct known_name *row) {
    bool is_after = picker->opened_with[ROLE_TIME] && picker->opened_with[ROLE_LEVEL];
    return row->is_common && picker->best[row->role] &&
           (is_after || (row->role == ROLE_TIME && picker->signs & SHORT_MESSAGE &&
                         is_best(picker, ROLE_TIME, "time")));
}

static void take_field(struct picker *picker, const struct picker_key *key,
                       const struct field *field) {
    const struct known_name *row = key->row;
    struct field leaf = {field->name, empty_slice, SPELLED_JSON};
    if (key->is_step && (field->spelling != SPELLED_JSON || field->text.bytes[0] != '{' ||
                         !json_find_member(field->text, slice_of(row->name + field->name.size + 1),
                                           picker->recogniser->arena, &leaf.text)))
        return;
    if (!take_value(picker, row, key->is_step ? &leaf : field))
        return;
    picker->best[row->role] = row;
    picker->entry->sources[row->role] = key->is_step ? slice_of(row->name) : field->name;
    if (row->nanos && key->is_step)
        take_nanos(picker, row->nanos, field->text);
}

static void offer_as(struct picker *picker, const struct picker_key *key, const struct field *field,
                     bool in_opening) {
    const struct known_name *row = key->row;
    if (row->scale == SCALE_SYSLOG && !slice_equal(field->name, slice_of(row->name)))
        return;
    picker->signs |= row->sign;
    if (row->role == ROLES)
        return;
    if (row->role == ROLE_MESSAGE && row->is_common && !picker->raw_message.name.bytes)
        picker->raw_message = (struct field){field->name, field->text, field->spelling};
    picker->names_seen += !key->is_step;
    picker->has_template |=
        row->role == ROLE_MESSAGE && row->name[0] == '@' && field->name.size <= strlen("@mt");
    picker->is_mongodb |=
        key->is_step && field->name.size == 1 && slice_starts(field->text, SLICE("{"));
    picker->opened_with[row->role] |= in_opening && row->is_common;
    bool beaten =
        picker->best[row->role] && picker->best[row->role] < row + picker->opened_with[row->role];
    if (picker->parts & 1U << row->role && (in_opening || !is_data(picker, row)) &&
        (!beaten || row->role == ROLE_TIME))
        take_field(picker, key, field);
}

__attribute__((noinline)) void picker_offer(struct picker *picker, const struct picker_key *key,
                                            const struct field *field, bool in_opening) {
    for (; key; key = key->next)
        offer_as(picker, key, field, in_opening);
}

/* Whether the first or second that is listed is also that in the object. The scanner leaves out
 * those not wanted. */
static bool is_in_opening(const struct json_scanner *json, size_t index, struct slice object) {
    enum { GAP_WITH_A_MEMBER = sizeof ",'':0,'" - 1 };
    const char *after = index == 0 ? object.bytes : slice_end(json->members[0].value);
    return json->members[index].name.bytes - after < GAP_WITH_A_MEMBER;
}

void picker_offer_members(struct picker *picker, struct slice object) {
    const struct json_scanner *json = picker->recogniser->json;
    need_keys();
    for (size_t i = 0; i < json->member_count; i++) {
        struct slice name = json->members[i].name;
        if (json->has_escaped_names)
            name = json_unescape(name, picker->recogniser->arena);
        const struct picker_key *key = key_of(name);
        if (key)
            picker_offer(picker, key, &(struct field){name, json->members[i].value, SPELLED_JSON},
                         i < 2 && is_in_opening(json, i, object));
    }
}

/* What a producer means by a number, or by giving no level at all. */
static void apply_signs(struct picker *picker) {
    struct entry *entry = picker->entry;
    unsigned signs = picker->signs;
    int64_t number = picker->level_number - 1;
    if (signs & GELF && number >= 0)
        entry->level = level_of_number(SCALE_SYSLOG, number);
    else if (signs & PINO && number > 0 && !entry->level)
        entry->level = level_of_number(SCALE_PINO, number / 10 * 10 > 60 ? 60 : number / 10 * 10);
    else if (picker->has_template && !is_best(picker, ROLE_LEVEL, "@l"))
        entry->level = LEVEL_INFO;
    else if (!entry->level && picker->opened_with[ROLE_TIME] &&
             (signs & (CALLER | SHORT_MESSAGE)) == (CALLER | SHORT_MESSAGE) &&
             signs & (VERBOSITY | ERROR_FIELD))
        entry->level = signs & VERBOSITY ? LEVEL_INFO : LEVEL_ERROR; /* Kubernetes */
}

bool picker_has_only_status(const struct picker *picker) {
    return picker->best[ROLE_LEVEL] && picker->best[ROLE_LEVEL]->needs_number;
}

bool picker_may_be_docker(const struct picker *picker) {
    return picker->signs & DOCKER;
}

bool picker_found_envelope(const struct picker *picker) {
    return picker->signs & (JOURNALD | CLOUDWATCH) && picker->raw_message.name.bytes;
}

struct slice picker_message(const struct picker *picker) {
    struct value value = value_of_field(picker, &picker->raw_message);
    return value.kind == VALUE_TEXT ? value_bytes(value) : (struct slice){0};
}

void picker_finish(struct picker *picker) {
    struct entry *entry = picker->entry;
    if (picker->clock.size > 0 && is_best(picker, ROLE_TIME, "date")) {
        struct arena *arena = picker->recogniser->arena;
        take_time(picker, slice_of(arena_printf(arena, "%.*s %.*s", SLICE_ARGS(picker->date),
                                                SLICE_ARGS(picker->clock))));
    }
    if (is_best(picker, ROLE_LEVEL, "s") && !picker->is_mongodb)
        entry->level = LEVEL_NONE;
    apply_signs(picker);
    /* A status says more than the level that it stands for. */
    if (!entry->level || picker_has_only_status(picker))
        entry->sources[ROLE_LEVEL] = empty_slice;
}
