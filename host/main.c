#include "cli/cli.h"

int main(int argc, char **argv)
{
    return tw_cli_main(argc, argv);
}
