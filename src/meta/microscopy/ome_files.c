/* An OME data set that is spread over files: where its description is, and which file this is. */
#include "base/io.h"
#include "base/path.h"
#include "meta/microscopy/stack_kinds.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct tx_xml *parse_tiff(const char *path)
{
    struct stat status;
    struct tx_container container = {.fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    if (container.fd < 0)
        return NULL;
    container.size = fstat(container.fd, &status) == 0 ? (uint64_t)status.st_size : 0;
    struct tx_directory first = {0};
    struct tx_stack *stack = NULL;
    struct tx_error ignored;
    bool found = tx_container_open(&container, &ignored) &&
                 tx_directory_read(&container, container.first_directory, &first, &ignored) &&
                 tx_stack_read(&first, &stack, &(int){0}, &ignored) && stack;
    struct tx_xml *document = found ? tx_xml_parse(tx_stack_description(stack)) : NULL;
    tx_stack_free(stack);
    tx_directory_free(&first);
    close(container.fd);
    return document;
}

/* Only in the image's own folder, whatever the name says. */
static struct tx_xml *parse_companion(const char *path, const char *name)
{
    char *companion = tx_path_beside(path, tx_path_name(name)), *text = NULL;
    struct tx_xml *document = companion ? parse_tiff(companion) : NULL;
    struct tx_error ignored;
    if (companion && !document && tx_read_text(companion, TX_MAX_METADATA, &text, &ignored))
        document = tx_xml_parse(text);
    free(text);
    free(companion);
    return document;
}

/* Micro-Manager gives a file no UUID of its own, but lists its name with one. */
static void find_own_uuid(struct tx_xml *root, const char *path)
{
    for (struct tx_xml *node = tx_xml_following(root); node; node = tx_xml_following(node)) {
        const char *name = tx_xml_get(node, "FileName");
        if (name && tx_xml_is(node, "UUID") &&
            strcmp(tx_path_name(name), tx_path_name(path)) == 0) {
            tx_xml_set(root, "UUID", tx_xml_text(node));
            return;
        }
    }
}

struct tx_xml *tx_ome_load(const char *description, const char *path)
{
    struct tx_xml *document = tx_xml_parse(description), *root = tx_xml_child(document, "OME");
    if (!root || !path)
        return document;
    const char *name = tx_xml_get(tx_xml_child(root, "BinaryOnly"), "MetadataFile");
    struct tx_xml *companion = name ? parse_companion(path, name) : NULL;
    if (tx_xml_child(companion, "OME")) {
        tx_xml_set(tx_xml_child(companion, "OME"), "UUID", tx_xml_get(root, "UUID"));
        tx_xml_free(document);
        document = companion;
        root = tx_xml_child(document, "OME");
    } else {
        tx_xml_free(companion);
    }
    if (!tx_xml_get(root, "UUID"))
        find_own_uuid(root, path);
    return document;
}
