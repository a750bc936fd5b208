/* What the writer and the reader of states have in common. */
#include "cli/state/state.h"

#include <inttypes.h>
#include <isa-l/crc.h>
#include <isa-l/crc64.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/formats/quoted.h"
#include "cli/input/decoding.h"
#include "cli/lang/lexer.h"
#include "core/os/library.h"

#define CHECKSUM_FUNCTIONS(X) X(crc32_gzip_refl) X(crc64_ecma_refl)
LIBRARY(libisal, "libisal.so.2", CHECKSUM_FUNCTIONS);

static int compare_variables(const void *a, const void *b) {
    return slice_compare(((const struct variable *)a)->name, ((const struct variable *)b)->name);
}

static void write_variables(struct buffer *out, const struct scope *scope, struct arena *arena) {
    struct variable *latest = ARENA_ARRAY(arena, struct variable, scope->variable_count);
    size_t count = 0;
    for (size_t i = 0; i < scope->variable_count; i++) {
        size_t place = 0;
        while (place < count && compare_variables(&latest[place], &scope->variables[i]) != 0)
            place++;
        latest[place] = scope->variables[i];
        count += place == count;
    }
    qsort(latest, count, sizeof *latest, compare_variables);
    for (size_t i = 0; i < count; i++) {
        state_write_word(out, latest[i].name);
        state_write_word(out, latest[i].value);
    }
}

static void write_fingerprint(char *to, size_t size, struct script *script,
                              const struct scope *scope, const struct calendar *zone,
                              char terminator) {
    struct buffer meaning = {0};
    for (struct token token = lexer_token(script->text, true); token.kind != TOKEN_END;) {
        state_write_word(&meaning, token.text);
        /* After any name a slash may start a regex, whose blanks must count. */
        token = lexer_token(slice_between(slice_end(token.text), slice_end(script->text)),
                            token.kind == TOKEN_NAME || token_wants_operand(token));
    }
    buffer_push(&meaning, '\n');
    write_variables(&meaning, scope, script->arena);
    const struct calendar *calendar = &scope->calendar;
    buffer_printf(&meaning, "\n%d %d %d %d", terminator, scope->raw, calendar->year,
                  (int)zone->offset);
    state_write_word(&meaning, scope->separator);
    state_write_word(&meaning, slice_of(zone->zone || (zone->zone_name &&
                                                       strcmp(zone->zone_name, "Etc/UTC") == 0)
                                            ? zone->zone_name
                                            : ""));

    /* What version 1 did not have counts only if it is given. */
    if (calendar->order)
        buffer_printf(&meaning, " order %d", calendar->order);
    for (size_t i = 0; i < COUNT_OF(scope->replacements); i++)
        if (scope->replacements[i])
            state_write_word(&meaning, slice_of(scope->replacements[i]));

    snprintf(to, size, "%016" PRIx64,
             libisal.crc64_ecma_refl(0, (const unsigned char *)meaning.bytes, meaning.size));
    buffer_release(&meaning);
}

struct state_format *state_format_make(struct script *script, const struct scope *scope,
                                       struct catalog *catalog, char terminator) {
    if (!library_load(&libisal_library))
        script_fail(script, script->text, "states need the library %s", libisal_library.file);
    const struct calendar utc = {0};
    struct state_format *format = ARENA_NEW(script->arena, struct state_format);
    format->catalog = catalog;
    write_fingerprint(format->fingerprint, sizeof format->fingerprint, script, scope, &utc,
                      terminator);
    write_fingerprint(format->zoned_fingerprint, sizeof format->fingerprint, script, scope,
                      scope->calendar.zone_given ? &scope->calendar : &utc, terminator);
    return format;
}

const char *state_read_zone(struct catalog *catalog, struct arena *arena) {
    enum { LONGEST_OPENING = 4096 };
    if (catalog->listed == 0)
        return "UTC";
    struct input *input = catalog_at(catalog, 0);
    struct reader *text =
        decoding_reader(input->kind->open(input, (struct file_options){0}), &catalog->decoding, 0);
    struct buffer start = {0};
    const char *failure = NULL;
    for (enum pull pull = PULL_READY; pull != PULL_END && start.size < LONGEST_OPENING &&
                                      !slice_has(ascii_trim(buffer_slice(&start)), '\n');)
        if ((pull = text->read(text, &start, LONGEST_OPENING, &failure)) == PULL_LATER)
            poll(&(struct pollfd){text->descriptor, POLLIN}, 1, -1);
    text->close(text);
    struct slice lines = ascii_trim(buffer_slice(&start));
    struct unpacker opening = {.rest = ascii_trim(take_until(&lines, '\n'))};
    struct slice zone = empty_slice;
    for (int word = 0; word < 4; word++)
        zone = state_take_word(&opening, arena);
    const char *name = opening.broken ? "UTC" : arena_string(arena, zone);
    buffer_release(&start);
    return name;
}

uint32_t state_checksum(uint32_t sum, struct slice line) {
    sum = libisal.crc32_gzip_refl(sum, (const unsigned char *)line.bytes, line.size);
    return libisal.crc32_gzip_refl(sum, (const unsigned char *)"\n", 1);
}

void state_write_word(struct buffer *out, struct slice bytes) {
    char *to = buffer_reserve(out, 3 * bytes.size + 2);
    *to++ = ' ';
    if (bytes.size == 0)
        *to++ = '%';
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.bytes[i];
        if (byte > ' ' && byte <= '~' && byte != '%') {
            *to++ = (char)byte;
            continue;
        }
        *to++ = '%';
        *to++ = "0123456789ABCDEF"[byte >> 4];
        *to++ = "0123456789ABCDEF"[byte & 0xf];
    }
    out->size = (size_t)(to - out->bytes);
}

struct slice state_take_word(struct unpacker *line, struct arena *arena) {
    struct slice word = take_until(&line->rest, ' ');
    line->broken |= word.size == 0;
    if (!slice_has(word, '%'))
        return word;
    char *bytes = arena_allocate(arena, word.size);
    size_t size = 0;
    for (size_t at = 0; at < word.size && word.size > 1; at++) {
        bytes[size++] = word.bytes[at];
        if (word.bytes[at] != '%')
            continue;
        int high = at + 2 < word.size ? ascii_hex_value(word.bytes[++at]) : -1;
        int low = high < 0 ? -1 : ascii_hex_value(word.bytes[++at]);
        line->broken |= low < 0;
        bytes[size - 1] = (char)(16 * high + low);
    }
    return (struct slice){bytes, size};
}
