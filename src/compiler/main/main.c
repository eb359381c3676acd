#include "compiler/main/main.h"

#include "program/serve.h"

int main(int count, char **arguments)
{
    if (count > 1 || !sl_serve_begin())
        return sl_run_command(count, arguments);
    sl_run_server();
    return 0;
}
