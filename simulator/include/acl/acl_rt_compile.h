// Compiling at run time, of the AscendCL interface.
#pragma once

#include "acl_base.h"

typedef void* aclrtcProg;

NPUSAN_BEGIN_CALLS

aclError aclrtcAddNameExpr(aclrtcProg, const char*);
aclError aclrtcCompileProg(aclrtcProg, int, const char**);
aclError aclrtcCreateProg(aclrtcProg*, const char*, const char*, int, const char**, const char**);
aclError aclrtcDestroyProg(aclrtcProg*);
aclError aclrtcGetBinData(aclrtcProg, char*);
aclError aclrtcGetBinDataSize(aclrtcProg, size_t*);
aclError aclrtcGetCompileLog(aclrtcProg, char*);
aclError aclrtcGetCompileLogSize(aclrtcProg, size_t*);
aclError aclrtcGetLoweredName(aclrtcProg, const char*, const char**);

NPUSAN_END_CALLS
