# The compiler was installed with this file.
set(CMAKE_ASC_COMPILER_WORKS TRUE)
