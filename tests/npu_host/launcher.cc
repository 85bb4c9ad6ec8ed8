// launcher WAY PROGRAM A B C: starts a program that takes three arguments with an empty environment
// and no descriptors but the standard ones. WAY names the function, or is "keep" or "replace" to
// leave the environment alone, in a child or in this process.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

int main(int, char** words) {
  const std::string_view way = words[1];
  char** const command = words + 2;
  const char* const file = command[0];
  char* none[] = {nullptr};
  for (int descriptor = 3; descriptor < 256; ++descriptor) close(descriptor);
  if (way != "keep" && way != "replace") clearenv();
  char line[4096];
  std::snprintf(line, sizeof line, "%s %s %s %s", file, command[1], command[2], command[3]);
  pid_t child = 0;
  if (way == "execve") execve(file, command, none);
  if (way == "execv" || way == "replace") execv(file, command);
  if (way == "execvp") execvp(file, command);
  if (way == "execvpe") execvpe(file, command, nullptr);
  if (way == "execl") execl(file, file, command[1], command[2], command[3], nullptr);
  if (way == "execlp") execlp(file, file, command[1], command[2], command[3], nullptr);
  if (way == "execle") execle(file, file, command[1], command[2], command[3], nullptr, none);
  if (way == "fexecve") fexecve(open(file, O_RDONLY), command, none);
  if (way == "posix_spawn" || way == "keep") {
    posix_spawn(&child, file, nullptr, nullptr, command, environ);
  }
  if (way == "posix_spawnp") posix_spawnp(&child, file, nullptr, nullptr, command, none);
  if (way == "system") return std::system(line);
  if (way == "popen") {
    std::FILE* input = popen(line, "w");
    return input == nullptr ? 1 : pclose(input);
  }
  int status = 1;
  waitpid(child, &status, 0);
  return status;
}
