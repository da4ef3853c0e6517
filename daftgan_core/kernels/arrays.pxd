# Names for contiguous NumPy arrays, by type and number of axes. Python's annotations cannot spell these.
ctypedef unsigned char[::1] Bytes1
ctypedef const unsigned char[::1] FixedBytes1
ctypedef unsigned char[:, ::1] Bytes2
ctypedef unsigned char[:, :, ::1] Bytes3
ctypedef short[:, ::1] Shorts2
ctypedef int[::1] Ints1
ctypedef int[:, ::1] Ints2
ctypedef int[:, :, ::1] Ints3
ctypedef float[::1] Floats1
ctypedef float[:, ::1] Floats2
ctypedef float[:, :, ::1] Floats3
ctypedef float[:, :, :, ::1] Floats4
ctypedef double[:, ::1] Doubles2
ctypedef double[:, :, ::1] Doubles3
