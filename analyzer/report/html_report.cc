// One page that needs no other file: page/, with the JSON report as its data.
#include "absl/strings/str_replace.h"
#include "analyzer/report/formats.h"
#include "npusan/page.h"

namespace npusan {

std::string HtmlReport(const Results& results) {
  // Without a '<', nothing in the data can end its element.
  const std::string data = absl::StrReplaceAll(JsonReport(results, true), {{"<", "\\u003c"}});
  return absl::StrReplaceAll(
      kPageHtml, {{"/*STYLE*/", kPageStyle}, {"/*SCRIPT*/", kPageScript}, {"/*DATA*/", data}});
}

}  // namespace npusan
