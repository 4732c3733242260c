# Tests of src/crs.
