#include "meta/geo/proj.h"

#include "base/path.h"
#include "kernels/target.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

/* Both libraries pass only opaque pointers here, so building needs neither's headers. */
#define PROJ_CALLS(CALL)                                                                          \
    CALL(void *, proj_context_create, void)                                                       \
    CALL(int, proj_log_level, void *, int)                                                        \
    CALL(void *, proj_create, void *, const char *)                                               \
    CALL(void *, proj_destroy, void *)                                                            \
    CALL(void *, proj_crs_get_sub_crs, void *, void *, int)                                       \
    CALL(void *, proj_get_source_crs, void *, void *)                                             \
    CALL(void *, proj_crs_get_geodetic_crs, void *, void *)                                       \
    CALL(void *, proj_crs_get_coordinate_system, void *, void *)                                  \
    CALL(int, proj_cs_get_axis_info, void *, void *, int, void *, void *, void *, double *,       \
         void *, void *, void *)                                                                  \
    CALL(void *, proj_get_ellipsoid, void *, void *)                                              \
    CALL(int, proj_ellipsoid_get_parameters, void *, void *, double *, double *, int *, double *) \
    CALL(void *, proj_create_crs_to_crs_from_pj, void *, void *, void *, void *, void *)          \
    CALL(void *, proj_normalize_for_visualization, void *, void *)                                \
    CALL(size_t, proj_trans_generic, void *, int, double *, size_t, size_t, double *, size_t,     \
         size_t, double *, size_t, size_t, double *, size_t, size_t)                              \
    CALL(int, proj_uom_get_info_from_database, void *, const char *, const char *, void *,        \
         double *, void *)

#define GEOTIFF_CALLS(CALL)                             \
    CALL(void *, ST_Create, void)                       \
    CALL(int, ST_SetKey, void *, int, int, int, void *) \
    CALL(void, ST_Destroy, void *)                      \
    CALL(void *, GTIFNewSimpleTags, void *)             \
    CALL(void, GTIFAttachPROJContext, void *, void *)   \
    CALL(void, GTIFFree, void *)                        \
    CALL(void *, GTIFAllocDefn, void)                   \
    CALL(int, GTIFGetDefn, void *, void *)              \
    CALL(char *, GTIFGetProj4Defn, void *)              \
    CALL(void, GTIFFreeDefn, void *)                    \
    CALL(void, GTIFFreeMemory, char *)

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define DECLARE(result, name, ...) static result (*name)(__VA_ARGS__);
PROJ_CALLS(DECLARE)
GEOTIFF_CALLS(DECLARE)

struct symbol {
    const char *name;
    void *address; /* of the pointer to set */
};
#define LIST(result, name, ...) {#name, (void *)&(name)},

static struct {
    pthread_mutex_t lock;
    void *context;

    /* The last system that was opened, which a batch will most often want again. */
    char *definition;
    void *inverse;
    struct tx_projection_use use;
    double angular_unit;
} proj = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool load(const char *const *files, const struct symbol *symbols)
{
    void *library = NULL;
    for (; *files && !library; files++)
        library = dlopen(*files, RTLD_LAZY | RTLD_LOCAL);
    for (; library && symbols->name; symbols++) {
        void *function = dlsym(library, symbols->name);
        if (!function)
            return false;
        memcpy(symbols->address, (void *)&function, sizeof function);
    }
    return library;
}

/* Takes the lock, if it succeeds. */
static bool enter(struct tx_error *err)
{
    static const char *const files[] = {"libproj.so.25", "libproj.so.22", "libproj.so.19",
                                        "libproj.so", NULL};
    static const struct symbol symbols[] = {PROJ_CALLS(LIST){0}};
    pthread_mutex_lock(&proj.lock);
    if (!proj.context && load(files, symbols) && (proj.context = proj_context_create()))
        proj_log_level(proj.context, 0);
    if (proj.context)
        return true;
    pthread_mutex_unlock(&proj.lock);
    return tx_fail(err, "its coordinate system needs PROJ, which is not installed");
}

void tx_proj_close(void)
{
    pthread_mutex_unlock(&proj.lock);
}

static bool fail_unknown(const char *definition, struct tx_error *err)
{
    return tx_fail(err, "PROJ does not know %.60s", definition);
}

bool tx_proj_unit(int code, double *size, struct tx_error *err)
{
    char name[32];
    snprintf(name, sizeof name, "the unit EPSG:%d", code);
    if (!enter(err))
        return false;
    bool known = proj_uom_get_info_from_database(proj.context, "EPSG", strchr(name, ':') + 1, NULL,
                                                 size, NULL);
    tx_proj_close();
    return (known && *size > 0) || fail_unknown(name, err);
}

/* 0 if it has no axes of its own. */
static double unit_of(void *system)
{
    double size = 0;
    void *axes = system ? proj_crs_get_coordinate_system(proj.context, system) : NULL;
    if (axes)
        proj_cs_get_axis_info(proj.context, axes, 0, NULL, NULL, NULL, &size, NULL, NULL, NULL);
    proj_destroy(axes);
    return size;
}

/* Without the heights, or the shift to another datum, that a definition may wrap round it. */
static void *create_system(const char *definition)
{
    void *system = proj_create(proj.context, definition);
    while (system && unit_of(system) == 0) {
        void *inner = proj_crs_get_sub_crs(proj.context, system, 0);
        inner = inner ? inner : proj_get_source_crs(proj.context, system);
        proj_destroy(system);
        system = inner;
    }
    return system;
}

bool tx_proj_system_unit(const char *definition, double *size, struct tx_error *err)
{
    if (!enter(err))
        return false;
    void *system = create_system(definition);
    *size = unit_of(system);
    proj_destroy(system);
    tx_proj_close();
    return *size > 0 || fail_unknown(definition, err);
}

static char *spell_out(const struct tx_tags *tags)
{
    static const struct {
        int id, type, simple_type;
    } parts[] = {{TX_TAG_GEO_KEYS, TIFF_SHORT, 1},
                 {TX_TAG_GEO_DOUBLES, TIFF_DOUBLE, 2},
                 {TX_TAG_GEO_TEXT, TIFF_ASCII, 3}};
    void *simple = ST_Create();
    for (size_t i = 0; i < TX_COUNT(parts); i++) {
        const struct tx_tag *tag = tx_tags_find(tags, parts[i].id);
        if (tag && tag->type == parts[i].type)
            ST_SetKey(simple, tag->id, (int)tag->count, parts[i].simple_type, tag->data);
    }
    void *keys = GTIFNewSimpleTags(simple), *meaning = GTIFAllocDefn();
    if (keys)
        GTIFAttachPROJContext(keys, proj.context);
    char *text = keys && GTIFGetDefn(keys, meaning) ? GTIFGetProj4Defn(meaning) : NULL;
    char *definition = text && strstr(text, "+proj=") ? tx_format_text("%s +type=crs", text) : NULL;
    GTIFFreeMemory(text);
    GTIFFreeDefn(meaning);
    GTIFFree(keys);
    ST_Destroy(simple);
    return definition;
}

bool tx_proj_define(const struct tx_tags *tags, char **definition, struct tx_error *err)
{
    static const char *const files[] = {"libgeotiff.so.5", "libgeotiff.so", NULL};
    static const struct symbol symbols[] = {GEOTIFF_CALLS(LIST){0}};
    if (!enter(err))
        return false;
    bool loaded = GTIFFreeMemory || load(files, symbols);
    *definition = loaded ? spell_out(tags) : NULL;
    tx_proj_close();
    if (!loaded)
        return tx_fail(err, "its coordinate system has no EPSG code, and so needs libgeotiff, "
                            "which is not installed");
    return *definition || tx_fail(err, "libgeotiff does not know its projection");
}

static void prepare(const char *definition)
{
    void *map = create_system(definition);
    void *globe = map ? proj_crs_get_geodetic_crs(proj.context, map) : NULL;
    void *ellipsoid = globe ? proj_get_ellipsoid(proj.context, globe) : NULL;
    void *way =
        ellipsoid ? proj_create_crs_to_crs_from_pj(proj.context, map, globe, NULL, NULL) : NULL;
    proj_destroy(proj.inverse);
    free(proj.definition);
    proj.definition = strdup(definition);
    proj.inverse = way ? proj_normalize_for_visualization(proj.context, way) : NULL;
    proj.use.unit = unit_of(map);
    proj.angular_unit = unit_of(globe);
    if (ellipsoid)
        proj_ellipsoid_get_parameters(proj.context, ellipsoid, &proj.use.ellipsoid.major,
                                      &proj.use.ellipsoid.minor, NULL, NULL);
    proj_destroy(way);
    proj_destroy(ellipsoid);
    proj_destroy(globe);
    proj_destroy(map);
}

bool tx_proj_open(const char *definition, struct tx_projection_use *use, struct tx_error *err)
{
    if (!enter(err))
        return false;
    if (!proj.definition || strcmp(proj.definition, definition) != 0)
        prepare(definition);
    *use = proj.use;
    if (proj.inverse)
        return true;
    tx_proj_close();
    return fail_unknown(definition, err);
}

bool tx_proj_invert(double point[2])
{
    enum { FORWARD = 1 };
    proj_trans_generic(proj.inverse, FORWARD, point, 0, 1, point + 1, 0, 1, NULL, 0, 0, NULL, 0, 0);
    point[0] *= proj.angular_unit;
    point[1] *= proj.angular_unit;
    return isfinite(point[0] + point[1]);
}
