# Fills in the Fortran templates as stencil/fortran/CMakeLists.txt does for one type and one kind.
s/@element@/f64/g
s/@declaration@/real(c_double)/g
s/@kind@/4/g
s/@integer@/integer/g
s/@prefix@/lat/g
# Doxygen would hide each interface of a private module, even one that a `public` statement names.
s/^ *private$//
