# Run as a script. Writes OUTPUT, which defines a hash of the sources under FOLDER and of the text SETTINGS.
file(GLOB_RECURSE sources ${FOLDER}/*.cpp ${FOLDER}/*.h)
set(hashes "${SETTINGS}")
foreach(source IN LISTS sources)
  file(SHA256 ${source} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 id "${hashes}")
file(WRITE ${OUTPUT} "namespace weft {\nextern const char* const kBuildId = \"${id}\";\n}\n")
