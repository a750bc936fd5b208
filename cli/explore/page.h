/* A page: some lines to read in place of the result. A zeroed one has none. One thread. */
#pragma once

#include "cli/explore/rows.h"

struct page {
    struct arena arena;
    struct slice *lines; /* with colours */
    size_t count;
    uint64_t cursor, top;
    struct row *entry; /* that is open, and whose fields are the last lines; or NULL */
};

/* Takes the row over. */
void page_open_entry(struct page *page, struct row *entry, size_t height);
void page_open_text(struct page *page, struct slice text);
void page_open_help(struct page *page);
void page_close(struct page *page);

void page_move(struct page *page, int64_t steps);
void page_go_to_next_field(struct page *page);

/* Under the cursor, or NULL. */
const struct field *page_field(const struct page *page);
