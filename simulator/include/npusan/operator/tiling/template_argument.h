// Template tiling keys. The survey leaves their declaration and selection unexpanded, and reads
// them. Any other build takes Ascend C's header if there is one.
#pragma once

// An installation has a link by this name, from which the header's own includes do not resolve.
#if !defined(NPUSAN_SURVEY) && __has_include(<utils/tiling/template_argument.h>)
#include <utils/tiling/template_argument.h>
#elif !defined(NPUSAN_SURVEY) && __has_include_next(<tiling/template_argument.h>)
#include_next <tiling/template_argument.h>
#else
#if __has_include("kernel_type.h")
#include "kernel_type.h"
#endif

#ifndef NPUSAN_SURVEY
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
#endif

#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#endif
