/* The functions that write values for people. */
#include <inttypes.h>
#include <math.h>

#include "cli/lang/functions.h"
#include "cli/values/cursor.h"
#include "cli/values/utf8.h"

/* [[fill]align][sign][0][width][grouping][.precision][type], as in Python. */
struct spec {
    struct slice fill;
    char align, sign, grouping, type;
    bool pads_with_zeros;
    int width, precision;
};

static char take_any_of(struct slice *text, const char *set) {
    char c = byte_at(*text, 0);
    return (char)(take_one_of(text, set) ? c : '\0');
}

static enum type prepare_spec(struct compiler *compiler, struct expr *call) {
    struct slice text = value_bytes(call->operands[1]->constant);
    struct spec *spec = ARENA_NEW(compiler->script->arena, struct spec);
    struct slice after_fill = utf8_after(text, 1);
    if (ascii_is_one_of(byte_at(after_fill, 0), "<>^")) {
        spec->fill = slice_between(text.bytes, after_fill.bytes);
        text = after_fill;
    }
    spec->align = take_any_of(&text, "<>^");
    spec->sign = take_any_of(&text, "+ ");
    spec->pads_with_zeros = take_char(&text, '0');
    take_number(&text, 1, 4, &spec->width);
    spec->grouping = take_any_of(&text, ",_");
    spec->precision = -1;
    bool is_whole = !take_char(&text, '.') || take_number(&text, 1, 2, &spec->precision);
    spec->type = take_any_of(&text, "sdxXofeg%");
    if (!is_whole || text.size > 0 || (spec->precision >= 0 && ascii_is_one_of(spec->type, "dxXo")))
        script_fail(
            compiler->script, call->operands[1]->place,
            "expected a format such as .2f, a comma, >8, <8 or 03, with a width under 10000");
    call->prepared = spec;
    return TYPE_TEXT;
}

static bool write_whole(struct buffer *out, char type, const struct number *number) {
    double real = fabs(number->real);
    if (number->kind != NUMBER_INTEGER && (real != floor(real) || real >= 0x1p63))
        return false;
    int64_t integer = number->kind == NUMBER_INTEGER ? number->integer : (int64_t)real;
    buffer_printf(out,
                  type == 'x'   ? "%" PRIx64
                  : type == 'X' ? "%" PRIX64
                  : type == 'o' ? "%" PRIo64
                                : "%" PRIu64,
                  integer < 0 ? -(uint64_t)integer : (uint64_t)integer);
    return true;
}

/* Without its sign. False if the type needs a whole number, and this is none. */
static bool write_digits(struct buffer *out, const struct spec *spec, const struct number *number,
                         struct slice text) {
    take_one_of(&text, "+-");
    bool is_long = number->kind != NUMBER_INTEGER && count_while(text, ascii_is_digit) == text.size;
    bool is_plain = (!spec->type && spec->precision < 0) || (spec->type == 'd' && is_long);
    if (is_plain ? number->kind == NUMBER_INTEGER : ascii_is_one_of(spec->type, "dxXo"))
        return write_whole(out, spec->type, number);
    if (is_plain)
        buffer_append(out, text);
    else
        buffer_printf(out,
                      spec->type == 'f'   ? "%.*f"
                      : spec->type == '%' ? "%.*f%%"
                      : spec->type == 'e' ? "%.*e"
                                          : "%.*g",
                      spec->precision < 0 ? 6 : spec->precision,
                      fabs(number->real) * (spec->type == '%' ? 100 : 1));
    return true;
}

static struct slice write_number(struct frame *frame, const struct spec *spec, struct value value) {
    struct number number;
    struct buffer *out = &frame->scratch;
    size_t mark = out->size;
    struct slice text = ascii_trim(frame_text(frame, value));
    if (!frame_number(frame, value, &number))
        return text;
    if (!write_digits(out, spec, &number, text)) {
        frame_trouble(frame, TROUBLE_NOT_WHOLE, text);
        return text;
    }
    struct slice rest = frame_take(frame, mark);
    bool is_decimal = !ascii_is_one_of(spec->type, "xXo");
    size_t group = is_decimal ? 3 : 4;
    struct slice digits = take_while(&rest, is_decimal ? ascii_is_digit : ascii_is_word);
    if (number.real < 0 || spec->sign)
        buffer_push(out, (char)(number.real < 0 ? '-' : spec->sign));
    size_t places = digits.size;
    while (spec->pads_with_zeros && !spec->align &&
           out->size - mark + places + (spec->grouping && places > 0 ? (places - 1) / group : 0) +
                   rest.size <
               (size_t)spec->width)
        places++;
    for (size_t left = places; left > 0; left--) {
        buffer_push(out, (char)(left > digits.size ? '0' : digits.bytes[digits.size - left]));
        if (spec->grouping && left > 1 && left % group == 1)
            buffer_push(out, spec->grouping);
    }
    buffer_append(out, rest);
    return frame_take(frame, mark);
}

static struct value run_format_value(const struct call *call) {
    struct frame *frame = call->frame;
    const struct spec *spec = call->expr->prepared;
    struct value value = call->arguments[0];
    bool is_numeric = spec->type ? spec->type != 's'
                                 : spec->sign || spec->grouping || spec->pads_with_zeros ||
                                       value_is_number(value);
    struct slice text = is_numeric && !value_is_absent(value) ? write_number(frame, spec, value)
                                                              : frame_text(frame, value);
    if (!is_numeric && spec->precision >= 0)
        text = slice_between(text.bytes, utf8_after(text, (size_t)spec->precision).bytes);
    size_t padding = (size_t)spec->width - size_min(utf8_length(text), (size_t)spec->width);
    size_t before = spec->align == '^'                                   ? padding / 2
                    : spec->align == '>' || (!spec->align && is_numeric) ? padding
                                                                         : 0;
    struct slice fill = spec->fill.size > 0                    ? spec->fill
                        : spec->pads_with_zeros && spec->align ? SLICE("0")
                                                               : SLICE(" ");
    size_t mark = frame->scratch.size;
    buffer_repeat(&frame->scratch, fill, before);
    buffer_append(&frame->scratch, text);
    buffer_repeat(&frame->scratch, fill, padding - before);
    return value_of_text(frame_take(frame, mark));
}

static struct value run_format_size(const struct call *call) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = call->number.real;
    size_t unit = 0;
    for (; fabs(amount) >= 1023.95 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    return value_of_text(
        slice_of(arena_printf(call->frame->arena, "%.*f %s", unit > 0, amount, units[unit])));
}

static struct value run_format_duration(const struct call *call) {
    static const struct {
        double seconds;
        const char *name;
    } units[] = {{86400, "d"}, {3600, "h"},  {60, "m"},   {1, "s"},
                 {1e-3, "ms"}, {1e-6, "us"}, {1e-9, "ns"}};
    enum { SECOND = 3 };
    struct buffer *out = &call->frame->scratch;
    size_t mark = out->size;
    double left = fabs(call->number.real);
    buffer_append(out, call->number.real < 0 ? SLICE("-") : SLICE(""));
    if (left < 59.95) {
        size_t unit = SECOND;
        while (left > 0 && left < 0.9995 * units[unit].seconds && unit + 1 < COUNT_OF(units))
            unit++;
        buffer_printf(out, "%.3g%s", left / units[unit].seconds, units[unit].name);
        return value_of_text(frame_take(call->frame, mark));
    }
    left = round(left);
    for (size_t unit = 0; unit <= SECOND; unit++) {
        if (left >= units[unit].seconds)
            buffer_printf(out, "%.0f%s", floor(left / units[unit].seconds), units[unit].name);
        left = fmod(left, units[unit].seconds);
    }
    return value_of_text(frame_take(call->frame, mark));
}

static const struct function functions[] = {
    {"format_value", "ac", 2, TYPE_TEXT, TROUBLES, run_format_value, prepare_spec,
     "format_value(x, format)", "x as Python's format would write it; also f\"{x:.2f}\""},
    {"format_size", "n", 1, TYPE_TEXT, 0, run_format_size, NULL, "format_size(bytes)",
     "a size such as 1.5 MiB"},
    {"format_duration", "n", 1, TYPE_TEXT, 0, run_format_duration, NULL, "format_duration(seconds)",
     "a duration such as 250ms or 1h2m3s"},
};

const struct function_family format_functions = {functions, COUNT_OF(functions)};
