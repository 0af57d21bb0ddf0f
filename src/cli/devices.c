#include "base/machine.h"
#include "cli/console.h"
#include "cli/self_check.h"
#include "cli/values.h"
#include "device/cpu.h"
#include "device/gpu.h"

enum { MAX_DEVICES = 64 };

static void list_cpu(bool json)
{
    const char *isa = tx_isa_names[tx_isa_chosen()];
    if (json)
        tx_print_json(json_pack("{s:s, s:s, s:i, s:I}", "device", "cpu", "vectors", isa, "cores",
                                tx_usable_cores(), "memory", (json_int_t)tx_usable_memory()));
    else
        printf("cpu    %s, %d cores, %.1f GiB\n", isa, tx_usable_cores(),
               (double)tx_usable_memory() / 0x1p30);
}

static bool list_gpu(int index, bool json, struct tx_error *err)
{
    struct tx_gpu_facts facts;
    if (!tx_gpu_describe(index, &facts, err))
        return false;
    if (json)
        tx_print_json(json_pack(
            "{s:o, s:s, s:o, s:I, s:[ii]}", "device", json_sprintf("gpu:%d", index), "name",
            facts.name, "capability", json_sprintf("%d.%d", facts.major, facts.minor), "memory",
            (json_int_t)facts.memory, "max_texture", facts.max_texture[0], facts.max_texture[1]));
    else
        printf("gpu:%d  %s, compute capability %d.%d, %.1f GiB, textures up to %dx%d\n", index,
               facts.name, facts.major, facts.minor, (double)facts.memory / 0x1p30,
               facts.max_texture[0], facts.max_texture[1]);
    return true;
}

static void print_verdict(const struct tx_verdict *verdict, bool json)
{
    if (json) {
        tx_print_json(json_pack("{s:s, s:i, s:i, s:i, s:i, s:s?}", "check", verdict->name,
                                "kernels", verdict->kernels, "kernels_differing",
                                verdict->kernels_differing, "readings", verdict->readings,
                                "readings_differing", verdict->readings_differing,
                                "first_difference", *verdict->first ? verdict->first : NULL));
        return;
    }
    printf("%s: %d of %d kernel runs give the portable code's bits", verdict->name,
           verdict->kernels - verdict->kernels_differing, verdict->kernels);
    if (verdict->readings)
        printf("; %d of %d texture readings match the model",
               verdict->readings - verdict->readings_differing, verdict->readings);
    putchar('\n');
    if (*verdict->first)
        printf("  first difference: %s\n", verdict->first);
}

/* Every vector width, and every GPU with each binding. */
static bool check_devices(int gpus, bool json, bool *same, struct tx_error *err)
{
    struct tx_verdict verdicts[MAX_DEVICES] = {};
    struct tx_card *cards[MAX_DEVICES] = {};
    int count = 0;
    bool ok = true;
    for (; ok && count < (int)tx_isa_widest(); count++) {
        struct tx_device **device = &verdicts[count].renderer.device;
        ok = tx_cpu_open((enum tx_isa)(count + 1), device, err);
        snprintf(verdicts[count].name, sizeof verdicts[count].name, "%s",
                 ok ? (*device)->name : "");
    }
    for (int i = 0; ok && i < TX_MIN(gpus, MAX_DEVICES) * TX_BINDING_COUNT && count < MAX_DEVICES;
         i++) {
        int index = i / TX_BINDING_COUNT, binding = i % TX_BINDING_COUNT;
        struct tx_verdict *verdict = &verdicts[count];
        struct tx_card **card = &cards[index];
        if ((*card || tx_card_open(index, card, err)) &&
            (*card)->open_device(*card, (enum tx_binding)binding, &verdict->renderer.device, err)) {
            verdict->card = *card;
            snprintf(verdict->name, sizeof verdict->name, "%s, --bind %s",
                     verdict->renderer.device->name, tx_binding_names[binding].name);
            count++;
        } else {
            tx_say(NULL, "gpu:%d cannot be checked: %s", index, err->cause);
            *same = false;
            i += TX_BINDING_COUNT - 1 - binding;
        }
    }
    ok = ok && tx_self_check(verdicts, count, err);
    for (int i = 0; i < count; i++) {
        if (ok)
            print_verdict(&verdicts[i], json);
        *same &= !verdicts[i].kernels_differing && !verdicts[i].readings_differing;
        tx_renderer_close(&verdicts[i].renderer);
    }
    for (int i = 0; i < MAX_DEVICES; i++)
        if (cards[i])
            cards[i]->close(cards[i]);
    return ok;
}

static enum tx_exit run(struct tx_invocation *invocation, struct tx_worker *)
{
    struct tx_error err;
    int gpus = 0;
    list_cpu(invocation->json);
    if (!tx_gpu_count(&gpus, &err) && !invocation->json)
        printf("gpu    none: %s\n", err.cause);
    bool same = true;
    for (int index = 0; index < gpus; index++)
        if (!list_gpu(index, invocation->json, &err))
            tx_say(NULL, "gpu:%d: %s", index, err.cause);
    if (invocation->check && !check_devices(gpus, invocation->json, &same, &err)) {
        tx_say_error(&err);
        return TX_EXIT_FAILED;
    }
    return same ? TX_EXIT_OK : TX_EXIT_FAILED;
}

static bool check(struct tx_invocation *invocation, struct tx_error *err)
{
    return !invocation->batch.input_count || tx_fail_usage(err, "devices takes no file");
}

static const struct tx_option_group own_options = {
    "Options", (const struct tx_option[]){
                   {"check", 0, NULL, "run every kernel on every device, and demand equal bits",
                    TX_PROCESS_FIELD(check), tx_parse_switch, NULL},
                   {0},
               }};

const struct tx_command tx_devices_command = {
    .name = "devices",
    .operands = "",
    .summary = "list the CPU and the GPUs, or check them",
    .description =
        "The check compares every vector width, and every GPU with each binding, with the portable "
        "code, and a GPU's texture unit with the model behind the hw- filters.",
    .examples = {{"devices", "see what texel can use"},
                 {"devices --check", "make sure that all give the same bits"}},
    .groups = {&own_options, &tx_reporting_options},
    .check = check,
    .run = run,
};
