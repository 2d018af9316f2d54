"""Comparisons of solvers: isolated runs, a folder that resumes, and tables and plots."""
