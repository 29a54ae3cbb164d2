// weftnn-generate LANGUAGE FILE

#include <fstream>
#include <iostream>
#include <iterator>
#include <map>

#include "core/error.h"
#include "generate.h"

namespace weft::generate {
namespace {

std::string contents(std::string_view language) {
  const std::map<std::string_view, std::string (*)()> languages = {
      {"c", c_header},
      {"cpp", cpp_header},
      {"markdown", markdown_reference},
      {"python", python_methods},
  };
  if (!languages.contains(language)) fail("there is no language {}", quote(language));
  return languages.at(language)();
}

/// A file that is already right keeps its time, so that what includes it isn't compiled again.
void update(const char* path, const std::string& contents) {
  std::ifstream old(path);
  if (std::string(std::istreambuf_iterator(old), {}) == contents) return;
  if (!(std::ofstream(path) << contents << std::flush)) fail("cannot write {}", quote(path));
}

}  // namespace
}  // namespace weft::generate

int main(int argc, char** argv) try {
  if (argc != 3) weft::fail("usage: weftnn-generate LANGUAGE FILE");
  weft::generate::update(argv[2], weft::generate::contents(argv[1]));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "weftnn-generate: " << error.what() << '\n';
  return 1;
}
