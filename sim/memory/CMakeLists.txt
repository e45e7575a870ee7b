npusim_layer(memory USES base sim/config sim/isa sim/events)

# Debian builds SystemC as C++17, and its headers refuse to link with another standard unless told so.
add_library(npusim_systemc INTERFACE)
target_link_libraries(npusim_systemc INTERFACE PkgConfig::SystemC)
target_compile_definitions(npusim_systemc INTERFACE SC_CPLUSPLUS=201703L)

target_link_libraries(npusim_memory PRIVATE npusim_systemc)
