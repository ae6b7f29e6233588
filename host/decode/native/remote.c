#include "decode/native/remote.h"

#include <jansson.h>
#include <tracewire/problems.h>

#include "decode/native/commands.h"
#include "decode/native/wishes.h"
#include "model/control.h"
#include "model/names.h"

/* A recorder that can listen says so twice a second. */
#define PATIENCE_TICKS (5000 / TW_DECODER_TICK_MS)

struct tw_native_remote {
    struct tw_sink *sink;
    char *source;
    struct tw_sites *const *sites;
    const tw_id *run;

    struct tw_native_wishes wishes;
    struct tw_native_commands commands;
    bool is_heard, is_attached; /* the latter: this connection, and this life of the target */
    bool is_leaving, stops_on_leaving;
    uint32_t state, filter; /* as the last status had them */
    uint32_t told_problems;
    unsigned unheeded_ticks;
    struct tw_error doubt; /* about a setting, for when the target proves to be a recorder */
};

#define PROBLEM(name, is_error, text) {(is_error) ? TW_LEVEL_ERROR : TW_LEVEL_WARN, text},

const char *tw_native_problem(uint32_t problem, enum tw_level *level)
{
    static const struct {
        enum tw_level level;
        const char *text;
    } problems[] = {{TW_LEVEL_WARN, "a problem that this program does not know; update the host tools"},
                    TW_PROBLEMS(PROBLEM)};
    problem = problem < TW_PROBLEM_COUNT ? problem : 0;
    *level = problems[problem].level;
    return problems[problem].text;
}

static void tell(struct tw_native_remote *remote, enum tw_level level, uint64_t offset, const char *text)
{
    remote->sink->notice(remote->sink, &(struct tw_notice){*remote->run, level, offset, text});
}

void tw_native_remote_problem(struct tw_native_remote *remote, uint32_t problem, uint64_t offset)
{
    uint32_t bit = 1u << MIN(problem, 31);
    if ((remote->told_problems & bit) == 0) {
        remote->told_problems |= bit;
        enum tw_level level;
        g_autofree char *text =
            g_strconcat("the recorder reports: ", tw_native_problem(problem, &level), NULL);
        tell(remote, level, offset, text);
    }
}

void tw_native_remote_restart(struct tw_native_remote *remote)
{
    remote->told_problems = 0;
}

struct tw_native_remote *tw_native_remote_new(const struct tw_decoder_setup *setup,
                                              struct tw_sites *const *sites, const tw_id *run,
                                              struct tw_error *err)
{
    struct tw_native_wishes wishes = {0};
    struct tw_error doubt = {0};
    for (const char *const *pair = setup->options.settings; pair != NULL && *pair != NULL; pair += 2) {
        /* Without an ELF, a live link may yet turn out to be a service, which names its own categories. */
        bool is_category = g_str_equal(pair[0], "enable") || g_str_equal(pair[0], "disable");
        struct tw_error *to = is_category && *sites == NULL ? &doubt : err;
        if (!tw_native_wish(&wishes, *sites, pair[0], pair[1], to) && to == err) {
            return NULL;
        }
    }
    struct tw_native_remote *remote = g_new(struct tw_native_remote, 1);
    *remote = (struct tw_native_remote){setup->sink, g_strdup(setup->source),      sites,         run,
                                        wishes,      .commands.peer = setup->peer, .doubt = doubt};
    return remote;
}

void tw_native_remote_free(struct tw_native_remote *remote)
{
    tw_native_commands_reset(&remote->commands, 0);
    g_free(remote->source);
    g_free(remote);
}

static bool listens(const struct tw_native_remote *remote)
{
    return remote->commands.peer != NULL && remote->is_attached && (remote->state & TW_STATE_LISTENS) != 0;
}

bool tw_native_remote_is_heard(const struct tw_native_remote *remote)
{
    return remote->is_heard;
}

bool tw_native_ask(struct tw_native_remote *remote, enum tw_wire_command command, const uint32_t *words,
                   size_t count)
{
    if (listens(remote)) {
        tw_native_commands_add(&remote->commands, command, words, count);
    }
    return listens(remote);
}

/* The state, for `tracewire control` and the viewer. */
static void publish(struct tw_native_remote *remote)
{
    json_t *categories = json_array();
    for (uint32_t category = 1; category <= TW_NATIVE_MAX_CATEGORY; category++) {
        const char *name = tw_native_category_name(*remote->sites, category);
        g_autofree char *valid = name != NULL ? g_utf8_make_valid(name, -1) : g_strdup_printf("%u", category);
        bool is_on = (remote->filter >> TW_FILTER_CATEGORY_SHIFT >> category & 1) == 0;
        if (name != NULL || !is_on ||
            (remote->wishes.filter_mask >> TW_FILTER_CATEGORY_SHIFT >> category & 1) != 0) {
            json_array_append_new(categories, json_pack("{si ss sb}", "number", (int)category, "name", valid,
                                                        "enabled", is_on));
        }
    }
    enum tw_level level = MIN(__builtin_ctz(~(remote->filter & TW_FILTER_LEVELS)), TW_LEVEL_ERROR);
    g_autofree char *source = g_utf8_make_valid(remote->source, -1);
    json_auto_t *json = json_pack("{ss sb sb sb ss so}", "source", source, "listens", listens(remote),
                                  "pending", tw_native_commands_are_pending(&remote->commands), "recording",
                                  (remote->state & TW_STATE_RECORDING) != 0, "level", tw_level_name(level),
                                  "categories", categories);
    g_autofree char *name = g_strconcat(TW_CONTROL_DOCUMENT, remote->source, NULL);
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    remote->sink->document(remote->sink, name, text);
}

static void ask_filter(struct tw_native_remote *remote, const struct tw_native_wishes *wishes)
{
    if (wishes->filter_mask != 0) {
        tw_native_ask(remote, TW_COMMAND_FILTER, (const uint32_t[]){wishes->filter_mask, wishes->filter}, 2);
    }
}

static void ask_recording(struct tw_native_remote *remote, enum tw_native_recording wish)
{
    bool is_asked = wish == TW_RECORDING_AS_IT_ASKS && (remote->state & TW_STATE_WANTS_HOST) != 0;
    remote->stops_on_leaving |= is_asked;
    if (is_asked || wish == TW_RECORDING_ON || wish == TW_RECORDING_OFF) {
        tw_native_ask(remote, wish == TW_RECORDING_OFF ? TW_COMMAND_STOP : TW_COMMAND_START, NULL, 0);
    }
}

/* The filter comes first, so that a recording which begins now is filtered from its start. */
static void attach(struct tw_native_remote *remote, uint32_t token, uint64_t offset)
{
    remote->is_attached = true;
    tw_native_commands_reset(&remote->commands, token);
    if (!remote->is_leaving) {
        ask_filter(remote, &remote->wishes);
        ask_recording(remote, remote->wishes.recording);
        tw_native_ask(remote, TW_COMMAND_NAMES, NULL, 0);
    }
    if (remote->commands.peer != NULL && (remote->state & TW_STATE_RECORDING) == 0 &&
        remote->wishes.recording == TW_RECORDING_AS_IT_ASKS && (remote->state & TW_STATE_WANTS_HOST) == 0) {
        tell(remote, TW_LEVEL_INFO, offset,
             listens(remote) ? "the target's recorder is stopped; --recording on starts it"
                             : "the target's recorder is stopped, until the firmware calls tw_start()");
    }
}

bool tw_native_remote_status(struct tw_native_remote *remote, const uint32_t *status, uint64_t offset,
                             int64_t *sent_ns, struct tw_error *err)
{
    if (remote->doubt.status != TW_OK) {
        return tw_fail(err, remote->doubt.status, "%s", remote->doubt.text);
    }
    remote->is_heard = true;
    remote->state = status[TW_STATUS_STATE];
    remote->filter = status[TW_STATUS_FILTER];
    bool has_restarted = remote->commands.has_answers && status[TW_STATUS_TOKEN] == 0;
    if (!remote->is_attached || has_restarted) {
        attach(remote, status[TW_STATUS_TOKEN], offset);
    } else {
        *sent_ns = tw_native_commands_answer(&remote->commands, status[TW_STATUS_TOKEN]);
    }

    for (uint32_t problem = 1; problem < 32; problem++) {
        if ((status[TW_STATUS_PROBLEMS] >> problem & 1) != 0) {
            tw_native_remote_problem(remote, problem, offset);
        }
    }
    if (remote->commands.peer != NULL) {
        publish(remote);
    }
    return true;
}

bool tw_native_remote_set(struct tw_native_remote *remote, const char *name, const char *value,
                          struct tw_error *err)
{
    struct tw_native_wishes change = {0};
    if (!tw_native_wish(&change, *remote->sites, name, value, err)) {
        return false;
    }
    if (change.filter_mask == 0 && change.recording == TW_RECORDING_AS_IT_ASKS) {
        return tw_fail(err, TW_ERR_USAGE, "%s: cannot be changed while the capture runs", name);
    }
    if (!listens(remote)) {
        return tw_fail(err, TW_ERR_USAGE, "%s: the target does not listen to commands", remote->source);
    }
    ask_filter(remote, &change);
    if (change.recording != TW_RECORDING_AS_IT_ASKS) {
        ask_recording(remote, change.recording);
    }
    bool ok = tw_native_wish(&remote->wishes, *remote->sites, name, value, err);
    publish(remote);
    return ok;
}

void tw_native_remote_ask_time(struct tw_native_remote *remote)
{
    if (remote->commands.waiting.length == 0) {
        tw_native_ask(remote, TW_COMMAND_STATUS, NULL, 0);
    }
}

void tw_native_remote_tick(struct tw_native_remote *remote)
{
    tw_native_commands_tick(&remote->commands);
    bool has_wishes = remote->doubt.status != TW_OK || remote->wishes.filter_mask != 0 ||
                      remote->wishes.recording != TW_RECORDING_AS_IT_ASKS;
    bool is_unheeded = listens(remote) ? remote->commands.waiting.length > 0
                                       : has_wishes && (*remote->run != 0 || remote->is_heard);
    remote->unheeded_ticks = is_unheeded ? remote->unheeded_ticks + 1 : 0;
    if (remote->unheeded_ticks == PATIENCE_TICKS) {
        tell(remote, TW_LEVEL_WARN, 0,
             listens(remote)
                 ? "the target does not answer commands; check the line to it, and its `read`"
                 : "the target does not listen, so it cannot be started, stopped or filtered from "
                   "here; build it with TW_CONTROL, and give its setup a `read`");
    }
}

bool tw_native_remote_leave(struct tw_native_remote *remote)
{
    if (!remote->is_leaving && remote->stops_on_leaving) {
        tw_native_ask(remote, TW_COMMAND_STOP, NULL, 0);
    }
    remote->is_leaving = true;
    return listens(remote) && (tw_native_commands_are_pending(&remote->commands) ||
                               (remote->stops_on_leaving && (remote->state & TW_STATE_DRAINED) == 0));
}

void tw_native_remote_disconnect(struct tw_native_remote *remote)
{
    remote->is_attached = false;
    tw_native_commands_reset(&remote->commands, 0);
    if (remote->is_heard) {
        publish(remote);
    }
}
