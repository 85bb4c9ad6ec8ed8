// What a program's file tells of whether the hooks can follow it.
#pragma once

#include "recorder/startup/inheritance.h"

namespace npusan::recorder {

// Finds the file as exec does, and for a script looks at its interpreter.
Obstacle ObstacleInFile(const char* file, bool searches_path);

}  // namespace npusan::recorder
