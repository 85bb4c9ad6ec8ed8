// Marks code that uses a stand-in class. Such a class is not laid out as the vendor's is, so
// `npusan cc` refuses to link this code with the vendor's tiling library.
#pragma once

#ifndef NPUSAN_DEVICE_PASS
__attribute__((weak)) char npusan_uses_stand_in_classes;
#endif
