/* The Linux recorder's reader of requests. The input's first part is a datagram, and the others come from two
 * guests in turn. */
#include "target/service.h"

#include <sys/socket.h>
#include <tracewire/internal/linux/format.h>
#include <unistd.h>

#include "fuzz.h"

static void send_part(int fd, struct bytes part, bool seals, uint64_t *seed)
{
    g_autoptr(GByteArray) bytes = g_byte_array_append(g_byte_array_sized_new(1), part.at, (guint)part.size);
    if (seals) {
        seal_packets(bytes);
    }
    for (size_t at = 0, size; at < bytes->len; at += size) {
        size = seed != NULL ? next_piece(seed, bytes->len - at) : bytes->len;
        send(fd, bytes->data + at, size, MSG_NOSIGNAL); /* the service may have hung up */
        service_work();
    }
}

void fuzz_requests(struct bytes input)
{
    int ours[SERVICE_GUESTS], theirs[SERVICE_GUESTS], pair[2];
    for (int i = 0; i < SERVICE_GUESTS; i++) {
        CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0);
        ours[i] = pair[0];
        theirs[i] = pair[1];
    }
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, pair) == 0);
    service_start(theirs, pair[1]);

    uint64_t seed = take_byte(&input);
    bool seals = seed != 0;
    struct bytes question = take_part(&input);
    send_part(pair[0], question, seals, NULL);
    ssize_t answer = recv(pair[0], NULL, 0, MSG_TRUNC);
    CHECK(answer <= (ssize_t)question.size);

    g_autoptr(GByteArray) first = g_byte_array_sized_new(1);
    g_autoptr(GByteArray) second = g_byte_array_sized_new(1);
    GByteArray *sent[SERVICE_GUESTS] = {first, second};
    bool knows_token = false;
    for (unsigned turn = 0; input.size > 0; turn = (turn + 1) % SERVICE_GUESTS) {
        struct bytes part = take_part(&input);
        send_part(ours[turn], part, seals, &seed);
        g_byte_array_append(sent[turn], part.at, (guint)part.size);
        knows_token |= memmem(sent[turn]->data, sent[turn]->len, SERVICE_TOKEN, sizeof SERVICE_TOKEN) != NULL;
        CHECK(knows_token || !service_has_obeyed());
    }
    note_outcome(1 + (answer > 0) + 2 * service_has_obeyed());

    service_stop();
    close(pair[0]);
    for (int i = 0; i < SERVICE_GUESTS; i++) {
        close(ours[i]);
    }
}
