// Takes the place of a program whose libraries were missing when it was to be built.

#include <cstdio>

int main() {
  std::fputs(ADVICE "\n", STREAM);
  return 2;
}
