#include "cli/output/labels.h"

#include "cli/output/colors.h"
#include "cli/values/utf8.h"

static void write_label(struct labels *labels, struct slice name, size_t widest) {
    name = slice_after(name, labels->shared);
    if (name.size > strlen(".log") && slice_ends(name, SLICE(".log")))
        name.size -= strlen(".log");
    size_t length = utf8_length(name);
    labels->label.size = 0;
    /* Names mostly differ at one end or the other. */
    if (length > widest) {
        utf8_write_harmless(&labels->label,
                            slice_between(name.bytes, utf8_after(name, widest / 2 - 1).bytes));
        buffer_push(&labels->label, '~');
        name = utf8_after(name, length - (widest - widest / 2));
    }
    utf8_write_harmless(&labels->label, name);
}

static void measure(struct labels *labels, const struct catalog *catalog, size_t widest) {
    /* The records of a merge are from the files that its states name, and not from the states. */
    bool is_merge = !catalog_at(catalog, labels->count - 1)->kind;
    size_t begin = is_merge ? catalog->listed : 0;
    struct slice first = catalog_at(catalog, begin)->name;
    size_t shared = first.size;
    bool differ = !is_merge && labels->count > 1;
    for (size_t i = begin + 1; i < labels->count; i++) {
        struct slice name = catalog_at(catalog, i)->name;
        differ |= !slice_equal(name, first);
        while (!slice_starts(name, slice_first(first, shared)))
            shared--;
    }
    while (shared > 0 && first.bytes[shared - 1] != '/')
        shared--;
    labels->shared = shared;
    labels->width = labels->input = 0;
    for (size_t i = begin; i < labels->count && differ; i++) {
        write_label(labels, catalog_at(catalog, i)->name, widest);
        labels->width = size_max(labels->width, utf8_width(buffer_slice(&labels->label)));
    }
}

struct slice labels_get(struct labels *labels, const struct catalog *catalog, size_t input,
                        size_t widest) {
    if (input >= labels->count) {
        labels->count = catalog_at(catalog, input)->kind ? size_max(catalog->listed, input + 1)
                                                         : catalog->count;
        measure(labels, catalog, widest);
    }
    if (labels->width > 0 && labels->input != input + 1) {
        write_label(labels, catalog_at(catalog, input)->name, widest);
        buffer_repeat(&labels->label, SLICE(" "),
                      labels->width - utf8_width(buffer_slice(&labels->label)));
        labels->input = input + 1;
    }
    return labels->width > 0 ? buffer_slice(&labels->label) : empty_slice;
}

void write_zone_title(const struct calendar *calendar, bool color, struct buffer *out) {
    buffer_printf(out, "%s(times are in ", color ? COLOR_DIM : "");
    utf8_write_harmless(out, slice_of(calendar->zone_name));
    buffer_printf(out, ")%s\n", color ? COLOR_OFF : "");
}
