/* The command line. */
#pragma once

/* Run the command that the arguments name. Returns the exit status: 0, 1 on failure, 2 on a usage error. */
int tw_cli_main(int argc, char **argv);
