"""The kernels again, as built for processors with AVX2."""
