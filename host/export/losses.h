/* What a format could not hold, or holds only in another form. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* X(name, kind for JSON, text that a count follows) */
#define TW_LOSSES(X)                                                                                         \
    X(INCOMPLETE, "incomplete", "spans without an end stop where the trace loses them, marked incomplete")   \
    X(CLIPPED, "clipped", "spans that cross an edge of the range stop there, marked incomplete")             \
    X(UNCHOSEN, "unchosen_rows",                                                                             \
      "rows of functions or samples under chosen tracks are not chosen, so left out")                        \
    X(GAPS, "gaps",                                                                                          \
      "gaps, in which events may be missing, are only marked, so other tools' sums ignore them")             \
    X(UNSEEN_GAPS, "unseen_gaps", "gaps, in which lines may be missing, are only in the table `gaps`")       \
    X(UNMATCHED, "unmatched_ends", "ends without a begin, in the whole trace, are left out")                 \
    X(LATE, "late", "spans that came late and overlap others are on further tracks, outside their callers")  \
    X(TOO_LATE, "too_late", "spans that came late and overlap more than 63 others are left out")             \
    X(ROUNDED, "rounded", "runs whose clock ticks are not whole nanoseconds have their times rounded")       \
    X(ALIGNED, "aligned", "runs whose clocks are fitted to another's have their drift in their durations")   \
    X(SHIFTED, "shifted", "times cannot be negative, so all are later by this many nanoseconds")             \
    X(LONG_TEXT, "long_text", "texts are cut after 60,000 bytes")                                            \
    X(BAD_TEXT, "bad_text", "texts that are not UTF-8, or have a NUL, have U+FFFD in those places")          \
    X(NO_NUMBER, "no_number", "counter values that are no finite number are left out")                       \
    X(WIDE_NUMBER, "wide_number", "counter values past 2^53 are rounded by the reader")                      \
    X(NEGATIVE, "negative", "counters that go below 0 are shown as their height above their least value")    \
    X(TEXT_ARGS, "text_arguments", "events have their arguments as one text, without types")                 \
    X(PLAIN_SAMPLES, "samples", "PC samples are instants with their stacks as an argument, not a profile")   \
    X(PLAIN_FLOWS, "flows", "steps of flows are marks with their id, and have no arrows")                    \
    X(PLAIN_SWITCHES, "switches", "threads' turns on a CPU are plain spans, not a schedule")                 \
    X(WALL_TIME, "wall_time", "threads without task switches in the trace count time off the CPU as theirs") \
    X(UNMARKED, "unmarked_handlers",                                                                         \
      "handlers without TW_IRQ() also count for the calls that they interrupt")                              \
    X(NO_STATE, "no_state", "switches whose cause the trace does not tell show the thread as sleeping")      \
    X(OFF_CPU_STATE, "off_cpu_states",                                                                       \
      "states that end off the CPU, as at a gap, do so in a turn of no length; unknown is shown as "         \
      "sleeping")                                                                                            \
    X(MANY_CPUS, "many_cpus", "CPUs past the 128th are left out")                                            \
    X(MANY_STACKS, "many_stacks", "calls past a million different stacks count as their callers' self time") \
    X(LARGE, "large", "the Firefox Profiler opens at most 512 MiB of JSON; choose less than these bytes")    \
    X(GUARDED, "guarded", "cells that a spreadsheet could run as a formula have an apostrophe put in")       \
    X(OTHER_TABLES, "other_tables", "a CSV file is one table, so events of other kinds are left out")        \
    X(ROLES, "roles", "tracks of kernel objects, states and gauges lose their roles and capacities")         \
    X(NOTICES, "notices", "notices about the input are left out")                                            \
    X(DOCUMENTS, "documents", "descriptions of models, memory or the target, and rules, are left out")

#define TW_LOSS_NAME(name, kind, text) TW_LOSS_##name,
enum tw_loss {
    TW_LOSSES(TW_LOSS_NAME) TW_LOSS_COUNT
};

/* [{kind, count, text}] of those that are counted. */
json_t *tw_losses_report(const uint64_t counts[TW_LOSS_COUNT]);
