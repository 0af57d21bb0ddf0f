#include "compare/junit.h"

#include "compare/matching.h"
#include "compare/summary.h"
#include "meta/core/xml.h"

#include <stdlib.h>

static bool write_problem(FILE *stream, const struct tx_comparison *comparison,
                          struct tx_error *err)
{
    char *details = NULL;
    size_t size;
    FILE *memory = open_memstream(&details, &size);
    if (!memory)
        return tx_fail_memory(err);
    tx_write_details(memory, comparison->result);
    bool ok = tx_close_memory_stream(memory, err);
    if (ok) {
        const char *element = comparison->verdict == TX_TROUBLE ? "error" : "failure";
        const char *summary = tx_text_of(comparison->result, "summary");
        fprintf(stream, "\n      <%s message=\"", element);
        tx_xml_put_text(stream, summary, true);
        fputs("\">", stream);
        tx_xml_put_text(stream, summary, false);
        fputc('\n', stream);
        tx_xml_put_text(stream, details, false);
        fprintf(stream, "</%s>\n    ", element);
    }
    free(details);
    return ok;
}

bool tx_write_junit(FILE *stream, void *context, struct tx_error *err)
{
    const struct tx_matching *matching = context;
    const size_t *counts = matching->verdicts;
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"texel "
            "compare\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"0\">\n",
            matching->count, counts[TX_DIFFERENT], counts[TX_TROUBLE]);
    for (size_t i = 0; i < matching->count; i++) {
        const struct tx_comparison *comparison = &matching->comparisons[i];
        fputs("    <testcase classname=\"texel.compare\" name=\"", stream);
        tx_xml_put_text(stream, tx_text_of(comparison->result, "name"), true);
        fputs("\">", stream);
        if (comparison->verdict >= TX_DIFFERENT && !write_problem(stream, comparison, err))
            return false;
        fputs("</testcase>\n", stream);
    }
    fputs("  </testsuite>\n</testsuites>\n", stream);
    return true;
}
