#include "analyzer/text.h"

namespace npusan {

std::string Printable(std::string_view text) {
  std::string safe;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    // U+0080 to U+009F are control codes too.
    const bool is_high_control = byte == 0xc2 && i + 1 < text.size() &&
                                 (static_cast<unsigned char>(text[i + 1]) & 0xe0) == 0x80;
    i += is_high_control ? 1 : 0;
    safe += byte == '\t' ? ' ' : byte < 0x20 || byte == 0x7f || is_high_control ? '?' : text[i];
  }
  return safe;
}

}  // namespace npusan
