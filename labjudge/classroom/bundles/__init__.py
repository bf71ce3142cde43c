"""Problems packed for somewhere else: for students to try, or for Gradescope to grade."""
