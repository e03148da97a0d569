//! Effect analysis over an abstract call graph.
