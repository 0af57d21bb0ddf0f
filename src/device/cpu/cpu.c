#include "device/cpu.h"

#include "device/cpu/runners.h"
#include "device/texture_unit.h"

#include <stdio.h>
#include <stdlib.h>

struct cpu {
    struct tx_device device;
    enum tx_isa isa;
    struct tx_workspace spaces[TX_MAX_PASSES];
};

static bool reserve(struct tx_device *device, int slot, size_t size, uint8_t **data,
                    struct tx_error *err)
{
    struct tx_buffer *window = &((struct cpu *)device)->spaces[slot].window;
    if (!tx_buffer_reserve(window, size, err))
        return false;
    *data = window->data;
    return true;
}

static bool run(struct tx_device *device, int slot, const struct tx_pass *, struct tx_task *task,
                bool fresh, struct tx_error *err)
{
    struct cpu *cpu = (struct cpu *)device;
    const struct tx_runners *arithmetic = task->stage.precise
                                              ? TX_ISA_TABLE(tx_double_runners, cpu->isa)
                                              : TX_ISA_TABLE(tx_float_runners, cpu->isa);
    tx_runner *runner = arithmetic->of[task->stage.kind];
    if (!runner)
        runner = TX_ISA_TABLE(tx_bit_runners, cpu->isa)->of[task->stage.kind];
    cpu->spaces[slot].fresh = fresh;
    return runner(task, &cpu->spaces[slot], err);
}

static bool probe(struct tx_device *, const struct tx_probe *request, struct tx_error *)
{
    for (int p = 0; p < request->count; p++)
        tx_texture_read(request, p);
    return true;
}

static void close_cpu(struct tx_device *device)
{
    struct cpu *cpu = (struct cpu *)device;
    for (struct tx_workspace *space = cpu->spaces; space < cpu->spaces + TX_MAX_PASSES; space++) {
        tx_buffer_free(&space->window);
        tx_buffer_free(&space->values);
        tx_buffer_free(&space->missing);
        for (int i = 0; i < TX_SCRATCH_COUNT; i++)
            tx_buffer_free(&space->scratch[i]);
    }
    free(cpu);
}

bool tx_cpu_open(enum tx_isa isa, struct tx_device **device, struct tx_error *err)
{
    struct cpu *cpu = calloc(1, sizeof *cpu);
    if (!cpu)
        return tx_fail_memory(err);
    cpu->isa = isa;
    cpu->device = (struct tx_device){
        .tile_size = 384 << 10,
        .launch_cost = 2000,
        .row_alignment = 1,
        .max_window = {INT_MAX / 16, INT_MAX},
        .reserve = reserve,
        .run = run,
        .probe = probe,
        .close = close_cpu,
    };
    snprintf(cpu->device.name, sizeof cpu->device.name, "cpu (%s)", tx_isa_names[isa]);
    *device = &cpu->device;
    return true;
}
