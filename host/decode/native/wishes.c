#include "decode/native/wishes.h"

#include "model/names.h"

const char *tw_native_category_name(const struct tw_sites *sites, uint32_t category)
{
    const struct tw_firmware_site *site =
        sites != NULL ? tw_sites_find(sites, TW_SITE_CATEGORY_NAME, category) : NULL;
    return site != NULL ? site->site.name : NULL;
}

/* The categories that a word means, as a mask; 0 if none. */
static uint32_t categories_of(const struct tw_sites *sites, const char *word)
{
    guint64 number = 0;
    g_ascii_string_to_unsigned(word, 10, 1, TW_NATIVE_MAX_CATEGORY, &number, NULL);
    uint32_t mask = 0;
    for (uint32_t category = 1; category <= TW_NATIVE_MAX_CATEGORY; category++) {
        const char *name = tw_native_category_name(sites, category);
        if (category == number || g_ascii_strcasecmp(word, "all") == 0 ||
            (name != NULL && g_ascii_strcasecmp(word, name) == 0)) {
            mask |= 1u << category;
        }
    }
    return mask;
}

static bool fail_category(const struct tw_sites *sites, const char *option, const char *word,
                          struct tw_error *err)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (uint32_t category = 1; category <= TW_NATIVE_MAX_CATEGORY; category++) {
        const char *name = tw_native_category_name(sites, category);
        if (name != NULL) {
            g_string_append_printf(known, "%s, ", name);
        }
    }
    return tw_fail(err, TW_ERR_USAGE, "--%s %s: no such category; write %sa number from 1 to %d, or all%s",
                   option, word, known->str, TW_NATIVE_MAX_CATEGORY,
                   sites == NULL ? "; names need --elf" : "");
}

static void wish_filter(struct tw_native_wishes *wishes, uint32_t mask, uint32_t rejected)
{
    wishes->filter_mask |= mask;
    wishes->filter = (wishes->filter & ~mask) | (rejected & mask);
}

static bool wish_categories(struct tw_native_wishes *wishes, const struct tw_sites *sites, const char *name,
                            const char *value, struct tw_error *err)
{
    uint32_t mask = 0;
    g_auto(GStrv) words = g_strsplit(value, ",", -1);
    for (GStrv word = words; *word != NULL; word++) {
        uint32_t meant = categories_of(sites, g_strstrip(*word));
        if (meant == 0) {
            return fail_category(sites, name, *word, err);
        }
        mask |= meant;
    }
    wish_filter(wishes, mask << TW_FILTER_CATEGORY_SHIFT, g_str_equal(name, "disable") ? UINT32_MAX : 0);
    return true;
}

static bool wish_recording(struct tw_native_wishes *wishes, const char *value, struct tw_error *err)
{
    static const char *const words[] = {
        [TW_RECORDING_ON] = "on", [TW_RECORDING_OFF] = "off", [TW_RECORDING_KEEP] = "keep"};
    for (enum tw_native_recording wish = TW_RECORDING_ON; wish <= TW_RECORDING_KEEP; wish++) {
        if (g_ascii_strcasecmp(value, words[wish]) == 0) {
            wishes->recording = wish;
            return true;
        }
    }
    return tw_fail(err, TW_ERR_USAGE, "--recording %s: must be on, off or keep", value);
}

bool tw_native_wish(struct tw_native_wishes *wishes, const struct tw_sites *sites, const char *name,
                    const char *value, struct tw_error *err)
{
    if (g_str_equal(name, "recording")) {
        return wish_recording(wishes, value, err);
    }
    if (g_str_equal(name, "enable") || g_str_equal(name, "disable")) {
        return wish_categories(wishes, sites, name, value, err);
    }
    if (g_str_equal(name, "target-level")) {
        enum tw_level level;
        if (!tw_level_parse(value, &level)) {
            return tw_fail(err, TW_ERR_USAGE, "--%s %s: must be trace, debug, info, warn or error", name,
                           value);
        }
        wish_filter(wishes, TW_FILTER_LEVELS, (1u << level) - 1);
    }
    return true;
}
