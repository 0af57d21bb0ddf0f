#include "program/program.h"

#include "base/grow.h"

#include <stdatomic.h>
#include <stdlib.h>

bool tx_program_add(struct tx_program *program, struct tx_pass **pass, struct tx_error *err)
{
    static atomic_uint_fast64_t last_id;

    struct tx_pass *passes = tx_grow(program->passes, program->count, sizeof *passes);
    if (!passes)
        return tx_fail_memory(err);
    program->passes = passes;
    *pass = &passes[program->count++];
    **pass = (struct tx_pass){.id = ++last_id};
    return true;
}

void tx_program_free(struct tx_program *program)
{
    for (int i = 0; i < program->count; i++)
        free(program->passes[i].tables);
    free(program->passes);
    *program = (struct tx_program){0};
}

void *tx_pass_add_table(struct tx_pass *pass, size_t size, tx_table *table, struct tx_error *err)
{
    size = (size_t)tx_round_up((int64_t)size, 16);
    uint8_t *tables = realloc(pass->tables, pass->tables_size + size);
    if (!tables) {
        tx_fail_memory(err);
        return NULL;
    }
    pass->tables = tables;
    *table = pass->tables_size;
    pass->tables_size += size;
    return memset(tables + *table, 0, size);
}
