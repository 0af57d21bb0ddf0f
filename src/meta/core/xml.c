#include "meta/core/xml.h"

#include "base/text.h"

#include <expat.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 128, MAX_ATTRIBUTES = 2048 };

struct parse {
    XML_Parser parser;
    struct tx_xml *open;
    int depth;
};

static void mark_incomplete(struct tx_xml *node)
{
    while (node->parent)
        node = node->parent;
    node->incomplete = true;
}

static struct tx_xml *add_node(struct tx_xml *parent, struct tx_xml *previous)
{
    struct tx_xml *node = calloc(1, sizeof *node);
    if (!node) {
        mark_incomplete(parent);
        return NULL;
    }
    struct tx_xml **link = previous ? &previous->next : &parent->first;
    node->parent = parent;
    node->next = *link;
    *link = node;
    if (!node->next)
        parent->last = node;
    return node;
}

static struct tx_xml *add_element(struct tx_xml *parent, struct tx_xml *previous,
                                  const char *prefix, int prefix_length, const char *name)
{
    char *full;
    if (asprintf(&full, "%.*s%s", prefix_length, prefix, name) < 0) {
        mark_incomplete(parent);
        return NULL;
    }
    struct tx_xml *element = add_node(parent, previous);
    if (element)
        element->name = full;
    else
        free(full);
    return element;
}

struct tx_xml *tx_xml_insert(struct tx_xml *parent, struct tx_xml *previous, const char *name)
{
    int prefix_length = (int)(tx_xml_local_name(parent->name) - parent->name);
    return add_element(parent, previous, parent->name, prefix_length, name);
}

static void add_text(struct tx_xml *parent, const char *text, size_t length, bool markup)
{
    struct tx_xml *node = parent->last;
    if (!node || node->name || node->removed || node->markup != markup)
        node = add_node(parent, parent->last);
    char *joined = node ? realloc(node->text, node->length + length + 1) : NULL;
    if (!joined) {
        mark_incomplete(parent);
        return;
    }
    *(char *)mempcpy(joined + node->length, text, length) = '\0';
    node->text = joined;
    node->length += length;
    node->markup = markup;
}

static void add_attribute(struct tx_xml *element, const char *name, const char *value)
{
    size_t count = 2 * (size_t)element->attribute_count;
    char **attributes = realloc(element->attributes, (count + 2) * sizeof *attributes);
    char *name_copy = strdup(name), *value_copy = strdup(value);
    if (attributes)
        element->attributes = attributes;
    if (attributes && name_copy && value_copy) {
        attributes[count] = name_copy;
        attributes[count + 1] = value_copy;
        element->attribute_count++;
        return;
    }
    free(name_copy);
    free(value_copy);
    mark_incomplete(element);
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct parse *parse = context;
    struct tx_xml *element = add_element(parse->open, parse->open->last, "", 0, name);
    if (!element || ++parse->depth > MAX_DEPTH ||
        XML_GetSpecifiedAttributeCount(parse->parser) > 2 * MAX_ATTRIBUTES) {
        XML_SetEndElementHandler(parse->parser, NULL);
        XML_StopParser(parse->parser, XML_FALSE);
        return;
    }
    for (; *attributes; attributes += 2)
        add_attribute(element, attributes[0], attributes[1]);
    parse->open = element;
}

static void on_end(void *context, const char *)
{
    struct parse *parse = context;
    parse->open = parse->open->parent;
    parse->depth--;
}

static void on_text(void *context, const char *text, int length)
{
    add_text(((struct parse *)context)->open, text, (size_t)length, false);
}

static void on_markup(void *context, const char *text, int length)
{
    add_text(((struct parse *)context)->open, text, (size_t)length, true);
}

/* Whatever the input's encoding, the output's is UTF-8. */
static void on_declaration(void *context, const char *, const char *, int)
{
    static const char declaration[] = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>";
    on_markup(context, declaration, sizeof declaration - 1);
}

/* The text of a CDATA section is kept as any other, so its delimiters are not. */
static void on_section_edge(void *)
{
}

static void on_document_type(void *context, const char *, const char *, const char *, int)
{
    XML_StopParser(((struct parse *)context)->parser, XML_FALSE);
}

struct tx_xml *tx_xml_parse(const char *text)
{
    struct tx_xml *document = calloc(1, sizeof *document);
    struct parse parse = {XML_ParserCreate(NULL), document, 0};
    bool ok = document && parse.parser && (document->name = strdup(""));
    if (ok) {
        XML_SetUserData(parse.parser, &parse);
        XML_SetElementHandler(parse.parser, on_start, on_end);
        XML_SetCharacterDataHandler(parse.parser, on_text);
        XML_SetDefaultHandlerExpand(parse.parser, on_markup);
        XML_SetXmlDeclHandler(parse.parser, on_declaration);
        XML_SetCdataSectionHandler(parse.parser, on_section_edge, on_section_edge);
        XML_SetStartDoctypeDeclHandler(parse.parser, on_document_type);
        ok = XML_Parse(parse.parser, text, (int)strlen(text), XML_TRUE) == XML_STATUS_OK &&
             !document->incomplete;
    }
    XML_ParserFree(parse.parser);
    if (!ok)
        tx_xml_free(document);
    return ok ? document : NULL;
}

void tx_xml_free(struct tx_xml *node)
{
    while (node) {
        struct tx_xml *next = node->next;
        tx_xml_free(node->first);
        for (int i = 0; i < 2 * node->attribute_count; i++)
            free(node->attributes[i]);
        free(node->attributes);
        free(node->name);
        free(node->text);
        free(node);
        node = next;
    }
}

struct tx_xml *tx_xml_copy(const struct tx_xml *node, struct tx_xml *parent,
                           struct tx_xml *previous)
{
    struct tx_xml *copy = parent ? add_node(parent, previous) : calloc(1, sizeof *copy);
    if (!copy)
        return NULL;
    copy->name = node->name ? strdup(node->name) : NULL;
    copy->text = node->text ? strdup(node->text) : NULL;
    copy->length = node->length;
    copy->markup = node->markup;
    copy->removed = !copy->name && !copy->text;
    if (copy->removed)
        mark_incomplete(copy);
    for (int i = 0; i < node->attribute_count; i++)
        add_attribute(copy, node->attributes[2 * i], node->attributes[2 * i + 1]);
    for (const struct tx_xml *child = node->first; child; child = child->next)
        tx_xml_copy(child, copy, copy->last);
    return copy;
}

static bool is_blank(const struct tx_xml *node)
{
    return node && node->text && !node->text[strspn(node->text, " \t\r\n")];
}

struct tx_xml *tx_xml_take(struct tx_xml *parent, const char *name)
{
    struct tx_xml *taken = NULL, **end = &taken;
    bool follows_taken = false;
    parent->last = NULL;
    for (struct tx_xml **link = &parent->first, *node; (node = *link);) {
        bool named = tx_xml_is(node, name);
        if (named || (follows_taken && is_blank(node))) {
            *link = node->next;
            node->parent = node->next = NULL;
            *end = node;
            end = &node->next;
        } else {
            parent->last = node;
            link = &node->next;
        }
        follows_taken = named;
    }
    return taken;
}

/* XML cannot hold most control characters, U+FFFE or U+FFFF at all; they become U+FFFD. */
void tx_xml_put_text(FILE *stream, const char *text, bool attribute)
{
    for (; *text; text++) {
        unsigned char c = (unsigned char)*text;
        bool space = c == '\n' || c == '\t';
        bool noncharacter = strncmp(text, "\xef\xbf", 2) == 0 && (unsigned char)text[2] >= 0xbe;
        text += noncharacter ? 2 : 0;
        if (c == '&' || c == '<' || c == '>')
            fputs(c == '&' ? "&amp;" : c == '<' ? "&lt;" : "&gt;", stream);
        else if (c == '\r' || (attribute && (space || c == '"')))
            fprintf(stream, "&#%d;", c);
        else if ((c < ' ' && !space) || noncharacter)
            fputs("\xef\xbf\xbd", stream);
        else
            fputc_unlocked(c, stream);
    }
}

static void put_children(FILE *stream, const struct tx_xml *parent)
{
    for (const struct tx_xml *node = parent->first; node; node = node->next) {
        if (node->removed)
            continue;
        if (!node->name) {
            if (node->markup)
                fputs(node->text, stream);
            else
                tx_xml_put_text(stream, node->text, false);
            continue;
        }
        fprintf(stream, "<%s", node->name);
        for (int i = 0; i < node->attribute_count; i++) {
            fprintf(stream, " %s=\"", node->attributes[2 * i]);
            tx_xml_put_text(stream, node->attributes[2 * i + 1], true);
            fputc('"', stream);
        }
        fputs(node->first ? ">" : "/>", stream);
        put_children(stream, node);
        if (node->first)
            fprintf(stream, "</%s>", node->name);
    }
}

bool tx_xml_store(const struct tx_xml *document, struct tx_tags *tags, int id, int type,
                  struct tx_error *err)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = document->incomplete ? NULL : open_memstream(&text, &size);
    if (!stream)
        return tx_fail_memory(err);
    put_children(stream, document);
    bool ok = tx_close_memory_stream(stream, err);
    if (ok)
        tx_tags_set(tags, id, type, size + (type == TIFF_ASCII), text);
    free(text);
    return ok;
}

const char *tx_xml_local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

bool tx_xml_is(const struct tx_xml *node, const char *name)
{
    return node->name && (!name || strcmp(tx_xml_local_name(node->name), name) == 0);
}

static struct tx_xml *first_named(struct tx_xml *node, const char *name)
{
    while (node && (node->removed || !tx_xml_is(node, name)))
        node = node->next;
    return node;
}

struct tx_xml *tx_xml_child(const struct tx_xml *parent, const char *name)
{
    return parent ? first_named(parent->first, name) : NULL;
}

struct tx_xml *tx_xml_sibling(const struct tx_xml *node, const char *name)
{
    return first_named(node->next, name);
}

struct tx_xml *tx_xml_following(const struct tx_xml *node)
{
    struct tx_xml *found = node->removed ? NULL : tx_xml_child(node, NULL);
    for (; node && !found; node = node->parent)
        found = tx_xml_sibling(node, NULL);
    return found;
}

const char *tx_xml_namespace(const struct tx_xml *element, const char *name)
{
    char declaration[128];
    int length = (int)(tx_xml_local_name(name) - name) - 1;
    snprintf(declaration, sizeof declaration, length < 0 ? "xmlns" : "xmlns:%.*s", length, name);
    for (; element; element = element->parent) {
        const char *uri = tx_xml_get(element, declaration);
        if (uri)
            return uri;
    }
    return "";
}

static char **find_attribute(const struct tx_xml *element, const char *name)
{
    for (int i = 0; element && i < element->attribute_count; i++)
        if (strcmp(element->attributes[2 * i], name) == 0)
            return &element->attributes[2 * i];
    return NULL;
}

const char *tx_xml_get(const struct tx_xml *element, const char *name)
{
    char **attribute = find_attribute(element, name);
    return attribute ? attribute[1] : NULL;
}

double tx_xml_get_number(const struct tx_xml *element, const char *name, double otherwise)
{
    const char *text = tx_xml_get(element, name);
    char *end = NULL;
    double value = text ? strtod(text, &end) : NAN;
    return end != text && isfinite(value) ? value : otherwise;
}

void tx_xml_set(struct tx_xml *element, const char *name, const char *value)
{
    char **attribute = find_attribute(element, name);
    if (attribute && value) {
        char *copy = strdup(value);
        if (!copy) {
            mark_incomplete(element);
            return;
        }
        free(attribute[1]);
        attribute[1] = copy;
    } else if (attribute) {
        free(attribute[0]);
        free(attribute[1]);
        char **end = element->attributes + 2 * --element->attribute_count;
        memmove(attribute, attribute + 2, (size_t)(end - attribute) * sizeof *attribute);
    } else if (value) {
        add_attribute(element, name, value);
    }
}

void tx_xml_set_number(struct tx_xml *element, const char *name, double value)
{
    char text[TX_NUMBER_SIZE];
    tx_xml_set(element, name, tx_format_number(text, value, false));
}

const char *tx_xml_text(const struct tx_xml *element)
{
    const struct tx_xml *node = element->first;
    return node && node->text && !node->markup ? node->text : "";
}

void tx_xml_set_text(struct tx_xml *element, const char *text)
{
    tx_xml_free(element->first);
    element->first = element->last = NULL;
    add_text(element, text, strlen(text), false);
}
