#include "cli/values/zone_text.h"

#include "cli/values/cursor.h"

/* Minutes east of UTC. One with several rows must fit the input's zone. */
static const struct abbreviation {
    char name[5];
    bool shared;
    int minutes;
} abbreviations[] = {
    {"UTC", 0, 0},    {"GMT", 0, 0},    {"UT", 0, 0},      {"utc", 0, 0},     {"Z", 0, 0},
    {"EST", 0, -300}, {"EDT", 0, -240}, {"CDT", 0, -300},  {"MST", 0, -420},  {"MDT", 0, -360},
    {"PST", 0, -480}, {"PDT", 0, -420}, {"AKST", 0, -540}, {"AKDT", 0, -480}, {"HST", 0, -600},
    {"HDT", 0, -540}, {"NST", 0, -210}, {"NDT", 0, -150},  {"BRT", 0, -180},  {"BRST", 0, -120},
    {"ART", 0, -180}, {"CLT", 0, -240}, {"CLST", 0, -180}, {"COT", 0, -300},  {"WET", 0, 0},
    {"WEST", 0, 60},  {"CET", 0, 60},   {"CEST", 0, 120},  {"MET", 0, 60},    {"MEST", 0, 120},
    {"MEZ", 0, 60},   {"MESZ", 0, 120}, {"EET", 0, 120},   {"EEST", 0, 180},  {"MSK", 0, 180},
    {"TRT", 0, 180},  {"IDT", 0, 180},  {"WAT", 0, 60},    {"CAT", 0, 120},   {"EAT", 0, 180},
    {"SAST", 0, 120}, {"PKT", 0, 300},  {"NPT", 0, 345},   {"ICT", 0, 420},   {"WIB", 0, 420},
    {"WITA", 0, 480}, {"WIT", 0, 540},  {"HKT", 0, 480},   {"SGT", 0, 480},   {"MYT", 0, 480},
    {"PHT", 0, 480},  {"JST", 0, 540},  {"KST", 0, 540},   {"ChST", 0, 600},  {"AWST", 0, 480},
    {"ACST", 0, 570}, {"ACDT", 0, 630}, {"AEST", 0, 600},  {"AEDT", 0, 660},  {"NZST", 0, 720},
    {"NZDT", 0, 780}, {"CST", 1, -360}, {"CST", 1, 480},   {"CST", 1, -300},  {"IST", 1, 330},
    {"IST", 1, 60},   {"IST", 1, 120},  {"BST", 1, 60},    {"BST", 1, 360},   {"AST", 1, -240},
    {"AST", 1, 180},  {"ADT", 1, -180}, {"GST", 1, 240},   {"SST", 1, -660},  {"SST", 1, 480}};

static bool is_named(const struct abbreviation *row, struct slice word) {
    return row->name[0] == word.bytes[0] && slice_equal(word, slice_of(row->name));
}

static const struct abbreviation *find_abbreviation(struct slice word) {
    /* This passes over the levels that follow most times. */
    if (word.size == 0 || word.size > 4 || !ascii_is_one_of(word.bytes[word.size - 1], "TCZKBAc"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(abbreviations); i++)
        if (is_named(&abbreviations[i], word))
            return &abbreviations[i];
    return NULL;
}

bool zone_abbreviation_allows(struct slice abbreviation, int32_t offset) {
    for (size_t i = 0; i < COUNT_OF(abbreviations); i++)
        if (is_named(&abbreviations[i], abbreviation) && abbreviations[i].minutes * 60 == offset)
            return true;
    return false;
}

static bool take_sign(struct slice *text, bool *west) {
    *west = take_char(text, '-') || slice_take(text, SLICE("\u2212"));
    return *west || take_char(text, '+');
}

static bool starts_like_offset(struct slice text) {
    return take_sign(&text, &(bool){0}) && ascii_is_digit(byte_at(text, 0));
}

bool zone_take_offset(struct slice *text, int32_t *offset) {
    struct slice rest = *text;
    bool west = false;
    int hours = 0;
    int minutes = 0;
    if (!take_sign(&rest, &west) || !take_number(&rest, 1, 2, &hours))
        return false;
    struct slice after_colon = rest;
    take_char(&after_colon, ':');
    if (take_number(&after_colon, 2, 2, &minutes))
        rest = after_colon;
    if (ascii_is_digit(byte_at(rest, 0)) || hours > 23 || minutes > 59)
        return false;
    *offset = (hours * 60 + minutes) * (west ? -60 : 60);
    *text = rest;
    return true;
}

static bool some_zone_has(int32_t offset, int year) {
    enum { LAST_ODD_OFFSETS = 1980 };
    static const int uneven[] = {-570, -270, -210, -150, 210, 270, 330, 345,
                                 390,  510,  525,  570,  630, 690, 765, 825};
    if (offset % 3600 == 0 || (year > 0 && year < LAST_ODD_OFFSETS))
        return offset >= -12 * 3600 && offset <= 14 * 3600;
    for (size_t i = 0; i < COUNT_OF(uneven); i++)
        if (uneven[i] * 60 == offset)
            return true;
    return false;
}

static enum time_fit take_whole_offset(struct slice *text, struct written_time *time) {
    /* With a colon it can be nothing but an offset, and is taken at its word. */
    bool has_colon = slice_has(slice_first(*text, 4), ':');
    time->has_offset =
        zone_take_offset(text, &time->offset) &&
        some_zone_has(has_colon ? time->offset - time->offset % 3600 + time->offset % 900
                                : time->offset,
                      time->civil.year);
    return time->has_offset ? TIME_FITS : TIME_UNCLEAR;
}

/* After a blank, a signed number may as well be the next column. */
static enum time_fit take_spaced_offset(struct slice *text, struct written_time *time) {
    struct slice digits = *text;
    take_sign(&digits, &(bool){0});
    struct slice rest = digits;
    size_t count = take_while(&rest, ascii_is_digit).size;
    if ((count <= 2 && starts_in_form(rest, ":99")) || (count == 4 && ends_token(rest)))
        return take_whole_offset(text, time);
    bool is_hours = count == 2 &&
                    (digits.bytes[0] == '0' || (digits.bytes[0] == '1' && digits.bytes[1] <= '4'));
    if (!is_hours || !ends_token(rest) || starts_in_form(rest, "%") || starts_in_form(rest, ",9"))
        return TIME_ABSENT;
    take_blanks(&rest);
    bool may_be_count = digits.bytes[0] == '1' && ascii_is_lower(byte_at(rest, 0));
    return may_be_count ? TIME_UNCLEAR : take_whole_offset(text, time);
}

static bool is_zone_name_byte(char c) {
    return ascii_is_word(c) || ascii_is_one_of(c, "/+-");
}

static bool is_area(struct slice word) {
    static const char *const areas[] = {"Africa",   "America",   "Antarctica", "Arctic", "Asia",
                                        "Atlantic", "Australia", "Europe",     "Indian", "Pacific",
                                        "Etc",      "US",        "Canada"};
    for (size_t i = 0; i < COUNT_OF(areas); i++)
        if (slice_equal(word, slice_of(areas[i])))
            return true;
    return false;
}

static enum time_fit take_named(struct slice *text, struct written_time *time) {
    struct slice rest = *text;
    struct slice word = take_while(&rest, ascii_is_letter);
    if (starts_in_form(rest, "/") && is_area(word)) {
        time->zone_name = take_while(text, is_zone_name_byte);
        return TIME_FITS;
    }
    const struct abbreviation *found = find_abbreviation(word);
    if (!found || (!starts_like_offset(rest) && !ends_token(rest)))
        return TIME_ABSENT;
    *text = rest;
    bool is_utc = found->minutes == 0 && word.bytes[0] != 'W' && word.bytes[0] != 'Z';
    if (is_utc && take_blanks(&rest) && starts_like_offset(rest) &&
        (starts_in_form(rest, "?99:99") || starts_in_form(rest, "+0")))
        *text = rest;
    if (starts_like_offset(*text))
        return is_utc ? take_whole_offset(text, time) : TIME_UNCLEAR;
    time->abbreviation = word;
    time->has_offset = !found->shared;
    time->offset = found->minutes * 60;
    return TIME_FITS;
}

static enum time_fit take_bracketed_or_not(struct slice *text, struct written_time *time) {
    struct slice rest = *text;
    bool had_offset = time->has_offset;
    bool spaced = take_blanks(&rest);
    char opening = byte_at(rest, 0);
    bool bracketed = take_one_of(&rest, "([");
    enum time_fit fit = TIME_ABSENT;
    if (ascii_is_letter(byte_at(rest, 0)))
        fit = take_named(&rest, time);
    else if (starts_like_offset(rest) && (!bracketed || starts_in_form(rest, "?99:99")))
        fit = spaced ? take_spaced_offset(&rest, time) : take_whole_offset(&rest, time);
    /* [PKT] and [NET] are the tags of components, unless they repeat an offset. */
    if (opening == '[' && time->abbreviation.size > 0 && !had_offset &&
        !zone_abbreviation_allows(time->abbreviation, 0))
        return TIME_ABSENT;
    if (fit != TIME_ABSENT && bracketed && !take_char(&rest, opening == '(' ? ')' : ']'))
        return TIME_ABSENT;
    if (fit != TIME_ABSENT)
        *text = rest;
    return fit;
}

bool zone_may_start(struct slice text) {
    take_blanks(&text);
    take_one_of(&text, "([");
    char first = byte_at(text, 0);
    return ascii_is_upper(first) || ascii_is_one_of(first, "uz") || starts_like_offset(text);
}

enum time_fit zone_take(struct slice *text, struct written_time *time) {
    if (!zone_may_start(*text))
        return TIME_ABSENT;
    bool is_z = ascii_lower(byte_at(*text, 0)) == 'z' && !ascii_is_letter(byte_at(*text, 1));
    bool lacks_digit = starts_like_offset(*text) && !starts_in_form(*text, "?99") &&
                       !starts_in_form(*text, "?9:99") && text->bytes[0] != '\xe2';
    if (lacks_digit)
        return TIME_UNCLEAR;
    if (is_z) {
        time->has_offset = take_char(text, text->bytes[0]);
    } else {
        struct written_time read = *time;
        enum time_fit fit = take_bracketed_or_not(text, &read);
        if (fit != TIME_FITS)
            return fit;
        *time = read;
    }
    /* Go, Java and mail repeat the zone by name. After one, a dash may lead to the next column. */
    if (time->abbreviation.size == 0 && time->has_offset &&
        ascii_is_one_of(byte_at(*text, 0), "[ ") && zone_may_start(*text)) {
        struct written_time read = *time;
        struct slice rest = *text;
        bool names_it = take_bracketed_or_not(&rest, &read) == TIME_FITS &&
                        (read.zone_name.size > 0 || read.offset == time->offset);
        if (names_it)
            *text = rest;
    }
    return starts_in_form(*text, "+9") ? TIME_UNCLEAR : TIME_FITS;
}
