# Fails if the object files OBJECTS, compiled for the instruction set ISA, export anything that the name of that set
# doesn't mark. The linker keeps one copy of an inline function for the whole program, and an AVX-512 copy of, say,
# std::min would crash every other machine.
execute_process(COMMAND ${NM} --defined-only --extern-only --demangle --print-file-name ${OBJECTS}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
if(NOT symbols MATCHES "weft::cpu::${ISA}::")
  message(FATAL_ERROR "The ${ISA} kernels define nothing in weft::cpu::${ISA}")
endif()

# DW.ref is the compiler's pointer to the exception runtime, not code.
string(REGEX REPLACE "[^\n]*(weft::cpu::${ISA}::|hwy::N_| DW\\.ref\\.)[^\n]*\n" "" strays "${symbols}")
if(strays)
  message(NOTICE "${strays}")
  message(FATAL_ERROR "The ${ISA} kernels define the symbols above outside their own namespace")
endif()
