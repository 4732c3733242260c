/* libmpsparse: products and solves for ensembles of sparse matrices that share one pattern.
 * Each header under mpsparse/ is the reference for its topic. */
#ifndef MPSPARSE_H
#define MPSPARSE_H

#include <mpsparse/assembly.h>
#include <mpsparse/blas.h>
#include <mpsparse/context.h>
#include <mpsparse/crs.h>
#include <mpsparse/ensemble.h>
#include <mpsparse/graph.h>
#include <mpsparse/io.h>
#include <mpsparse/members.h>
#include <mpsparse/memory.h>
#include <mpsparse/mp.h>
#include <mpsparse/multigrid.h>
#include <mpsparse/newton.h>
#include <mpsparse/operations.h>
#include <mpsparse/parallel.h>
#include <mpsparse/plan.h>
#include <mpsparse/product.h>
#include <mpsparse/profile.h>
#include <mpsparse/reducers.h>
#include <mpsparse/solver.h>
#include <mpsparse/spgemm.h>
#include <mpsparse/stack.h>
#include <mpsparse/types.h>
#include <mpsparse/vector.h>
#include <mpsparse/view.h>

#endif
