/* XML as a tree that can be edited and written back. expat parses it. */
#pragma once

#include "meta/core/tags.h"

struct tx_xml {
    char *name; /* of an element, with its prefix; "" for the document; NULL for text */
    char *text;
    size_t length;
    bool markup; /* the text is a comment or a processing instruction, with its delimiters */

    char **attributes; /* name, value, name, value... */
    int attribute_count;

    struct tx_xml *parent, *first, *last, *next;
    bool removed; /* set it to leave the node, and all in it, out of searches and of the output */
    bool incomplete; /* in the document: memory ran out during an edit */
};

/* NULL if the text is not well formed, is nested too deep or has a document type. */
struct tx_xml *tx_xml_parse(const char *text);
void tx_xml_free(struct tx_xml *node);

/* Copies a node and all in it to after `previous`, or else first, in `parent`; or a whole document,
 * if that is NULL. Returns NULL without memory. */
struct tx_xml *tx_xml_copy(const struct tx_xml *node, struct tx_xml *parent,
                           struct tx_xml *previous);

/* Takes out the children of one local name, with the white space after each, and returns them as a
 * list of siblings for the caller to free. */
struct tx_xml *tx_xml_take(struct tx_xml *parent, const char *name);

/* Sets a tag to the document's text. */
bool tx_xml_store(const struct tx_xml *document, struct tx_tags *tags, int id, int type,
                  struct tx_error *err);

/* Writes UTF-8 as the text of an element or of an attribute. */
void tx_xml_put_text(FILE *stream, const char *text, bool attribute);

const char *tx_xml_local_name(const char *name);

/* Elements by local name, or any if that is NULL: this one, the first child, the next sibling. */
bool tx_xml_is(const struct tx_xml *node, const char *name);
struct tx_xml *tx_xml_child(const struct tx_xml *parent, const char *name);
struct tx_xml *tx_xml_sibling(const struct tx_xml *node, const char *name);

/* The element after `node` in document order. */
struct tx_xml *tx_xml_following(const struct tx_xml *node);

/* The namespace of an element's name or of one of its attributes'; "" if it has none. */
const char *tx_xml_namespace(const struct tx_xml *element, const char *name);

/* An attribute, or NULL; and one that holds a finite number, or `otherwise`. */
const char *tx_xml_get(const struct tx_xml *element, const char *name);
double tx_xml_get_number(const struct tx_xml *element, const char *name, double otherwise);

/* A NULL value removes the attribute. */
void tx_xml_set(struct tx_xml *element, const char *name, const char *value);
void tx_xml_set_number(struct tx_xml *element, const char *name, double value);

/* The text that an element starts with. */
const char *tx_xml_text(const struct tx_xml *element);
void tx_xml_set_text(struct tx_xml *element, const char *text);

/* A new element in the parent's namespace, after `previous` or else first. NULL without memory. */
struct tx_xml *tx_xml_insert(struct tx_xml *parent, struct tx_xml *previous, const char *name);
