"""What an assignment is: its problems, its deadlines and the checks on its settings."""
