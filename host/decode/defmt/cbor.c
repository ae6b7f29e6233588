#include "decode/defmt/cbor.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "decode/defmt/frame.h"
#include "decode/defmt/real.h"

#define MAX_NESTING 128
#define FIRST_SIZED 24 /* this and the next three: an argument of 1, 2, 4 or 8 bytes follows */
#define INDEFINITE 31
#define BREAK 0xff

enum major {
    UNSIGNED,
    NEGATIVE,
    BYTES,
    TEXT,
    ARRAY,
    MAP,
    TAG,
    SIMPLE
};

struct reader {
    GString *out;
    const uint8_t *at, *end;
    bool is_chunk; /* of a string */
};

struct head {
    enum major major;
    unsigned form;
    uint64_t argument;
};

static bool read_head(struct reader *in, struct head *head)
{
    if (in->at == in->end) {
        return false;
    }
    *head = (struct head){*in->at >> 5, *in->at & 31, *in->at & 31};
    in->at++;
    if (head->form < FIRST_SIZED || head->form == INDEFINITE) {
        return head->form != INDEFINITE || (head->major >= BYTES && head->major <= MAP);
    }
    size_t size = (size_t)1 << (head->form - FIRST_SIZED);
    if (size > 8 || (size_t)(in->end - in->at) < size) {
        return false;
    }
    for (head->argument = 0; size > 0; size--) {
        head->argument = head->argument << 8 | *in->at++;
    }
    return true;
}

/* Say how an argument was encoded if a shorter way exists. Returns whether it did. */
static bool append_encoding(GString *out, const struct head *head)
{
    static const uint64_t least[] = {FIRST_SIZED, 1U << 8, 1U << 16, 1ULL << 32};
    if (head->form == INDEFINITE) {
        g_string_append_c(out, '_');
    } else if (head->form >= FIRST_SIZED && head->argument < least[head->form - FIRST_SIZED]) {
        g_string_append_printf(out, "_%u", head->form - FIRST_SIZED);
    } else {
        return false;
    }
    return true;
}

static bool append_string(struct reader *in, const struct head *head)
{
    static const char escaped[] = "\r\t\b\f\\\"";
    if (head->argument > (uint64_t)(in->end - in->at) ||
        (head->major == TEXT && !tw_defmt_is_text((const char *)in->at, head->argument))) {
        return false;
    }
    g_string_append(in->out, head->major == TEXT ? "\"" : "h'");
    for (const uint8_t *end = in->at + head->argument; in->at < end; in->at++) {
        uint8_t byte = *in->at;
        const char *escape = memchr(escaped, byte, sizeof escaped - 1);
        if (head->major == BYTES) {
            g_string_append_printf(in->out, "%02x", byte);
        } else if (escape != NULL) {
            g_string_append_printf(in->out, "\\%c", "rtbf\\\""[escape - escaped]);
        } else if ((byte < ' ' && byte != '\n') || byte == '\'') {
            g_string_append_printf(in->out, "\\u{%x}", byte);
        } else {
            g_string_append_c(in->out, (char)byte);
        }
    }
    g_string_append_c(in->out, head->major == TEXT ? '"' : '\'');
    if (in->is_chunk) { /* whose encoding is always stated */
        g_string_append_printf(in->out, "_%c",
                               head->form < FIRST_SIZED ? 'i' : "0123"[head->form - FIRST_SIZED]);
    } else {
        append_encoding(in->out, head);
    }
    return true;
}

static double real_of(const struct head *head)
{
    if (head->form == FIRST_SIZED + 1) {
        int exponent = (int)(head->argument >> 10 & 31);
        double fraction = (double)(head->argument & 1023);
        double size = exponent == 0    ? ldexp(fraction, -24)
                      : exponent != 31 ? ldexp(fraction + 1024, exponent - 25)
                      : fraction == 0  ? INFINITY
                                       : NAN;
        return head->argument >> 15 != 0 ? -size : size;
    }
    return tw_defmt_real(head->argument, head->form == FIRST_SIZED + 2 ? 4 : 8);
}

static bool append_simple(GString *out, const struct head *head)
{
    static const char *const names[] = {"false", "true", "null", "undefined"};
    if (head->form > FIRST_SIZED) {
        double value = real_of(head);
        if (isfinite(value)) {
            tw_defmt_append_real(out, value, false, false);
        } else {
            g_string_append(out, isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
        }
        g_string_append_printf(out, "_%u", head->form - FIRST_SIZED);
    } else if (head->form >= 20 && head->form < FIRST_SIZED) {
        g_string_append(out, names[head->form - 20]);
    } else {
        g_string_append_printf(out, "simple(%" PRIu64 ")", head->argument);
    }
    return head->form != FIRST_SIZED || head->argument >= 32;
}

static bool append_item(struct reader *in, unsigned nesting);

/* An array, a map, or a string in chunks. */
static bool append_members(struct reader *in, const struct head *head, unsigned nesting)
{
    const char *brackets = head->major == ARRAY ? "[]" : head->major == MAP ? "{}" : "()";
    g_string_append_c(in->out, brackets[0]);
    const char *separator = append_encoding(in->out, head) ? " " : "";
    for (uint64_t i = 0; head->form == INDEFINITE || i < head->argument; i++, separator = ", ") {
        if (in->at < in->end && head->form == INDEFINITE && *in->at == BREAK) {
            in->at++;
            break;
        }
        if (in->at == in->end ||
            (head->major < ARRAY && (*in->at >> 5 != head->major || (*in->at & 31) == INDEFINITE))) {
            return false;
        }
        g_string_append(in->out, separator);
        in->is_chunk = head->major < ARRAY;
        if (!append_item(in, nesting + 1)) {
            return false;
        }
        if (head->major == MAP) {
            g_string_append_c(in->out, ':');
            if (!append_item(in, nesting + 1)) {
                return false;
            }
        }
    }
    in->is_chunk = false;
    g_string_append_c(in->out, brackets[1]);
    return true;
}

static bool append_item(struct reader *in, unsigned nesting)
{
    struct head head;
    if (nesting == MAX_NESTING || !read_head(in, &head)) {
        return false;
    }
    if (head.major == SIMPLE) {
        return append_simple(in->out, &head);
    }
    if (head.major == ARRAY || head.major == MAP || head.form == INDEFINITE) {
        return append_members(in, &head, nesting);
    }
    if (head.major == BYTES || head.major == TEXT) {
        return append_string(in, &head);
    }
    if (head.major != NEGATIVE) {
        g_string_append_printf(in->out, "%" PRIu64, head.argument);
    } else {
        g_string_append_printf(in->out, "-%.0Lf", (long double)head.argument + 1);
    }
    append_encoding(in->out, &head);
    if (head.major == TAG) {
        g_string_append_c(in->out, '(');
        if (!append_item(in, nesting + 1)) {
            return false;
        }
        g_string_append_c(in->out, ')');
    }
    return true;
}

void tw_defmt_append_cbor(GString *out, const uint8_t *bytes, size_t size)
{
    struct reader in = {out, bytes, bytes + size, false};
    size_t start = out->len;
    while (in.at < in.end) {
        g_string_append(out, in.at > bytes ? "," : "");
        if (!append_item(&in, 0)) {
            g_string_append(g_string_truncate(out, start), "invalid CBOR (bytes: [");
            for (size_t i = 0; i < size; i++) {
                g_string_append_printf(out, i > 0 ? ", %02x" : "%02x", bytes[i]);
            }
            g_string_append(out, "])");
            return;
        }
    }
}
