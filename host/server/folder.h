/* Pages from a folder of the user's. No path and no link leads out of it. */
#pragma once

#include "server/api.h"

/* The folder's real path, to be freed with free. It must hold an index.html. */
char *tw_folder_open(const char *path, struct tw_error *err);

/* False if `path`, decoded from a URL, names no file in the folder. A directory stands for its index.html. */
bool tw_folder_answer(const char *folder, const char *path, struct tw_reply *reply);
