/* The table of Krylov methods. Everything that names them all is stamped from it.
 *
 * A row has the name, the public constant, and whether the method keeps a basis of `restart`
 * vectors and a table. A schedule includes this file again after defining its vocabulary, and so
 * gets the texts. */
#ifndef MPS_KRYLOV_METHODS
#define MPS_KRYLOV_METHODS(ROW)                                                                    \
    ROW(cg, MPS_METHOD_CG, false)                                                                  \
    ROW(bicgstab, MPS_METHOD_BICGSTAB, false)                                                      \
    ROW(gmres, MPS_METHOD_GMRES, true)
#endif

#ifdef KRYLOV_STEP
#include "solve/krylov/kernels/bicgstab.h"
#include "solve/krylov/kernels/cg.h"
#include "solve/krylov/kernels/gmres.h"
#endif
