"""A problem, its answer boxes and its marks, as both students' and instructors' pages show them."""
