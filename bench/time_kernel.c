/* Times one stage on a GPU, on an image that is already there: see kernels.py.
 *
 *     time_kernel SIDE CHANNELS TYPE COMMAND...
 *
 * Prints milliseconds. */
#include "base/machine.h"
#include "cli/invocation.h"
#include "device/gpu.h"
#include "plan/output.h"
#include "program/window.h"

#include <stdio.h>
#include <stdlib.h>

enum { LAUNCHES = 30 };

static bool launch(struct tx_device *device, const struct tx_pass *pass, struct tx_task task,
                   bool fresh, int count, struct tx_error *err)
{
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        struct tx_task copy = task;
        ok = device->run(device, 0, pass, &copy, fresh, err);
    }
    uint8_t first;
    return ok && device->download(device, &first, 1, err);
}

static bool time_pass(struct tx_device *device, const struct tx_pass *pass, struct tx_error *err)
{
    const struct tx_stage *stage = &pass->stage;
    struct tx_task task = {.stage = *stage,
                           .tables = pass->tables,
                           .rect = {0, 0, stage->width, stage->height},
                           .pitch = stage->width * tx_store_texel_size(&stage->store)};
    tx_pass_window(pass, task.rect, &task.input.rect);
    task.input.pitch = (size_t)tx_round_up(
        (int64_t)(task.input.rect.width * tx_load_texel_size(&stage->load)), device->row_alignment);
    size_t size = task.input.pitch * task.input.rect.height;
    uint8_t *samples;
    if (!device->reserve(device, 0, size, &samples, err) ||
        !device->reserve_result(device, task.pitch * stage->height, &task.dst, err))
        return false;
    for (size_t i = 0; i < size / sizeof(uint32_t);
         i++) /* noise in every type, and finite as f32 */
        ((uint32_t *)samples)[i] = ((uint32_t)i * 2654435761U & 0x0fffffffU) | 0x30000000U;
    task.input.data = samples;
    if (!launch(device, pass, task, true, 1, err) ||
        !launch(device, pass, task, false, LAUNCHES, err))
        return false;
    int64_t start = tx_nanoseconds();
    return launch(device, pass, task, false, LAUNCHES, err) &&
           printf("%.4f\n", (double)(tx_nanoseconds() - start) / 1e6 / LAUNCHES) > 0;
}

static bool run(int argc, char **argv, struct tx_error *err)
{
    int side = (int)strtol(argv[1], NULL, 10), type = 0;
    while (type < TX_F64 && strcmp(tx_type_names[type], argv[3]) != 0)
        type++;
    struct tx_subject subject = {
        .image = tx_image_plain(side, side, (int)strtol(argv[2], NULL, 10), (enum tx_type)type)};
    struct tx_invocation invocation = {0};
    struct tx_plan plan = {0};
    struct tx_card *card = NULL;
    struct tx_device *device = NULL;
    bool ok = tx_parse_command_line(&invocation, argc - 4, argv + 4, err) &&
              tx_plan_steps(&plan, &invocation.spec.request, &subject, err) &&
              tx_plan_output(&plan, &invocation.spec.request,
                             &(struct tx_target){.holds = &tx_tiff_format.holds}, err) &&
              (plan.program.count == 1 || tx_fail(err, "the command takes more than one pass")) &&
              tx_card_open(0, &card, err) &&
              card->open_device(card, invocation.settings.binding, &device, err) &&
              time_pass(device, plan.program.passes, err);
    if (device)
        device->close(device);
    if (card)
        card->close(card);
    tx_plan_free(&plan);
    tx_invocation_free(&invocation);
    return ok;
}

int main(int argc, char **argv)
{
    struct tx_error err = {.cause = "usage: time_kernel SIDE CHANNELS TYPE COMMAND..."};
    if (argc > 4 && run(argc, argv, &err))
        return 0;
    fprintf(stderr, "time_kernel: %s\n", err.cause);
    return 1;
}
