/* The inside of struct tx_metadata, for the formats and for src/meta. */
#pragma once

#include "meta/core/directory.h"
#include "meta/core/metadata.h"

/* TIFF's own directory, and those that hang from it. */
enum tx_tag_group { TX_TAGS_MAIN, TX_TAGS_EXIF, TX_TAGS_GPS, TX_TAGS_INTEROP, TX_TAG_GROUPS };

enum tx_stack_kind { TX_STACK_NONE, TX_STACK_IMAGEJ, TX_STACK_OME, TX_STACK_TIFFFILE };

/* A PNG text chunk. */
struct tx_text {
    char *keyword; /* Latin-1 */
    char *text;
    char *language, *translated_keyword; /* NULL if `text` is Latin-1; with them it is UTF-8 */
    bool compressed;
};

/* PNG's cICP, which names a colour space, and the mDCV and cLLI that go with it. They have no tag.
 */
enum { TX_SIGNALLING_CHUNKS = 3 };
struct tx_signalling {
    uint8_t size; /* 0 if there is none */
    uint8_t data[24];
};

#define TX_METRES_IN_INCH 0.0254

struct tx_resolution {
    double x, y; /* texels to the unit; 0 if not stated */
    int unit;    /* RESUNIT_NONE, RESUNIT_INCH or RESUNIT_CENTIMETER */
};

/* Whatever has a TIFF or EXIF tag is held as that tag, whichever format it came from. */
struct tx_metadata {
    struct tx_tags tags[TX_TAG_GROUPS];
    struct tx_text *texts;
    int text_count;
    struct tx_resolution resolution;
    int orientation;      /* as an input states it; 0 if it does not */
    int rendering_intent; /* of PNG's sRGB chunk */
    struct tx_signalling signalling[TX_SIGNALLING_CHUNKS];
    bool from_picture; /* the input holds only TX_PICTURE_METADATA */
    char lost[256];    /* names what the input has that no output can carry, or is empty */
    bool from_sidecar, sidecar_unread; /* some of this lay in one; and one holds more */

    /* An input page borrows its file's stack. An output's tags describe one of this kind. */
    const struct tx_stack *stack;
    int stack_page;
    enum tx_stack_kind stack_kind;
};

bool tx_metadata_create(struct tx_metadata **metadata, struct tx_error *err);
bool tx_metadata_copy(const struct tx_metadata *metadata, struct tx_metadata **copy,
                      struct tx_error *err);

/* Fails if a tag was lost for want of memory. */
bool tx_metadata_check(const struct tx_metadata *metadata, struct tx_error *err);

/* Adds to what is `lost`. */
TX_PRINTF(2) void tx_metadata_lose(struct tx_metadata *metadata, const char *format, ...);

/* Copies the strings. */
bool tx_metadata_add_text(struct tx_metadata *metadata, const struct tx_text *text,
                          struct tx_error *err);

/* NULL removes them all. */
void tx_metadata_remove_texts(struct tx_metadata *metadata, bool (*goes)(const struct tx_text *));

/* The orientation that is to be applied. */
int tx_metadata_orientation(const struct tx_metadata *metadata);

/* PNG's sRGB and gAMA are held as EXIF's ColorSpace and Gamma, but do not count as EXIF. */
enum { TX_EXIF_SRGB = 1 };
bool tx_metadata_is_srgb(const struct tx_metadata *metadata);
bool tx_metadata_has_exif(const struct tx_metadata *metadata);

/* Texels to the metre along the stored x and y, by the resolution or by the stack. */
bool tx_metadata_density(const struct tx_metadata *metadata, double density[2]);

/* What becomes of a tag of the main directory. */
enum tx_tag_kind {
    TX_TAG_STRUCTURE,   /* tells how samples are stored, or is held in another form */
    TX_TAG_DESCRIPTIVE, /* stays true, or is kept so */
    TX_TAG_COLOUR,
    TX_TAG_GEO,
    TX_TAG_PRIVATE, /* of unknown meaning, so true only of the same samples */
};

/* False if there was none. */
bool tx_tags_remove_kind(struct tx_tags *tags, enum tx_tag_kind kind);

/* Whether a tag of the main directory is held as metadata. */
bool tx_tag_is_read(int id);

/* Takes in a TIFF's or an EXIF block's first directory. */
bool tx_metadata_read_directory(struct tx_metadata *metadata, const struct tx_directory *directory,
                                struct tx_error *err);

/* Writes the EXIF and GPS directories, and adds the main tags to `tags`. */
bool tx_metadata_put(const struct tx_metadata *metadata, const struct tx_directory_sink *sink,
                     struct tx_tags *tags, struct tx_error *err);

/* A bound on the bytes that tx_metadata_put adds to a file. */
size_t tx_metadata_size(const struct tx_metadata *metadata);
