/* Watched variables (tracewire/watch.h): those that the firmware declares, and those that --watch asks for.
 */
#include "decode/known.h"
#include "decode/native/parts.h"
#include "symbols/variables.h"

/* A reply is a record, and may be dropped like any other. */
#define TICKS_BETWEEN_ASKING (2000 / TW_DECODER_TICK_MS)
#define TICKS_UNTIL_WARNING (3000 / TW_DECODER_TICK_MS)

struct watch {
    struct tw_key key;
    const char *name;
    struct tw_variable variable;
    tw_id track, site; /* 0 until the first value */
    bool is_shown;     /* the track has `bits`, and there has been no gap since */
    uint64_t bits;
    bool is_answered;
};

struct watches {
    struct tw_native_scene *scene;
    struct tw_known declared;
    GArray *requested;
    uint32_t ticks, ticks_since_asking;
    bool has_asked, told_of_elf, told_of_others, told_of_silence;
};

static void refuse(struct watches *watches, const char *name, const char *reason)
{
    struct tw_native_scene *scene = watches->scene;
    g_autofree char *text = g_strdup_printf("cannot watch %s: %s", name, reason);
    scene->sink->notice(scene->sink, &(struct tw_notice){scene->run_id, TW_LEVEL_ERROR, scene->offset, text});
}

static void request(struct watches *watches, const char *name)
{
    for (guint i = 0; i < watches->requested->len; i++) {
        if (g_str_equal(g_array_index(watches->requested, struct watch, i).name, name)) {
            return;
        }
    }
    const struct tw_sites *sites = watches->scene->sites;
    struct watch watch = {.name = name};
    struct tw_error err = {0};
    if (sites != NULL && tw_variable_find(tw_sites_code(sites), name, &watch.variable, &err)) {
        g_array_append_val(watches->requested, watch);
    } else {
        refuse(watches, name, sites != NULL ? err.text : "that needs --elf");
    }
}

static void *open_watches(struct tw_native_scene *scene)
{
    struct watches *watches = g_new0(struct watches, 1);
    watches->scene = scene;
    watches->requested = g_array_new(false, false, sizeof(struct watch));
    tw_known_init(&watches->declared, NULL);
    const char *const *settings = scene->settings;
    for (const char *name; (name = tw_setting_next(&settings, "watch")) != NULL;) {
        request(watches, name);
    }
    return watches;
}

static void free_watches(void *part)
{
    struct watches *watches = part;
    tw_known_clear(&watches->declared);
    g_array_unref(watches->requested);
    g_free(watches);
}

static struct tw_value value_of(const struct tw_variable *variable, uint64_t bits)
{
    if (variable->is_float && variable->size == sizeof(float)) {
        float single = 0;
        memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
        return (struct tw_value){.type = TW_VALUE_FLOAT, .f = single};
    }
    if (variable->is_signed) {
        uint64_t sign = UINT64_C(1) << (8 * variable->size - 1);
        return (struct tw_value){.type = TW_VALUE_INT, .u = (bits ^ sign) - sign};
    }
    return (struct tw_value){.type = variable->is_float ? TW_VALUE_DOUBLE : TW_VALUE_UINT, .u = bits};
}

/* False if the words are not the variable's size. A value that is only repeated is no event. */
static bool show(struct watches *watches, struct watch *watch, uint64_t time, const uint32_t *words,
                 uint32_t count)
{
    struct tw_native_scene *scene = watches->scene;
    if (count == 0 || count != (watch->variable.size + 3) / 4) {
        return false;
    }
    uint64_t bits = words[0] | (count == 2 ? (uint64_t)words[1] << 32 : 0);
    if (watch->track == 0) {
        watch->track = tw_native_counter(scene->catalog, watch->name);
        watch->site = scene->sink->site(scene->sink, 0, &(struct tw_site){.name = watch->name, .file = ""});
    }
    if (!watch->is_shown || watch->bits != bits) {
        tw_value_append(scene->args, value_of(&watch->variable, bits));
        tw_native_emit(scene->run, TW_EVENT_COUNTER, time, watch->track, watch->site);
    }
    watch->is_shown = watch->is_answered = true;
    watch->bits = bits;
    return true;
}

static struct watch *declared(struct watches *watches, uint32_t number)
{
    struct tw_key key = {.number = number};
    struct watch *watch = tw_known_find(&watches->declared, key);
    const struct tw_firmware_site *site = watch == NULL && number <= TW_MAX_SITE_NUMBER
                                              ? tw_sites_find(watches->scene->sites, TW_TAG_WATCH, number)
                                              : NULL;
    if (site != NULL && (site->detail & TW_WATCH_SIZE_MASK) <= sizeof(uint64_t)) {
        watch = tw_known_add(&watches->declared, key, sizeof *watch);
        watch->name = site->site.name;
        watch->variable =
            (struct tw_variable){0, site->detail & TW_WATCH_SIZE_MASK, (site->detail & TW_WATCH_SIGNED) != 0,
                                 (site->detail & TW_WATCH_FLOAT) != 0};
    }
    return watch;
}

static void take_reply(struct watches *watches, struct watch *watch, uint32_t reply)
{
    static const char *const reasons[] = {
        [TW_WATCH_NOT_ALLOWED] = "the firmware has not allowed its address with tw_watch_allow()",
        [TW_WATCH_MISALIGNED] = "it is not aligned, so it cannot be read in one access",
        [TW_WATCH_NO_SLOT] = "all of the firmware's TW_WATCH_SLOTS are taken",
    };
    if (reply != TW_WATCH_ACCEPTED && !watch->is_answered) {
        refuse(watches, watch->name, reply < G_N_ELEMENTS(reasons) ? reasons[reply] : "the target refuses");
    }
    watch->is_answered = true;
}

/* Several names may stand for the same bytes. */
static bool take_requested(struct watches *watches, const struct tw_native_record *record)
{
    bool is_reply = record->tag == TW_TAG_WATCH_REPLY, is_known = false, agrees = true;
    for (guint i = 0; i < watches->requested->len; i++) {
        struct watch *watch = &g_array_index(watches->requested, struct watch, i);
        if (watch->variable.address == record->words[0] &&
            watch->variable.size == (is_reply ? record->words[1] : record->value)) {
            is_known = true;
            if (is_reply) {
                take_reply(watches, watch, record->value);
            } else {
                agrees &= show(watches, watch, record->time, record->words + 1, record->word_count - 1);
            }
        }
    }
    if (!is_known && !is_reply) {
        tw__native_tell_once(watches->scene->run, &watches->told_of_others,
                             "the stream holds variables that a host asked for; the same --watch shows them");
    }
    return agrees;
}

static bool take(void *part, const struct tw_native_record *record)
{
    struct watches *watches = part;
    bool is_reply = record->tag == TW_TAG_WATCH_REPLY;
    if (watches->scene->sites == NULL) {
        tw__native_tell_once(watches->scene->run, &watches->told_of_elf, "watched variables need --elf");
        return true;
    }
    if (record->word_count == 0) {
        return false;
    }
    if (is_reply ? record->word_count > 1 : record->value < TW_WATCH_FIRST_SITE) {
        return take_requested(watches, record);
    }
    struct watch *watch =
        declared(watches, is_reply ? record->words[0] : record->value - TW_WATCH_FIRST_SITE);
    if (watch != NULL && is_reply) {
        take_reply(watches, watch, record->value);
    }
    return watch != NULL &&
           (is_reply || show(watches, watch, record->time, record->words, record->word_count));
}

static void forget(void *part, const struct tw_gap *gap)
{
    (void)gap;
    struct watches *watches = part;
    for (guint i = 0; i < watches->requested->len; i++) {
        g_array_index(watches->requested, struct watch, i).is_shown = false;
    }
    struct watch *watch;
    TW_EACH_KNOWN(watch, &watches->declared)
    {
        watch->is_shown = false;
    }
}

static bool ask(struct watches *watches, uint64_t address, uint32_t size)
{
    return tw_native_ask(watches->scene->remote, TW_COMMAND_WATCH,
                         (const uint32_t[]){(uint32_t)address, size}, 2);
}

/* The first request removes what a host that was cut off has left behind. */
static void tick(void *part, bool is_leaving)
{
    struct watches *watches = part;
    if (watches->requested->len == 0) {
        return;
    }
    if (is_leaving) {
        ask(watches, 0, 0);
        return;
    }
    watches->has_asked = watches->has_asked || ask(watches, 0, 0);
    bool asks = watches->has_asked && watches->ticks_since_asking++ % TICKS_BETWEEN_ASKING == 0;
    for (guint i = 0; i < watches->requested->len; i++) {
        const struct watch *watch = &g_array_index(watches->requested, struct watch, i);
        if (asks && !watch->is_answered) {
            ask(watches, watch->variable.address, watch->variable.size);
        }
    }
    if (!watches->has_asked && ++watches->ticks == TICKS_UNTIL_WARNING) {
        tw__native_tell_once(
            watches->scene->run, &watches->told_of_silence,
            "--watch waits for a target that listens: it needs TW_CONTROL and a `read` in its setup");
    }
}

const struct tw_native_part tw_native_watches_part = {
    .tags = 1u << TW_TAG_WATCH | 1u << TW_TAG_WATCH_REPLY,
    .open = open_watches,
    .free = free_watches,
    .take = take,
    .gap = forget,
    .tick = tick,
};
