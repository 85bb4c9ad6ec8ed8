// The words that findings use for sites, cores and memory. Plug-ins include this.
#pragma once

#include <string>
#include <vector>

#include "analyzer/finding.h"

namespace npusan {

// The innermost frame of the user's own code, or failing that the innermost of all.
const Frame* UserFrame(const Site& site);
// "add.asc:17".
std::string Where(const Site& site);
// What the user called: "DataCopy", "copy_gm_to_ubuf", "a scalar load" or "aclrtMemcpy".
std::string Operation(const Site& site);
// Whether it is part of a call such as Matmul or Softmax, whose insides the user cannot change.
bool IsInHighLevelApi(const Site& site);
// Whether they are two instructions that the library issues for one call of the user's.
bool AreInOneLibraryCall(const Site& a, const Site& b);
// "between add.asc:17 and add.asc:22", in the innermost function that both sites pass through.
std::string Between(const Site& earlier, const Site& later);
// "add.asc:22": the line of `later` in that function. Code just before it runs between the two.
std::string Before(const Site& earlier, const Site& later);
// Whether `a` comes first in the source, if all calls were inlined.
bool IsAbove(const Site& a, const Site& b);
// A value for Finding::cause.
uint64_t CauseNamed(const std::string& name);

// "vector core 3".
std::string CoreName(const Launch& launch, uint32_t core);
// "reads", and "read".
std::string_view Verb(AccessKind kind);
std::string_view Participle(AccessKind kind);
// "1 byte", "2 launches".
std::string Count(uint64_t number, std::string_view singular, std::string_view plural = "");
// "0-3, 7".
std::string Ranges(const std::vector<uint32_t>& sorted);

// "a 256-byte allocation".
std::string Sized(uint64_t bytes, const std::string& noun);
std::string Describe(const Buffer& buffer);
Extent ExtentOf(Space space, const Buffer* buffer, Range bytes);
Extent ExtentOf(Space space, const Placement& placement, Range bytes);

// Cites where the buffer was allocated, and freed if it was.
void CiteLifetime(const Buffer* buffer, Finding& finding);
// Cites the launch that an actor belongs to, if any.
void CiteLaunch(const Actor& actor, Finding& finding);

}  // namespace npusan
