#include "base/isa.h"
#include "cli/help.h"
#include "device/gpu.h"

#include <expat.h>
#include <isa-l.h>
#include <jansson.h>
#include <lcms2.h>
#include <libdeflate.h>
#include <png.h>
#include <tiffio.h>
#include <zlib.h>

void tx_print_version(void)
{
    printf("texel %s\ncpu: %s\n", TX_VERSION, tx_isa_names[tx_isa_chosen()]);
    int cuda = tx_gpu_runtime_version();
    if (cuda)
        printf("gpu: CUDA %d.%d\n", cuda / 1000, cuda % 1000 / 10);
    else
        puts("gpu: none; built without CUDA");

    /* libdeflate and ISA-L cannot be asked, so theirs are the versions of the build. */
    const char *tiff = strpbrk(TIFFGetVersion(), "0123456789");
    XML_Expat_Version expat = XML_ExpatVersionInfo();
    int lcms = cmsGetEncodedCMMversion();
    printf("libpng %s\n", png_get_libpng_ver(NULL));
    printf("libtiff %.*s\n", (int)strcspn(tiff, "\n"), tiff);
    printf("libdeflate %s\n", LIBDEFLATE_VERSION_STRING);
    printf("ISA-L %d.%d.%d\n", ISAL_MAJOR_VERSION, ISAL_MINOR_VERSION, ISAL_PATCH_VERSION);
    printf("zlib %s\n", zlibVersion());
    printf("lcms2 %d.%d\n", lcms / 1000, lcms % 1000 / 10);
    printf("expat %d.%d.%d\n", expat.major, expat.minor, expat.micro);
    printf("jansson %s\n", jansson_version_str());
}
