# cmake -DFILE=module.ll -P retarget.cmake: rewrites a module of LLVM's text form so that it fits any target.
file(READ ${FILE} text)
string(REGEX REPLACE "\ntarget triple[^\n]*" "" text "${text}")
string(REPLACE " addrspace(4)" "" text "${text}")
string(REGEX REPLACE "\nattributes (#[0-9]+) = [^\n]*" "\nattributes \\1 = { nounwind }" text "${text}")
string(REGEX REPLACE "\n!(llvm|nvvm|opencl)\\.[^\n]*" "" text "${text}")
file(WRITE ${FILE} "${text}")
