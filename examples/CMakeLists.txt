# Short programs that show the library in use. CTest runs them.
