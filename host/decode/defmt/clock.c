#include "decode/defmt/clock.h"

#include <math.h>
#include <string.h>

#include "decode/defmt/render.h"

#define MAX_NUMBERS 8
#define MAX_STEPS 256
#define MAX_COUNT (UINT64_MAX >> 2)
#define ASSUMED_RATE 1000000
#define LATENESS_SECONDS 2

/* The numbers that a timestamp prints, each with the text after it. */
struct numbers {
    struct tw_defmt_use uses[MAX_NUMBERS];
    const char *after[MAX_NUMBERS];
    unsigned count, steps;
    bool has_others;
};

static void find_numbers(const struct tw_defmt_frame *frame, const struct tw_defmt_template *format,
                         uint32_t args, const struct tw_defmt_hint *outer, struct numbers *out)
{
    for (uint32_t i = 0; i < format->piece_count && out->steps++ < MAX_STEPS; i++) {
        const struct tw_defmt_piece *piece = &format->pieces[i];
        if (out->count > 0 && *out->after[out->count - 1] == '\0') {
            out->after[out->count - 1] = piece->text->str;
        }
        if (piece->position < 0) {
            break;
        }
        const struct tw_defmt_use use = tw_defmt_use(frame, piece, args, outer);
        if (piece->arg.type == TW_DEFMT_NESTED) {
            find_numbers(frame, use.node->format, use.node->args, tw_defmt_hint_of(&use), out);
        } else if (piece->arg.type == TW_DEFMT_SEQUENCE) {
            for (uint32_t at = use.node->next; at != 0; at = frame->nodes[at].next) {
                find_numbers(frame, frame->nodes[at].format, frame->nodes[at].args, tw_defmt_hint_of(&use),
                             out);
            }
        } else if (piece->arg.type <= TW_DEFMT_REAL && out->count < MAX_NUMBERS) {
            out->uses[out->count] = use;
            out->after[out->count++] = "";
        } else {
            out->has_others = true;
        }
    }
}

static uint64_t power_of_ten(unsigned exponent)
{
    return (uint64_t)llround(pow(10, exponent));
}

/* 0 unless a hint, or a unit written after the number, gives the rate. */
static uint64_t stated_rate(const struct numbers *numbers, unsigned place)
{
    static const struct {
        const char *name;
        unsigned decimals;
    } units[] = {{"s", 0}, {"ms", 3}, {"us", 6}, {"µs", 6}, {"μs", 6}, {"ns", 9}};
    const struct tw_defmt_hint *hint = tw_defmt_hint_of(&numbers->uses[place]);
    if (hint != NULL && hint->style >= TW_DEFMT_SECONDS && hint->style <= TW_DEFMT_DATE) {
        return power_of_ten(hint->decimals);
    }
    const char *after = numbers->after[place] + strspn(numbers->after[place], " ");
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (g_str_has_prefix(after, units[i].name) && !g_ascii_isalnum(after[strlen(units[i].name)])) {
            return power_of_ten(units[i].decimals);
        }
    }
    return 0;
}

/* 0 unless the two numbers are seconds and their decimals. */
static unsigned decimals_of(const struct numbers *numbers)
{
    if (numbers->count != 2 || strcmp(numbers->after[0], ".") != 0) {
        return 0;
    }
    const struct tw_defmt_hint *hint = tw_defmt_hint_of(&numbers->uses[1]);
    return hint != NULL && hint->radix == 10 && hint->width <= 9 ? hint->width : 0;
}

/* The time is the only number, or else the only one with a unit. */
static bool find_place(const struct numbers *numbers, unsigned *place)
{
    unsigned found = 0;
    for (unsigned i = 0; i < numbers->count; i++) {
        if (numbers->count == 1 || stated_rate(numbers, i) != 0) {
            *place = i;
            found++;
        }
    }
    return found == 1;
}

static void choose_kind(struct tw_defmt_clock *clock, const struct numbers *numbers, uint64_t rate)
{
    if (decimals_of(numbers) > 0) {
        clock->kind = TW_DEFMT_FRACTION;
        clock->ticks_per_second = power_of_ten(decimals_of(numbers));
        clock->says_more = numbers->has_others;
        return;
    }
    if (!find_place(numbers, &clock->place)) {
        return;
    }
    const struct tw_defmt_arg *arg = &numbers->uses[clock->place].piece->arg;
    rate = rate != 0 ? rate : stated_rate(numbers, clock->place);
    clock->says_more = numbers->count > 1 || numbers->has_others;
    if (arg->type == TW_DEFMT_REAL) {
        clock->kind = TW_DEFMT_FLOATING;
        clock->ticks_per_second = 1000000000;
        clock->unit = 1e9 / (double)MAX(rate, 1);
        return;
    }
    unsigned bits = arg->type == TW_DEFMT_BITS ? (unsigned)(arg->high - arg->low) : 8 * arg->size;
    clock->kind = TW_DEFMT_INTEGER;
    clock->mask = bits <= 48 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX;
    clock->is_guessed = rate == 0;
    clock->ticks_per_second = rate != 0 ? rate : ASSUMED_RATE;
}

void tw_defmt_clock_init(struct tw_defmt_clock *clock, const struct tw_defmt_frame *frame, uint64_t rate)
{
    *clock = (struct tw_defmt_clock){.ticks_per_second = ASSUMED_RATE, .mask = UINT64_MAX};
    const struct tw_defmt_template *format =
        frame->table->timestamp != NULL ? frame->table->timestamp->format : NULL;
    if (format == NULL) {
        return;
    }
    struct numbers numbers = {0};
    find_numbers(frame, format, frame->timestamp_args, NULL, &numbers);
    clock->says_more = format->piece_count > 0;
    choose_kind(clock, &numbers, rate);
    clock->is_direct = clock->kind == TW_DEFMT_INTEGER && format->arg_count == 1 &&
                       format->args[0].type == TW_DEFMT_UNSIGNED;
    if (clock->kind != TW_DEFMT_NO_CLOCK) {
        clock->lateness = (int64_t)MIN(LATENESS_SECONDS * clock->ticks_per_second, clock->mask / 4);
    }
}

static bool read_numbers(const struct tw_defmt_clock *clock, const struct tw_defmt_frame *frame,
                         tw_u128 *count)
{
    struct numbers numbers = {0};
    find_numbers(frame, frame->table->timestamp->format, frame->timestamp_args, NULL, &numbers);
    if (numbers.count <= (clock->kind == TW_DEFMT_FRACTION ? 1 : clock->place)) {
        return false;
    }
    const struct tw_defmt_use *use = &numbers.uses[clock->place];
    *count = tw_defmt_number_of(use);
    if (clock->kind == TW_DEFMT_FRACTION) {
        *count = *count * clock->ticks_per_second + tw_defmt_number_of(use + 1);
    } else if (clock->kind == TW_DEFMT_FLOATING) {
        double ticks = round(tw_defmt_real((uint64_t)*count, use->piece->arg.size) * clock->unit);
        *count = ticks >= 0 && ticks < (double)MAX_COUNT ? (uint64_t)ticks : UINT64_MAX;
    }
    return true;
}

bool tw_defmt_clock_read(const struct tw_defmt_clock *clock, const struct tw_defmt_frame *frame,
                         uint64_t *count)
{
    tw_u128 number = 0;
    if (clock->is_direct) {
        number = frame->nodes[frame->timestamp_args].number;
    } else if (clock->kind == TW_DEFMT_NO_CLOCK || !read_numbers(clock, frame, &number)) {
        return false;
    }
    *count = (uint64_t)number & clock->mask;
    return *count <= MAX_COUNT;
}

int64_t tw_defmt_clock_step(const struct tw_defmt_clock *clock, uint64_t from, uint64_t to)
{
    uint64_t forward = (to - from) & clock->mask;
    uint64_t back = (from - to) & clock->mask;
    if (back <= (uint64_t)clock->lateness) {
        return -(int64_t)back;
    }
    /* A count that wraps within seconds does so in every pause. A wide one that falls far was reset. */
    bool wraps_often = (uint64_t)clock->lateness == clock->mask / 4;
    bool is_wrap = clock->mask != UINT64_MAX && (wraps_often || forward <= clock->mask / 4);
    return to >= from || is_wrap ? (int64_t)forward : -(int64_t)back;
}
