#pragma once

/// Marks a function that GPU kernels call too.
#ifdef __CUDACC__
#define CINCH_HOST_DEVICE __host__ __device__
#else
#define CINCH_HOST_DEVICE
#endif
