/* The report's page, as share/report/embed.cmake puts it together. */
#include "compare/report.h"

const char tx_report_page[] = {
#embed TX_REPORT_PAGE
    , 0};
