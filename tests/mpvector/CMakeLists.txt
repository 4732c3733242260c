# Tests of src/mpvector.
