/* A decoder turns the bytes of one source into calls on a sink. It knows no socket and no store.
 *
 * Any split of the input gives the same events. Damage becomes a gap or a notice with its byte offset,
 * and decoding goes on; a call fails only when going on could show something false, as with a wrong ELF.
 * After a failure, only `free` may be called. */
#pragma once

#include "base/error.h"
#include "base/settings.h"
#include "model/sink.h"

struct tw_model_options;
struct tw_timeline;

/* What the user said about the inputs besides naming them. Any member may be NULL. */
struct tw_input_options {
    const char *const *metadata_paths; /* CTF metadata, to be joined; ends in NULL */
    const char *build_dir;             /* of a Zephyr application */
    const char *zephyr_base;           /* stands in for $ZEPHYR_BASE */
    const struct tw_model_options *models;
    const char *const *settings;  /* those that formats and links declare; see base/settings.h */
    struct tw_timeline *timeline; /* shared by all sources of a capture; see decode/timeline.h */
    bool has_company;             /* there are other sources, which a failure would end too */
    bool is_zephelin;             /* the input is Zephelin's live stream, whatever the build folder holds */
};

/* The other end of a live link. Both calls return at once, and concern the present connection only. */
struct tw_peer {
    void (*send)(struct tw_peer *peer, const void *bytes, size_t size);

    /* End the connection, if the link has connections, once the running call on the decoder has returned. */
    void (*hang_up)(struct tw_peer *peer, const char *reason);
};

struct tw_decoder_setup {
    const char *source;   /* the source's name, for runs and messages */
    const char *elf_path; /* NULL if the user gave none */
    struct tw_sink *sink;
    struct tw_peer *peer;            /* NULL if nothing can be sent back, as to a file */
    const char *path;                /* the file or folder on disk; NULL if the source is none */
    struct tw_input_options options; /* what it points to outlives the decoder */
};

#define TW_DECODER_IDLE_MS 30
#define TW_DECODER_TICK_MS 100
#define TW_DECODER_LEAVE_MS 1500

struct tw_decoder {
    bool (*feed)(struct tw_decoder *decoder, const uint8_t *bytes, size_t size, struct tw_error *err);

    /* The link dropped: the next bytes do not continue the last. May be NULL. */
    void (*disconnect)(struct tw_decoder *decoder);

    /* The input has ended. Fails if there were bytes, but nothing in them could be decoded. */
    bool (*finish)(struct tw_decoder *decoder, struct tw_error *err);

    void (*free)(struct tw_decoder *decoder);

    /* A live link has been quiet for TW_DECODER_IDLE_MS: hand on what is held back. It is repeated for half a
     * second while the link stays quiet. May be NULL. */
    void (*idle)(struct tw_decoder *decoder);

    /* Stands in for `feed` if the source is a folder, which the decoder reads by itself, a piece per call. */
    bool (*pull)(struct tw_decoder *decoder, bool *done, struct tw_error *err);

    /* The rest is called only if there is a peer, and each may be NULL. */

    /* The link has connected, and nothing of this connection has been fed yet. */
    bool (*connect)(struct tw_decoder *decoder, struct tw_error *err);

    /* Every TW_DECODER_TICK_MS or so, while the link is connected. */
    bool (*tick)(struct tw_decoder *decoder, struct tw_error *err);

    /* The capture is stopping. The decoder may take its leave of the peer, and is fed for up to
     * TW_DECODER_LEAVE_MS more, for as long as this returns true when it is asked again. */
    bool (*leave)(struct tw_decoder *decoder);

    /* Change one of the format's settings while the capture runs, as the viewer does. A failure is only the
     * value's: the decoder goes on. */
    bool (*set)(struct tw_decoder *decoder, const char *name, const char *value, struct tw_error *err);
};

/* What speaks for a format whose bytes need not show it. */
enum tw_claim {
    TW_CLAIM_NONE,
    TW_CLAIM_POSSIBLE, /* what it needs is at hand: take it if no format is recognised */
    TW_CLAIM_LIKELY,   /* the user gave what only it needs: a live source has it from the start */
};

struct tw_format {
    const char *name; /* for --format, and in `info` */

    /* Whether these first bytes of an input, at most TW_FORMAT_PROBE_SIZE, are in this format. */
    bool (*recognise)(const uint8_t *bytes, size_t size);

    /* NULL on failure, such as an ELF that cannot be read. The decoder copies the setup's strings. */
    struct tw_decoder *(*open)(const struct tw_decoder_setup *setup, struct tw_error *err);

    /* The setup has no sink yet. May be NULL. */
    enum tw_claim (*claim)(const struct tw_decoder_setup *setup);

    const struct tw_setting *settings; /* may be NULL */
};

#define TW_FORMAT_PROBE_SIZE (1 << 20)

/* Every input format, ending in NULL. The first is the one that a live source has by default. */
extern const struct tw_format *const tw_formats[];
