"""Exams on paper: printing the papers, and entering what students wrote on them."""
