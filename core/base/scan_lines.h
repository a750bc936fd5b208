/* The kernels that find lines and needles. A part of scan_kernels.h, which includes it. */

/* The processor's own prefetching stops at the end of each page. */
enum { PREFETCH_DISTANCE = 2 << 10 };

/* A copy of what the needles say of their probes. Where that is a constant, a loop keeps the probes
 * in registers. */
struct probing {
    bool compared;
    size_t count;
    enum escapes escapes; /* NO_ESCAPES also if they are not sought */
};

INLINE struct probing probing_of(const struct needles *needles, enum escapes escapes) {
    return (struct probing){needles->compared, needles->probe_count,
                            needles->or_escape ? escapes : NO_ESCAPES};
}

_Static_assert(FEWEST_PROBES == 2 && PROBES == 4, "there is a case for each count");

/* Calls function(..., probing), which is compiled once for each way of probing. */
#define CALL_BY_PROBING(way, function, ...)                           \
    ((way).compared ? CALL_BY_COUNT(way, true, function, __VA_ARGS__) \
                    : CALL_BY_COUNT(way, false, function, __VA_ARGS__))
#define CALL_BY_COUNT(way, compared, function, ...)                                           \
    ((way).count == 2   ? function(__VA_ARGS__, (struct probing){compared, 2, (way).escapes}) \
     : (way).count == 3 ? function(__VA_ARGS__, (struct probing){compared, 3, (way).escapes}) \
                        : function(__VA_ARGS__, (struct probing){compared, 4, (way).escapes}))

/* In one large function, gcc would keep even the loop counters on the stack. */
#define APART TARGET static __attribute__((noinline))

/* Where a needle may be. */
INLINE uint64_t candidate_mask(const char *step, const struct needles *needles,
                               struct probing probing) {
    const char *from = step - needles->at_line_start;
    uint64_t candidates = probing.compared ? compared_mask(from, needles->probes, probing.count)
                                           : bucket_mask(from, needles->probes, probing.count);
    if (probing.escapes == ESCAPES_UNKNOWN)
        candidates |= equal_mask(step, '\033');
    else if (probing.escapes == SOME_ESCAPES) /* too many, perhaps, to stop at each */
        candidates |= equal_mask(step, '\033') & bucket_mask(step - 2, needles->before_escape, 2);
    return needles->or_highest ? candidates | ~below_mask(step, 256U - needles->or_highest)
                               : candidates;
}

/* Whether what follows an escape's sequence could be more of a needle. */
INLINE bool needle_may_go_on(struct slice text, size_t at, const struct needles *needles) {
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    if (bytes[++at] != '[')
        return true;
    while (++at < text.size && bytes[at] >= ' ' && bytes[at] <= '?')
        continue;
    return at + 1 >= text.size || bytes[at] < ' ' || bytes[at + 1] == '\033' ||
           byte_set_has(&needles->all_bytes, bytes[at + 1]);
}

INLINE bool may_split_needle(struct slice text, size_t at, const struct needles *needles) {
    return (at < 2 || probes_buckets_at(needles->before_escape, 2, text.bytes + at - 2)) &&
           needle_may_go_on(text, at, needles);
}

INLINE bool is_needle(struct slice text, size_t at, const struct needles *needles) {
    if ((uint8_t)text.bytes[at] + needles->or_highest > UINT8_MAX ||
        (needles->or_escape && text.bytes[at] == '\033' && may_split_needle(text, at, needles)))
        return true;
    at -= needles->at_line_start;
    if (needles->compared)
        return at >= needles->each->shift &&
               needle_starts(needles->each, slice_after(text, at - needles->each->shift));
    for (unsigned buckets = probes_buckets_at(needles->probes, PROBES, text.bytes + at); buckets;
         buckets &= buckets - 1) {
        for (size_t i = lowest_bit(buckets); i < needles->count; i += BUCKETS) {
            const struct needle *needle = &needles->each[i];
            if (at >= needle->shift && needle_starts(needle, slice_after(text, at - needle->shift)))
                return true;
        }
    }
    return false;
}

/* The candidates of the step at `at`, from the first that is a needle on. */
INLINE uint64_t confirm(struct slice text, size_t at, uint64_t candidates,
                        const struct needles *needles) {
    while (candidates && !is_needle(text, at + lowest_bit(candidates), needles))
        candidates &= candidates - 1;
    return candidates;
}

/* Appends where the lines after these ends begin. Writing one that is not there costs less than
 * mispredicting whether there is. */
INLINE uint32_t *list_begins(uint32_t *to, uint64_t ends, size_t at) {
    const uint64_t top_bit = (uint64_t)1 << (STEP - 1);
    uint32_t *after = to + bit_count(ends);
    *to++ = (uint32_t)(at + 1 + lowest_bit(ends | top_bit));
    for (ends &= ends - 1; ends;)
#pragma GCC unroll 2
        for (int i = 0; i < 2; i++, ends &= ends - 1)
            *to++ = (uint32_t)(at + 1 + lowest_bit(ends | top_bit));
    return after;
}

APART size_t every_line(struct line_scan *walk, struct line_span *spans) {
    struct line_scan now = *walk;
    uint32_t begins[SCAN_SPANS + 1];
    begins[0] = now.line_begin;
    uint32_t *next = begins + 1;
    const uint32_t *full = begins + SCAN_SPANS - 3 * STEP;
    for (; now.at + 2 * STEP <= now.block.size && next < full; now.at += 2 * STEP) {
        const char *step = now.block.bytes + now.at;
        __builtin_prefetch(step + PREFETCH_DISTANCE);
        __builtin_prefetch(step + PREFETCH_DISTANCE + STEP);
        next = list_begins(next, equal_mask(step, now.terminator), now.at);
        next = list_begins(next, equal_mask(step + STEP, now.terminator), now.at + STEP);
    }
    for (; now.at < now.block.size && next < full; now.at += STEP)
        next = list_begins(
            next, equal_mask(now.block.bytes + now.at, now.terminator) & within(now.block, now.at),
            now.at);
    size_t found = (size_t)(next - begins) - 1;
    for (size_t i = 0; i < found; i++)
        spans[i] = (struct line_span){begins[i], begins[i + 1] - 1, now.lines++};
    now.line_begin = begins[found];
    *walk = now;
    return found;
}

#define OTHER_WAY SIZE_MAX

/* Colours come in runs, and probing for them costs more than stopping at a rare one. */
enum { STEPS_THAT_END_COLOURS = 32 };

/* The first needle from the walk's place on, or the block's size. Moves the place to that needle's
 * step, and counts the lines before the needle. The inner loop is all that a sparse search runs.
 * Where colours begin or end, it returns OTHER_WAY, as the other way of probing is then better. */
INLINE size_t next_hit(struct line_scan *now, struct probing probing) {
    for (;; now->at += STEP) {
        uint64_t candidates = 0;
        uint64_t ends = 0;
        for (size_t plain_steps = 0;; now->at += STEP) {
            const char *step = now->block.bytes + now->at;
            __builtin_prefetch(step + PREFETCH_DISTANCE);
            candidates = candidate_mask(step, now->needles, probing);
            ends = equal_mask(step, now->terminator);
            if (candidates || now->at + STEP >= now->block.size)
                break;
            plain_steps = (plain_steps + 1) * !equal_mask(step, '\033'); /* with no branch */
            if (probing.escapes == SOME_ESCAPES && plain_steps == STEPS_THAT_END_COLOURS)
                return OTHER_WAY;
            now->lines += (uint32_t)bit_count(ends);
        }
        uint64_t inside = within(now->block, now->at);
        uint64_t hits = confirm(now->block, now->at, candidates & inside, now->needles);
        now->lines += (uint32_t)bit_count(ends & inside & ~hits & (hits - 1));
        if (hits || now->at + STEP >= now->block.size)
            return hits ? now->at + lowest_bit(hits) : now->block.size;
        if (probing.escapes == ESCAPES_UNKNOWN && equal_mask(now->block.bytes + now->at, '\033')) {
            now->at += STEP;
            return OTHER_WAY;
        }
    }
}

/* Looks back from `hit`, in the walk's step, as far as the last start that the walk knows. */
INLINE uint32_t start_of_line(const struct line_scan *now, size_t hit) {
    uint64_t before = within(slice_first(now->block, hit), now->at);
    for (size_t at = now->at;; at -= STEP, before = UINT64_MAX) {
        uint64_t ends = equal_mask(now->block.bytes + at, now->terminator) & before;
        if (ends)
            return (uint32_t)(at + STEP - (size_t)__builtin_clzll(ends));
        if (at == now->line_begin)
            return now->line_begin;
    }
}

INLINE size_t end_of_line(const struct line_scan *now, size_t hit) {
    for (size_t at = hit; at < now->block.size; at += STEP) {
        __builtin_prefetch(now->block.bytes + at + PREFETCH_DISTANCE);
        uint64_t ends = equal_mask(now->block.bytes + at, now->terminator);
        if (ends)
            return size_min(at + lowest_bit(ends), now->block.size);
    }
    return now->block.size;
}

INLINE size_t sparse_lines_by(struct line_scan *walk, struct line_span *spans,
                              struct probing probing) {
    struct line_scan now = *walk;
    size_t found = 0;
    while (now.at < now.block.size && found < SCAN_SPANS) {
        size_t hit = now.at == 0 && now.needles->at_line_start ? 0 : next_hit(&now, probing);
        if (hit == OTHER_WAY) {
            now.escapes = SOME_ESCAPES;
            now.is_in_colours = !now.is_in_colours;
            break;
        }
        size_t end = end_of_line(&now, hit);
        now.line_begin = start_of_line(&now, hit);
        now.wanted = (hit < end || now.needles->at_line_start) && end == now.block.size;
        now.is_in_doubt |= hit < end && now.block.bytes[hit] == '\033';
        now.at = end + 1;
        if (end < now.block.size) {
            spans[found++] = (struct line_span){now.line_begin, (uint32_t)end, now.lines++};
            now.line_begin = (uint32_t)now.at;
        }
    }
    *walk = now;
    return found;
}

APART size_t sparse_lines(struct line_scan *walk, struct line_span *spans) {
    struct probing way = probing_of(walk->needles, ESCAPES_UNKNOWN);
    return CALL_BY_PROBING(way, sparse_lines_by, walk, spans);
}

APART size_t sparse_coloured_lines(struct line_scan *walk, struct line_span *spans) {
    struct probing way = {walk->needles->compared, walk->needles->probe_count, SOME_ESCAPES};
    return CALL_BY_PROBING(way, sparse_lines_by, walk, spans);
}

/* The lines of a stretch, and its steps that have candidates. */
struct stretch {
    size_t step_count;
    uint32_t begins[SCAN_SPANS];
    struct likely_step {
        uint64_t candidates, ends;
        uint32_t at, lines_before;
    } steps[SCAN_SPANS / 2];
};

INLINE size_t list_stretch_by(struct stretch *restrict stretch, const struct line_scan *walk,
                              struct probing probing) {
    const struct line_scan now = *walk;
    size_t size = COUNT_OF(stretch->steps) * STEP / (now.is_dense ? 1 : 4);
    size_t stop = size_min(now.block.size, now.at + size);
    size_t lines = 0;
    struct likely_step *likely = stretch->steps;
    stretch->begins[0] = now.line_begin;
    for (size_t at = now.at; at + STEP <= stop && lines < SCAN_SPANS - 2 * STEP; at += STEP) {
        uint64_t ends = equal_mask(now.block.bytes + at, now.terminator);
        uint64_t candidates = candidate_mask(now.block.bytes + at, now.needles, probing);
        *likely = (struct likely_step){candidates, ends, (uint32_t)at, (uint32_t)lines};
        likely += candidates != 0;
        list_begins(stretch->begins + lines + 1, ends, at);
        lines += bit_count(ends);
    }
    stretch->step_count = (size_t)(likely - stretch->steps);
    return lines;
}

/* Returns how many lines end in it. */
APART size_t list_stretch(struct stretch *restrict stretch, const struct line_scan *walk) {
    struct probing way = probing_of(walk->needles, walk->escapes);
    return CALL_BY_PROBING(way, list_stretch_by, stretch, walk);
}

/* Where most lines are wanted, stopping at each is slower than listing all the ends and candidates
 * of a stretch, with few branches, and then pairing them. It leaves the walk at a line's start. */
APART size_t dense_lines(struct line_scan *walk, struct line_span *restrict spans) {
    struct stretch stretch;
    const struct line_scan now = *walk;
    size_t lines = list_stretch(&stretch, walk);
    size_t wanted = 0;
    bool is_in_doubt = false;
    size_t undecided = 0; /* the first line that is not yet known to be wanted */
    for (const struct likely_step *step = stretch.steps; step < stretch.steps + stretch.step_count;
         step++) {
        for (uint64_t left = step->candidates; left; left &= left - 1) {
            size_t line = step->lines_before + bit_count(step->ends & ~left & (left - 1));
            size_t at = step->at + lowest_bit(left);
            if (line < undecided || line >= lines || !is_needle(now.block, at, now.needles))
                continue;
            is_in_doubt |= now.block.bytes[at] == '\033';
            spans[wanted++] = (struct line_span){stretch.begins[line], stretch.begins[line + 1] - 1,
                                                 now.lines + (uint32_t)line};
            undecided = line + 1;
        }
    }
    walk->at = walk->line_begin = stretch.begins[lines];
    walk->lines += (uint32_t)lines;
    walk->is_in_doubt |= is_in_doubt;
    walk->is_dense = 3 * wanted > lines;
    /* One look for an escape then costs less than a look in each step. */
    if (walk->is_dense && now.at == 0 && now.needles->or_escape && walk->at >= 2)
        walk->escapes = slice_has(now.block, '\033') ? SOME_ESCAPES : NO_ESCAPES;
    return wanted;
}

TARGET static size_t find_lines(struct line_scan *walk, struct line_span spans[SCAN_SPANS]) {
    if (!walk->needles)
        return every_line(walk, spans);
    bool may_be_dense = (walk->is_dense || walk->at == 0) && walk->at == walk->line_begin &&
                        !walk->needles->at_line_start;
    size_t found = may_be_dense ? dense_lines(walk, spans) : 0;
    while (found == 0 && walk->at < walk->block.size)
        found = (walk->is_in_colours ? sparse_coloured_lines : sparse_lines)(walk, spans);
    return found;
}

INLINE size_t first_needle(struct slice text, const struct needles *needles,
                           struct probing probing) {
    for (size_t at = 0; at < text.size; at += STEP) {
        uint64_t candidates = candidate_mask(text.bytes + at, needles, probing) & within(text, at);
        candidates = confirm(text, at, candidates, needles);
        if (candidates)
            return at + lowest_bit(candidates);
    }
    return text.size;
}

TARGET static size_t find_needle(struct slice text, const struct needles *needles) {
    struct probing way = probing_of(needles, ESCAPES_UNKNOWN);
    return way.compared && way.count == PROBES
               ? first_needle(text, needles, (struct probing){true, PROBES, way.escapes})
               : first_needle(text, needles, (struct probing){false, PROBES, way.escapes});
}

TARGET static size_t count_candidates(struct slice text, const struct needles *needles) {
    struct probing way = probing_of(needles, NO_ESCAPES);
    size_t count = 0;
    for (size_t at = needles->at_line_start; at < text.size; at += STEP)
        count += bit_count(candidate_mask(text.bytes + at, needles, way) & within(text, at));
    return count;
}
