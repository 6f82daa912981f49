"""What people do with assignments: set them, open them, submit, practise and look back."""
