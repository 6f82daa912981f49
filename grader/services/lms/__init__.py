"""LTI 1.3 on our data: registrations, launches, rosters and grade passback."""
