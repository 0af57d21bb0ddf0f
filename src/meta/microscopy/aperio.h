/* Aperio's description of a slide: a heading, then fields such as "|MPP = 0.499". */
#pragma once

#define TX_APERIO_MARK "Aperio "
