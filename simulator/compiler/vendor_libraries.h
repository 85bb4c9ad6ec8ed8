// The vendor's libraries that projects link, by what becomes of them.
#pragma once

#include <string_view>

namespace npusan::compiler {

// They reach a device or a model of one, so the simulator's runtime takes their place.
constexpr std::string_view kReplacedLibraries[] = {
    "acl_prof",   "acl_rt",  "acl_rt_impl",     "acl_rtc",     "ascend_dump", "ascend_hal",
    "msprofiler", "npu_drv", "npu_drv_camodel", "pem_davinci", "runtime",     "runtime_camodel"};

// The vendor's code that registers and launches kernels, which npusan_launch replaces.
constexpr std::string_view kLaunchLibrary = "ascendc_runtime";

// The tiling library needs these, each before those that it needs itself.
constexpr std::string_view kTilingSupport[] = {"register",   "opp_registry", "platform",
                                               "graph_base", "metadef",      "unified_dlog",
                                               "ascendalog", "c_sec"};

// Projects list these too, but call them only through the vendor's other libraries.
constexpr std::string_view kOtherSupport[] = {
    "error_manager", "exe_graph", "ge_common_base", "graph", "mmpa", "nnopbase", "opapi"};

}  // namespace npusan::compiler
