/* Decides between readings of the same bytes: whether an odd event is real, and where events resume. */
#pragma once

#include "decode/ctf/probe.h"

#define TW_CTF_LONG_EVENT 256 /* bytes; what a length of 1 becomes if it is read a byte early */

enum tw_ctf_verdict {
    TW_UNDECIDED,
    TW_YES,
    TW_NO
};

/* Whether events resume at `offset`, or so soon after it that it is the same find. `found` is the likeliest.
 */
enum tw_ctf_verdict tw__ctf_resumes(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *last,
                                    uint64_t offset, struct tw_ctf_chain *found);

/* Whether the first event of `chain` is real, where nothing frames it. It is, unless bytes from `floor` on
 * read far better another way, or the chain is unlikely and breaks. `barren` remembers up to where a wide
 * search found nothing. */
enum tw_ctf_verdict tw__ctf_is_sound(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *last,
                                     const struct tw_ctf_chain *chain, uint64_t floor, bool may_be_joined,
                                     uint64_t *barren);

/* Whether the start tag at `tag`, within the record at `cursor`, is a restart that cut the record short, and
 * not part of it. */
enum tw_ctf_verdict tw__ctf_tag_cuts(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *cursor,
                                     uint64_t tag);

/* Whether the packet at `cursor`, which begins with a magic number and claims to end at `end`, has all its
 * bytes. A byte lost anywhere in it shows only in where the next packet begins. */
enum tw_ctf_verdict tw__ctf_packet_is_whole(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *cursor,
                                            uint64_t end);

/* Whether other events begin early in the long one from `start` to `after`, as they do if its length is
 * damaged. */
enum tw_ctf_verdict tw__ctf_holds_events(struct tw_ctf_probe *probe, uint64_t start,
                                         const struct tw_ctf_cursor *after);
