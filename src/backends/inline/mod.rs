//! Shell for what a hosted scheduler lacks.
