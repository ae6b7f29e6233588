/* An option as the help, the man page and the completions see it, whichever table defines it. */
#pragma once

/* The texts are static. */
struct tw_entry {
    const char *name;  /* without its dashes */
    char letter;       /* 0 if it has none */
    const char *value; /* NULL if it takes none */
    const char *help;
    const char *group;    /* the heading that it stands under; NULL among the command's own */
    const char *variable; /* of the environment, that stands in for it; may be NULL */
    const char *fallback; /* its default, if the help does not tell; may be NULL */
};
