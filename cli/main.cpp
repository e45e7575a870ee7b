#include "cli/program.h"

int main(int argc, char** argv) { return npusim::cli::run_program(argc, argv); }
